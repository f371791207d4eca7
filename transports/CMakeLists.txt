# Each transport is built on the public headers alone, as a user's would be.
function(fedling_add_transport name)
  fedling_add_library(${name} ${ARGN})
  get_target_property(directories fedling_${name} INCLUDE_DIRECTORIES)
  list(REMOVE_ITEM directories ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(fedling_${name} PROPERTIES INCLUDE_DIRECTORIES "${directories}")
  target_link_libraries(fedling_${name} PUBLIC fedling::fedling)
endfunction()

fedling_add_transport(tcp tcp/tcp.cpp tcp/descriptor_limit.cpp)
target_link_libraries(fedling_tcp PRIVATE $<BUILD_INTERFACE:Boost::headers> Threads::Threads)

fedling_add_transport(serial serial/serial.cpp serial/port.cpp serial/list.cpp)

if(FEDLING_BLE)
  fedling_add_transport(ble ble/adapter.cpp ble/ble.cpp ble/bus.cpp ble/central.cpp
    ble/discovery.cpp ble/peripheral.cpp ble/pipe.cpp ble/turns.cpp ble/visit.cpp)
  target_link_libraries(fedling_ble PRIVATE PkgConfig::fedling_libsystemd)
else()
  fedling_add_transport(ble ble/absent.cpp)
endif()

if(FEDLING_MQTT)
  fedling_add_transport(mqtt mqtt/broker_session.cpp mqtt/mqtt.cpp mqtt/settings.cpp)
  target_link_libraries(fedling_mqtt PRIVATE PkgConfig::fedling_libmosquitto Threads::Threads)
endif()
