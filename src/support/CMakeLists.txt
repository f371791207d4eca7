target_sources(fedling_fedling PRIVATE
  arena.cpp csv_cell.cpp encoding.cpp error.cpp files.cpp gzip.cpp json.cpp large_buffer.cpp
  model_fault.cpp text.cpp thread_pool.cpp zip.cpp)
