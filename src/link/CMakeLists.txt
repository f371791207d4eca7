target_sources(fedling_core PRIVATE
  channel.cpp framing.cpp handshake.cpp noise.cpp packet.cpp receive_window.cpp records.cpp
  reliable_link.cpp send_window.cpp session.cpp)

# The only file that uses libsodium. Without it the core works, but has no keys.
if(TARGET PkgConfig::fedling_libsodium)
  target_sources(fedling_core PRIVATE sodium.cpp)
  target_link_libraries(fedling_core PRIVATE PkgConfig::fedling_libsodium)
endif()
