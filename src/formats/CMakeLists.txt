target_sources(fedling_fedling PRIVATE model_file.cpp safetensors.cpp)
