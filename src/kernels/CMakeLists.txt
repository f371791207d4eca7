target_sources(fedling_core PRIVATE dispatch.cpp targets/scalar.cpp)
if(FEDLING_SIMD)
  target_sources(fedling_core PRIVATE targets/avx512.cpp targets/avx2.cpp targets/ssse3.cpp)
  target_compile_definitions(fedling_core PRIVATE FEDLING_X86_KERNELS)
  # Only Highway's headers are used, so users need not link it.
  target_include_directories(fedling_core SYSTEM PRIVATE
    $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
endif()
