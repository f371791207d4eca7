target_sources(fedling_core PRIVATE dispatch.cpp targets/scalar.cpp)
if(FEDLING_SIMD)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    target_sources(fedling_core PRIVATE targets/neon.cpp)
    target_compile_definitions(fedling_core PRIVATE FEDLING_NEON_KERNELS)
  else()
    target_sources(fedling_core PRIVATE targets/avx512.cpp targets/avx2.cpp targets/ssse3.cpp)
    target_compile_definitions(fedling_core PRIVATE FEDLING_X86_KERNELS)
  endif()
  target_include_directories(fedling_core SYSTEM PRIVATE ${FEDLING_HIGHWAY_DIR})
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Generic)
  # Firmware is usually built for size, but nearly all of its time is spent here. Scheduling before
  # registers are allocated makes GCC spill the tiles.
  set_source_files_properties(targets/scalar.cpp TARGET_DIRECTORY fedling_core
    PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "-O2;$<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>")
endif()

if(CMAKE_CXX_FLAGS MATCHES sanitize=address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # Inline checks in the unrolled tiles take minutes to compile. The scalar kernels, which are the
  # same source, keep UBSan.
  set_source_files_properties(targets/avx512.cpp targets/avx2.cpp targets/ssse3.cpp
    TARGET_DIRECTORY fedling_core PROPERTIES COMPILE_OPTIONS
    "-fno-sanitize=undefined;-fsanitize-address-outline-instrumentation;-fno-sanitize-address-use-after-scope")
endif()
