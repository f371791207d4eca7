target_sources(fedling_core PRIVATE
  architecture.cpp binary.cpp class_order.cpp digest.cpp random.cpp image.cpp scaling.cpp
  schedule.cpp schema_form.cpp training.cpp)
