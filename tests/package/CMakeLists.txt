function(add_package_test name how)
  add_test(NAME Package.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/use_package.sh ${how} ${PROJECT_SOURCE_DIR}
            ${PROJECT_BINARY_DIR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
            -DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS} ${ARGN})
  set_tests_properties(Package.${name} PROPERTIES LABELS package TIMEOUT 900)
endfunction()

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS AND NOT BUILD_SHARED_LIBS)
  add_package_test(FindPackageFromTheDeb deb)
else()
  add_package_test(FindPackageFromAnInstallation install)
endif()

# It compiles the library afresh, which a sanitised build need not repeat.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  add_package_test(FetchContent fetch -DFEDLING_SIMD=OFF)
  set_tests_properties(Package.FetchContent PROPERTIES COST 100)
endif()
