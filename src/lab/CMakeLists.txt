target_sources(fedling_fedling PRIVATE classroom.cpp simulate.cpp swarm_monitor.cpp)
