fedling_add_test(nn
  SOURCES gradient_test.cpp keras_test.cpp problem.cpp reference.cpp trainer_test.cpp
  LIBRARIES fedling::core)
# Finite differences run the reference thousands of times. It is no part of the library, so the
# sanitizers leave it alone.
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")

# The same program on CPUs without AVX-512, and without any AVX.
find_program(QEMU_X86_64 qemu-x86_64)
if(FEDLING_SIMD AND FEDLING_PROGRAM AND CMAKE_SYSTEM_PROCESSOR MATCHES x86_64|AMD64 AND
   NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  foreach(cpu Nehalem Haswell)
    add_test(NAME OlderCpu.${cpu}
      COMMAND ${QEMU_X86_64} -cpu ${cpu} $<TARGET_FILE:fedling_program> train
              ${PROJECT_SOURCE_DIR}/examples/jobs/digits.json --set training.epochs=1
              --out ${CMAKE_CURRENT_BINARY_DIR}/${cpu} --overwrite)
    set_tests_properties(OlderCpu.${cpu} PROPERTIES LABELS unit DISABLED $<NOT:$<BOOL:${QEMU_X86_64}>>)
  endforeach()
endif()
