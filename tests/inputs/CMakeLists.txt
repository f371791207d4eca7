fedling_add_test(inputs SOURCES images_test.cpp terms_test.cpp transfer_test.cpp
  LIBRARIES fedling::tcp fedling::serial program_helpers fedling_pty_relay PkgConfig::fedling_inputs
            Threads::Threads)
target_compile_definitions(test_inputs PRIVATE
  FEDLING_CAMERA_SKETCH="$<TARGET_FILE:sketch_CaptureCamera>"
  FEDLING_SENSORS_SKETCH="$<TARGET_FILE:sketch_CaptureSensors>")
add_dependencies(test_inputs sketch_CaptureCamera sketch_CaptureSensors)
