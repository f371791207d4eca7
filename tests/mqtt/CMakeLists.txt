find_program(MOSQUITTO mosquitto PATHS /usr/sbin)
find_program(MOSQUITTO_PASSWD mosquitto_passwd)
find_program(OPENSSL openssl)

fedling_add_test(mqtt SOURCES mqtt_test.cpp LIBRARIES program_helpers LABEL mqtt)
target_compile_definitions(test_mqtt PRIVATE
  MOSQUITTO="${MOSQUITTO}" MOSQUITTO_PASSWD="${MOSQUITTO_PASSWD}" OPENSSL="${OPENSSL}")
