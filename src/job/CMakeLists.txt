target_sources(fedling_fedling PRIVATE
  base.cpp job.cpp job_data.cpp read_fields.cpp validate.cpp write_fields.cpp)
