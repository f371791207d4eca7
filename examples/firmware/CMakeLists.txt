set(FEDLING_BOARD posix CACHE STRING "The file in examples/firmware/boards to build firmware for")

add_library(firmware_board STATIC boards/${FEDLING_BOARD}.c)
target_include_directories(firmware_board PUBLIC . ${PROJECT_SOURCE_DIR}/include)
