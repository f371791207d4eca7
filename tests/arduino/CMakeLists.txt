# The library's sources with the stand-in for Arduino.h, in the oldest C++ that it promises.
add_library(arduino_library OBJECT ${PROJECT_SOURCE_DIR}/arduino/src/Fedling.cpp)
target_include_directories(arduino_library PUBLIC
  . ${PROJECT_SOURCE_DIR}/arduino/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(arduino_library PUBLIC $<LINK_ONLY:fedling::core>)
target_compile_options(arduino_library PRIVATE -Wall -Wextra $<$<BOOL:${FEDLING_WERROR}>:-Werror>)
set_target_properties(arduino_library PROPERTIES CXX_STANDARD 11)

foreach(name SerialWorker SerialLeader CaptureCamera CaptureSensors)
  set(sketch ${PROJECT_SOURCE_DIR}/arduino/examples/${name}/${name}.ino)
  set_source_files_properties(${sketch} PROPERTIES LANGUAGE CXX)
  add_executable(sketch_${name} ${sketch} arduino_on_board.cpp)
  target_link_libraries(sketch_${name} PRIVATE arduino_library firmware_board)
  set_target_properties(sketch_${name} PROPERTIES CXX_STANDARD 11)
endforeach()

add_test(NAME Arduino.TwoSketchesLearnTheWaveThatEachLacks
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/two_sketches.sh
    $<TARGET_FILE:sketch_SerialLeader> $<TARGET_FILE:sketch_SerialWorker>)
set_tests_properties(Arduino.TwoSketchesLearnTheWaveThatEachLacks PROPERTIES LABELS unit TIMEOUT 120)

add_subdirectory(ble)
