# A Cortex-M0. Its code also runs on an M0+, and on any larger core without hard floats.
set(cpu_flags "-mcpu=cortex-m0")
include(${CMAKE_CURRENT_LIST_DIR}/cortex-m.cmake)
