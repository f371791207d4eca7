target_sources(fedling_fedling PRIVATE layer_tensors.cpp model_file.cpp safetensors.cpp)
