target_sources(fedling_core PRIVATE
  board.cpp data_source.cpp fixed.cpp fixed_layers.cpp footprint.cpp image.cpp job.cpp leader.cpp
  learner.cpp model.cpp predictor.cpp status.cpp storage.cpp summary.cpp trainer.cpp turns.cpp
  upload_memory.cpp wire.cpp worker.cpp)

if(FEDLING_SODIUM_TARGET)
  target_sources(fedling_core PRIVATE cipher.cpp)
endif()

# On a PC it scores whole test sets, and GCC's -O2 leaves its sums of products scalar.
set_source_files_properties(fixed_layers.cpp TARGET_DIRECTORY fedling_core
  PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
