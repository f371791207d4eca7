# Modules are listed in dependency order: each may include only those before it.

fedling_add_library(core)
target_compile_options(fedling_core PRIVATE -fno-exceptions -fno-math-errno)
# Unoptimised kernels are a hundred times slower, which no debug build of a user's program wants.
target_compile_options(fedling_core PRIVATE $<$<OR:$<CONFIG:>,$<CONFIG:Debug,Sanitize>>:-O1>)
if(NOT FEDLING_HOSTED AND PROJECT_IS_TOP_LEVEL)
  # The core is built for several targets, and most of that time would go on these.
  target_precompile_headers(fedling_core PRIVATE
    <algorithm> <array> <bit> <cmath> <memory> <optional> <span> <string_view>)
endif()
add_subdirectory(spec)
add_subdirectory(kernels)
add_subdirectory(nn)
add_subdirectory(codec)
add_subdirectory(link)
add_subdirectory(federation)
add_subdirectory(swarm)
add_subdirectory(c_api)

if(NOT FEDLING_HOSTED)
  return()
endif()

fedling_add_library(fedling)
target_link_libraries(fedling_fedling
  PUBLIC fedling::core Eigen3::Eigen
  PRIVATE Threads::Threads fmt::fmt PkgConfig::fedling_libzip
          PkgConfig::fedling_inputs
          $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
add_subdirectory(support)
add_subdirectory(data)
add_subdirectory(job)
add_subdirectory(formats)
add_subdirectory(report)
add_subdirectory(runtime)
add_subdirectory(quantize)
add_subdirectory(lab)
add_subdirectory(${PROJECT_SOURCE_DIR}/transports ${PROJECT_BINARY_DIR}/transports)

if(FEDLING_PROGRAM)
  add_subdirectory(cli)
endif()
