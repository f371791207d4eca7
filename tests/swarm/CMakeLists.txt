fedling_add_test(swarm SOURCES swarm_test.cpp LIBRARIES fedling::fedling LABEL swarm)
