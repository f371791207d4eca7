# 32-bit Raspberry Pi OS, on a Pi 2 or later. Debian's compiler needs ARMv7.
set(CMAKE_SYSTEM_PROCESSOR arm)
set(triplet arm-linux-gnueabihf)
set(qemu qemu-arm -cpu cortex-a7)
# Silences a note about a change in GCC 7.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
include(${CMAKE_CURRENT_LIST_DIR}/debian-cross.cmake)
