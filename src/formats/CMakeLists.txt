target_sources(fedling_fedling PRIVATE layer_tensors.cpp base_model.cpp model_file.cpp safetensors.cpp)
