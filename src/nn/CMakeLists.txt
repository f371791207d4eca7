target_sources(fedling_core PRIVATE initialize.cpp samples.cpp score.cpp)
