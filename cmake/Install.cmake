include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY FEDLING_LIBRARIES)
get_target_property(fedling_library_type fedling_core TYPE)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fedling)

if(fedling_library_type STREQUAL SHARED_LIBRARY)
  # An installation finds its own libraries under any prefix.
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${libraries} PROPERTIES INSTALL_RPATH $ORIGIN)
  if(FEDLING_PROGRAM)
    set_target_properties(fedling_program PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  endif()
endif()

install(TARGETS ${libraries} EXPORT fedlingTargets)
install(DIRECTORY include/fedling TYPE INCLUDE PATTERN .clang-tidy EXCLUDE)
install(EXPORT fedlingTargets NAMESPACE fedling:: DESTINATION ${package_dir})
configure_package_config_file(cmake/fedlingConfig.cmake.in fedlingConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(fedlingConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/fedlingConfig.cmake
  ${PROJECT_BINARY_DIR}/fedlingConfigVersion.cmake DESTINATION ${package_dir})

if(NOT FEDLING_PROGRAM OR NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

install(TARGETS fedling_program)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY examples/data examples/jobs examples/wall_robot
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fedling/examples USE_SOURCE_PERMISSIONS)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Fedling maintainers")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What find_package(fedling) looks for. The program runs without them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "libeigen3-dev, libfmt-dev, libmosquitto-dev, libsodium-dev, libsystemd-dev, \
libdeflate-dev, libexif-dev, libstb-dev, libutf8proc-dev, libzip-dev, pkg-config")
# Loaded only to import a .keras file, so dpkg-shlibdeps does not see it.
if(FEDLING_KERAS)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libhdf5-dev")
endif()
include(CPack)
