target_sources(fedling_core PRIVATE
  lessons.cpp line.cpp neuron.cpp node.cpp node_controls.cpp node_learning.cpp packet.cpp
  settings.cpp team.cpp)
