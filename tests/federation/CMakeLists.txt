fedling_add_test(federation
  SOURCES fault_simulator.cpp faults_test.cpp refusals_test.cpp rig.cpp rounds_test.cpp
  LIBRARIES fedling::core)
