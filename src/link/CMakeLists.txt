target_sources(fedling_core PRIVATE
  channel.cpp framing.cpp handshake.cpp noise.cpp packet.cpp receive_window.cpp records.cpp
  reliable_link.cpp send_window.cpp session.cpp)

# The only file that uses libsodium. Without it the core works, but has no keys.
if(FEDLING_SODIUM_TARGET)
  target_sources(fedling_core PRIVATE sodium.cpp)
  target_link_libraries(fedling_core PRIVATE ${FEDLING_SODIUM_TARGET})
endif()
