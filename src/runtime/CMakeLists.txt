target_sources(fedling_fedling PRIVATE model.cpp predictions.cpp run_directory.cpp train.cpp)
