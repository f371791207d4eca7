fedling_add_test(nn
  SOURCES gradient_test.cpp keras_test.cpp problem.cpp reference.cpp trainer_test.cpp
  LIBRARIES fedling::core)
# Finite differences run the reference thousands of times.
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O2)
