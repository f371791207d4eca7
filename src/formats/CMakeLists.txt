target_sources(fedling_fedling PRIVATE
  absent.cpp base_model.cpp import.cpp layer_tensors.cpp layer_views.cpp model_builder.cpp
  model_file.cpp safetensors.cpp tensor.cpp)

# Adds a format's sources, and tells absent.cpp not to stand in for them.
function(fedling_add_format format headers)
  target_sources(fedling_fedling PRIVATE ${ARGN})
  list(REMOVE_ITEM headers ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  list(TRANSFORM headers PREPEND -isystem)
  set_source_files_properties(${ARGN} DIRECTORY .. PROPERTIES COMPILE_OPTIONS "${headers}")
  set_property(SOURCE absent.cpp DIRECTORY .. APPEND PROPERTY
    COMPILE_DEFINITIONS FEDLING_HAS_${format})
endfunction()

if(FEDLING_ONNX)
  fedling_add_format(ONNX ${FEDLING_PROTOZERO_DIR} onnx/export.cpp onnx/import.cpp onnx/layers.cpp
    onnx/node.cpp onnx/parse.cpp onnx/rearrange.cpp onnx/window.cpp onnx/writer.cpp)
endif()

if(FEDLING_TFLITE)
  fedling_add_format(TFLITE ${FEDLING_FLATBUFFERS_DIR} tflite/encode.cpp tflite/export.cpp)
endif()

if(FEDLING_KERAS)
  fedling_add_format(KERAS "${fedling_hdf5_INCLUDE_DIRS}" keras/hdf5.cpp keras/import.cpp
    keras/layers.cpp)
  # The name that the linker would have recorded, such as libhdf5_serial.so.103.
  list(GET fedling_hdf5_LINK_LIBRARIES 0 library)
  file(REAL_PATH ${library} library)
  cmake_path(GET library FILENAME library)
  string(REGEX REPLACE "([.]so[.][0-9]+).*" "\\1" library ${library})
  set_property(SOURCE keras/hdf5.cpp DIRECTORY .. PROPERTY
    COMPILE_DEFINITIONS FEDLING_HDF5_LIBRARY="${library}")
  target_link_libraries(fedling_fedling PRIVATE ${CMAKE_DL_LIBS})
endif()
