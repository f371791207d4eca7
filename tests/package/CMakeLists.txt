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

# It builds the library again, which is quick only with the very same compile commands.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  set(same_settings CMAKE_BUILD_TYPE CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CXX_FLAGS_RELEASE FEDLING_WERROR)
  foreach(name IN LISTS same_settings)
    list(APPEND options "-D${name}=${${name}}")
  endforeach()
  add_package_test(FetchContent fetch ${options})
endif()
