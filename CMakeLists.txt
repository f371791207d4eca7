cmake_minimum_required(VERSION 3.22)
project(fedling
  VERSION 0.1.0
  DESCRIPTION "Federated learning on PCs, Raspberry Pis and microcontrollers"
  LANGUAGES C CXX)

include(CMakeDependentOption)
include(GNUInstallDirs)

cmake_dependent_option(FEDLING_HOSTED "Build more than the core: files, transports, the program"
  ON "NOT CMAKE_SYSTEM_NAME STREQUAL Generic" OFF)
cmake_dependent_option(FEDLING_SIMD "Build the SIMD kernels, with Highway"
  ON "CMAKE_SYSTEM_PROCESSOR MATCHES x86_64|AMD64|aarch64" OFF)
cmake_dependent_option(FEDLING_PROGRAM "Build the fedling program"
  ${PROJECT_IS_TOP_LEVEL} FEDLING_HOSTED OFF)
cmake_dependent_option(FEDLING_MQTT "Build the MQTT transport, if libmosquitto is there"
  ON FEDLING_HOSTED OFF)
cmake_dependent_option(FEDLING_BLE "Build the Bluetooth Low Energy transport, if sd-bus is there"
  ON "FEDLING_HOSTED;CMAKE_SYSTEM_NAME STREQUAL Linux" OFF)
cmake_dependent_option(FEDLING_ONNX "Import and export ONNX, if protozero is there"
  ON FEDLING_HOSTED OFF)
cmake_dependent_option(FEDLING_KERAS "Import Keras's files, if HDF5 is there" ON FEDLING_HOSTED OFF)
cmake_dependent_option(FEDLING_TFLITE "Export TFLite, if FlatBuffers is there"
  ON FEDLING_HOSTED OFF)
option(FEDLING_TESTS "Build the tests" OFF)
option(FEDLING_EXAMPLES "Build the examples" OFF)
option(FEDLING_BENCHMARKS "Build the benchmarks" OFF)
option(FEDLING_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(FEDLING_UNITY "Compile each folder of a target as one file, for a quicker first build" OFF)
option(FEDLING_WERROR "Treat warnings as errors" OFF)

include(cmake/Targets.cmake)
include(cmake/Embed.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)

if(FEDLING_TESTS OR FEDLING_EXAMPLES OR FEDLING_IMAGES)
  add_subdirectory(examples/firmware)
endif()

if(FEDLING_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(FEDLING_EXAMPLES)
  add_subdirectory(examples)
endif()

if(FEDLING_INSTALL)
  include(cmake/Install.cmake)
endif()

if(FEDLING_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
