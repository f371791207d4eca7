if(FEDLING_SIMD)
  # Only Highway's headers are used, so a cross build can take this machine's.
  find_path(FEDLING_HIGHWAY_DIR hwy/highway.h REQUIRED)
endif()

if(FEDLING_HOSTED)
  find_package(Threads REQUIRED)
  find_package(PkgConfig REQUIRED)
  find_package(Eigen3 REQUIRED NO_MODULE)
  find_package(Boost 1.74 CONFIG REQUIRED)
  find_package(nlohmann_json 3.10 REQUIRED)
  find_package(fmt REQUIRED)
  # libzip's own CMake package insists on its command-line tools, which Debian ships apart.
  pkg_check_modules(fedling_libzip REQUIRED IMPORTED_TARGET libzip)
  pkg_check_modules(fedling_inputs REQUIRED IMPORTED_TARGET libdeflate libutf8proc libexif stb)
  pkg_check_modules(fedling_libsodium REQUIRED IMPORTED_TARGET libsodium)
  # Reports carry Chart.js within them, so that they open offline.
  find_file(FEDLING_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  if(NOT FEDLING_CHART_JS)
    message(FATAL_ERROR "Chart.js is missing. Install libjs-chart.js, or set FEDLING_CHART_JS to "
      "the path of its chart.min.js")
  endif()
  set(FEDLING_SODIUM_TARGET PkgConfig::fedling_libsodium)
else()
  include(${CMAKE_CURRENT_LIST_DIR}/Sodium.cmake)
endif()

macro(fedling_require_for feature found package)
  if(FEDLING_${feature} AND NOT ${found})
    message(STATUS "Fedling: building without ${feature}. To add it, install ${package} and "
      "configure again")
    set(FEDLING_${feature} OFF)
  endif()
endmacro()

if(FEDLING_MQTT)
  pkg_check_modules(fedling_libmosquitto IMPORTED_TARGET libmosquitto>=2.0.8)
  fedling_require_for(MQTT fedling_libmosquitto_FOUND libmosquitto-dev)
endif()

if(FEDLING_BLE)
  pkg_check_modules(fedling_libsystemd IMPORTED_TARGET libsystemd>=240)
  fedling_require_for(BLE fedling_libsystemd_FOUND libsystemd-dev)
endif()

# Nothing is linked for these formats: two need only headers, and HDF5 is loaded when it is used.
if(FEDLING_HOSTED)
  find_path(FEDLING_PROTOZERO_DIR protozero/pbf_reader.hpp)
  find_path(FEDLING_FLATBUFFERS_DIR flatbuffers/flatbuffer_builder.h)
  pkg_check_modules(fedling_hdf5 QUIET hdf5>=1.10)
  fedling_require_for(ONNX FEDLING_PROTOZERO_DIR libprotozero-dev)
  fedling_require_for(TFLITE FEDLING_FLATBUFFERS_DIR libflatbuffers-dev)
  fedling_require_for(KERAS fedling_hdf5_FOUND libhdf5-dev)
endif()

if(FEDLING_PROGRAM)
  find_package(CLI11 REQUIRED)
endif()
