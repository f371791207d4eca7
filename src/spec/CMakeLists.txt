target_sources(fedling_core PRIVATE
  architecture.cpp binary.cpp class_order.cpp random.cpp scaling.cpp training.cpp)
