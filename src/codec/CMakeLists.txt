target_sources(fedling_core PRIVATE activations.cpp delta.cpp weights.cpp)

# It loops over every activation of every batch, which GCC's -O2 leaves scalar.
set_source_files_properties(activations.cpp TARGET_DIRECTORY fedling_core
  PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
