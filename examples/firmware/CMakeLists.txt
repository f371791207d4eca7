set(FEDLING_BOARD posix CACHE STRING "The file in examples/firmware/boards to build firmware for")
set(FEDLING_IMAGES "" CACHE STRING "Folders of exported headers, each of which makes an image")

function(fedling_configure_c target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 99 C_EXTENSIONS OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wno-unused-parameter $<$<BOOL:${FEDLING_WERROR}>:-Werror>)
endfunction()

add_library(firmware_board STATIC boards/${FEDLING_BOARD}.c console.c)
fedling_configure_c(firmware_board)
target_include_directories(firmware_board PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(firmware_board PUBLIC $<LINK_ONLY:fedling::core>)

set(boards ${CMAKE_CURRENT_SOURCE_DIR}/boards)
if(FEDLING_BOARD STREQUAL posix)
  set(memory_bytes 16777216)
  target_compile_definitions(firmware_board PRIVATE _DEFAULT_SOURCE)
else()
  set(memory_bytes 249856)
  target_sources(firmware_board PRIVATE boards/cortex_m.c)
  target_link_options(firmware_board INTERFACE
    -L${boards} -T${FEDLING_BOARD}.ld -Wl,--gc-sections)
  set_property(TARGET firmware_board PROPERTY INTERFACE_LINK_DEPENDS
    ${boards}/${FEDLING_BOARD}.ld ${boards}/sections.ld)
endif()
if(FEDLING_BOARD STREQUAL microbit)
  set(memory_bytes 13568)
elseif(FEDLING_BOARD STREQUAL mps2-an386)
  target_sources(firmware_board PRIVATE boards/emulator_entropy.c)
endif()
target_compile_definitions(firmware_board INTERFACE BOARD_MEMORY_BYTES=${memory_bytes})

# Builds bin/<the folder's name>.elf from its own main.c, or else from leader.c or worker.c.
foreach(folder IN LISTS FEDLING_IMAGES)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR} NORMALIZE)
  string(REGEX REPLACE "/$" "" folder ${folder})
  cmake_path(GET folder FILENAME name)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.h ${folder}/main.c)
  if(NOT files)
    message(FATAL_ERROR "${folder}, in FEDLING_IMAGES, has no headers; see docs/firmware.md")
  elseif(main.c IN_LIST files)
    set(main ${folder}/main.c)
  elseif(job.h IN_LIST files)
    set(main leader.c)
  else()
    set(main worker.c)
  endif()
  add_executable(${name}.elf ${main})
  fedling_configure_c(${name}.elf)
  target_include_directories(${name}.elf PRIVATE ${folder})
  target_link_libraries(${name}.elf PRIVATE firmware_board)
  # The compiler does not report a header that it looked for in vain, so a new one, such as a key,
  # would otherwise be left out.
  string(MD5 listing "${files}")
  target_compile_definitions(${name}.elf PRIVATE IMAGE_FILES=${listing})
endforeach()

# Keeps both programs compiling in a build that has no images.
add_library(firmware_programs OBJECT leader.c worker.c)
fedling_configure_c(firmware_programs)
target_link_libraries(firmware_programs PRIVATE firmware_board)

add_subdirectory(swarm)
