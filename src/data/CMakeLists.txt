target_sources(fedling_fedling PRIVATE
  array.cpp array_table.cpp arrays.cpp columns.cpp concatenate.cpp csv.cpp csv_cursor.cpp
  csv_layout.cpp dataset.cpp idx.cpp npy.cpp npz.cpp numbers.cpp outline.cpp partition.cpp read.cpp
  schema.cpp source.cpp
  cleaning.cpp image_file.cpp images.cpp lines.cpp terms.cpp words.cpp)
