# The tests use headers as the program exports them, compiled as C99 and as C++11.
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports)
set(rooms ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/rooms.json)
set(digits ${PROJECT_SOURCE_DIR}/examples/jobs/digits_small.json)

# Adds <name>.h, and `exported_<name>`, which points to its constant.
macro(fedling_export type name)
  add_custom_command(OUTPUT ${exports}/${name}.h
    COMMAND fedling_program ${ARGN} --out ${exports}/${name}.h --overwrite
    DEPENDS fedling_program ${rooms} ${digits} ${exports}/run/model.safetensors VERBATIM)
  list(APPEND headers ${exports}/${name}.h)
  string(APPEND pointers "#include \"${name}.h\"\nconst ${type}* exported_${name} = &${name};\n")
endmacro()

add_custom_command(OUTPUT ${exports}/run/model.safetensors
  COMMAND fedling_program train ${rooms} --out ${exports}/run --overwrite --threads 1
  DEPENDS fedling_program ${rooms} VERBATIM)
fedling_export(fedling_model rooms_model export ${exports}/run --format c)
fedling_export(fedling_fixed_model rooms_fixed export ${exports}/run --format c --bits 8)
foreach(job rooms digits)
  set(arguments ${${job}} --set federation.workers=2)
  fedling_export(fedling_job ${job}_job export ${arguments} --format c)
  fedling_export(fedling_data ${job}_0 export-data ${arguments} --shard 0/2)
  fedling_export(fedling_data ${job}_1 export-data ${arguments} --shard 1/2)
endforeach()
file(CONFIGURE OUTPUT ${exports}/all.c CONTENT "${pointers}")
file(CONFIGURE OUTPUT ${exports}/all.cpp CONTENT "#include <math.h>\n#include <fedling/fedling.h>\nnamespace as_cpp {\n${pointers}}\n")
add_library(exported OBJECT ${exports}/all.c ${exports}/all.cpp ${headers})
fedling_configure_c(exported)
set_target_properties(exported PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
target_include_directories(exported PRIVATE ${PROJECT_SOURCE_DIR}/include)

fedling_add_test(c_api SOURCES alone_test.cpp federation_test.cpp rig.cpp
  LIBRARIES exported fedling::fedling)
target_compile_definitions(test_c_api PRIVATE FEDLING_EXPORTED_RUN="${exports}/run")
