# The same Cortex-M4, with floats passed in integer registers, as Arduino's Mbed cores have them.
set(cpu_flags "-mcpu=cortex-m4 -mfloat-abi=softfp -mfpu=fpv4-sp-d16")
include(${CMAKE_CURRENT_LIST_DIR}/cortex-m.cmake)
