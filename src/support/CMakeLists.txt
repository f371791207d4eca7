target_sources(fedling_fedling PRIVATE error.cpp text.cpp)
