fedling_add_test(cli SOURCES cli_test.cpp export_test.cpp keygen_test.cpp
  LIBRARIES program_helpers nlohmann_json::nlohmann_json)
