target_sources(fedling_fedling PRIVATE simulate.cpp)
