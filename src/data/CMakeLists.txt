target_sources(fedling_fedling PRIVATE
  array.cpp array_table.cpp arrays.cpp columns.cpp concatenate.cpp csv.cpp csv_cursor.cpp
  csv_layout.cpp dataset.cpp idx.cpp npy.cpp npz.cpp numbers.cpp outline.cpp partition.cpp read.cpp
  schema.cpp source.cpp
  cleaning.cpp image_file.cpp images.cpp lines.cpp terms.cpp words.cpp)

# These loop over every value of a data set, which GCC's -O2 leaves scalar.
set_source_files_properties(dataset.cpp schema.cpp TARGET_DIRECTORY fedling_fedling
  PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
