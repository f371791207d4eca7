target_sources(fedling_core PRIVATE delta.cpp weights.cpp)
