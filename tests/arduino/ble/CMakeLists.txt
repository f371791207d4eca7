add_library(arduino_ble_stand_in OBJECT stand_in.cpp ../arduino_on_board.cpp)
target_include_directories(arduino_ble_stand_in PUBLIC .)
target_link_libraries(arduino_ble_stand_in PUBLIC arduino_library firmware_board)

foreach(name BleWorker BleLeader)
  set(sketch ${PROJECT_SOURCE_DIR}/arduino/examples/${name}/${name}.ino)
  set_source_files_properties(${sketch} PROPERTIES LANGUAGE CXX)
  add_executable(sketch_${name} ${sketch})
  target_link_libraries(sketch_${name} PRIVATE arduino_ble_stand_in arduino_library firmware_board)
  set_target_properties(sketch_${name} PROPERTIES CXX_STANDARD 11)
endforeach()

foreach(mtu 23 242)
  set(test Arduino.BleSketchesLearnThroughABrokenLinkAtMtu${mtu})
  add_test(NAME ${test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../two_sketches.sh
    $<TARGET_FILE:sketch_BleLeader> $<TARGET_FILE:sketch_BleWorker>)
  set_tests_properties(${test} PROPERTIES
    LABELS unit TIMEOUT 120 ENVIRONMENT "BLE_MTU=${mtu};BLE_BREAK_AT=100")
endforeach()
