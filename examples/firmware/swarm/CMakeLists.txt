if(NOT FEDLING_BOARD STREQUAL microbit)
  if(FEDLING_HOSTED)
    # Never built: it gives the linter and editors a command for each file.
    add_library(swarm_firmware OBJECT EXCLUDE_FROM_ALL main.cpp microbit_v2.cpp qemu.cpp)
    fedling_configure(swarm_firmware)
    target_include_directories(swarm_firmware PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
  endif()
  return()
endif()

# The swarm needs little of the core, so its images do not wait for the rest.
get_target_property(core fedling_core SOURCES)
list(FILTER core INCLUDE REGEX
  "/src/(swarm/.*|link/(framing|packet)|nn/initialize|spec/(architecture|random))[.]cpp$")
add_library(swarm_firmware OBJECT main.cpp ../boards/cortex_m.c ../boards/microbit.c ${core})
fedling_configure(swarm_firmware)
target_compile_options(swarm_firmware PRIVATE -fno-math-errno -Wno-unused-parameter)
target_include_directories(swarm_firmware PUBLIC .. ${PROJECT_SOURCE_DIR}/include)

# A Cortex-M0's code runs on the v2's Cortex-M4, and the v1's memory map fits inside the v2's.
function(fedling_add_swarm_image name port)
  fedling_add_executable(${name}.elf ${port})
  target_link_libraries(${name}.elf PRIVATE swarm_firmware)
  target_link_options(${name}.elf PRIVATE -L${boards} -Tmicrobit.ld -Wl,--gc-sections)
  set_property(TARGET ${name}.elf PROPERTY LINK_DEPENDS ${boards}/microbit.ld ${boards}/sections.ld)
endfunction()

fedling_add_swarm_image(swarm-qemu qemu.cpp)
fedling_add_swarm_image(swarm-microbit-v2 microbit_v2.cpp)

set(hex ${PROJECT_BINARY_DIR}/bin/swarm-microbit-v2.hex)
add_custom_command(OUTPUT ${hex} DEPENDS swarm-microbit-v2.elf
  COMMAND ${CMAKE_OBJCOPY} -O ihex $<TARGET_FILE:swarm-microbit-v2.elf> ${hex})
add_custom_target(swarm ALL DEPENDS swarm-qemu.elf ${hex})
