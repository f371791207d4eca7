fedling_add_executable(fedling_program
  arguments.cpp capture.cpp compare.cpp console.cpp evaluate.cpp export.cpp export_fixed.cpp
  features.cpp federation.cpp import.cpp inspect.cpp keygen.cpp main.cpp predict.cpp
  report.cpp retraining.cpp scan.cpp swarm.cpp train.cpp tuning.cpp)
set_target_properties(fedling_program PROPERTIES OUTPUT_NAME fedling)
target_link_libraries(fedling_program
  PRIVATE fedling::fedling fedling::tcp fedling::serial fedling::ble CLI11::CLI11 fmt::fmt)
target_compile_definitions(fedling_program PRIVATE FEDLING_VERSION="${PROJECT_VERSION}")
# CLI11 takes long to optimise. Not -O0: the linker would take this file's std::string for all files.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
if(FEDLING_MQTT)
  target_link_libraries(fedling_program PRIVATE fedling::mqtt)
  target_compile_definitions(fedling_program PRIVATE FEDLING_HAS_MQTT)
endif()
