# Modules are listed in dependency order: each may include only those before it.

fedling_add_library(core)
target_compile_options(fedling_core PRIVATE -fno-exceptions -fno-math-errno)
add_subdirectory(spec)
add_subdirectory(kernels)
add_subdirectory(nn)
add_subdirectory(codec)
add_subdirectory(link)
add_subdirectory(federation)

if(NOT FEDLING_HOSTED)
  return()
endif()

fedling_add_library(fedling)
target_link_libraries(fedling_fedling
  PUBLIC fedling::core Eigen3::Eigen
  PRIVATE Threads::Threads Boost::headers nlohmann_json::nlohmann_json fmt::fmt ZLIB::ZLIB
          PkgConfig::fedling_libzip)
add_subdirectory(support)
add_subdirectory(data)
add_subdirectory(job)
add_subdirectory(formats)
add_subdirectory(runtime)
add_subdirectory(${PROJECT_SOURCE_DIR}/transports ${PROJECT_BINARY_DIR}/transports)

if(FEDLING_PROGRAM)
  add_subdirectory(cli)
endif()
