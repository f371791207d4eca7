target_sources(fedling_core PRIVATE dispatch.cpp targets/scalar.cpp)
if(FEDLING_SIMD)
  target_sources(fedling_core PRIVATE targets/avx512.cpp targets/avx2.cpp targets/ssse3.cpp)
  target_compile_definitions(fedling_core PRIVATE FEDLING_X86_KERNELS)
  # Only Highway's headers are used, so users need not link it.
  target_include_directories(fedling_core SYSTEM PRIVATE
    $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Generic)
  # Firmware is usually built for size, but nearly all of its time is spent here. Scheduling before
  # registers are allocated makes GCC spill the tiles.
  set_source_files_properties(targets/scalar.cpp TARGET_DIRECTORY fedling_core
    PROPERTIES COMPILE_OPTIONS "-O2;$<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>")
endif()
