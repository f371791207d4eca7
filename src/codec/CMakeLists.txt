target_sources(fedling_core PRIVATE weights.cpp)
