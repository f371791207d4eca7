target_sources(fedling_fedling PRIVATE
  blocks.cpp c_header.cpp calibrate.cpp chain.cpp fine_tune.cpp fixed_model.cpp grid.cpp memory_files.cpp
  quantize.cpp)
