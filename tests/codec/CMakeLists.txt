fedling_add_test(codec SOURCES codec_test.cpp LIBRARIES fedling::core)
