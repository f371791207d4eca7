#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include <fedling/data/dataset.hpp>
#include <fedling/formats/model_file.hpp>
#include <fedling/job/job.hpp>
#include <fedling/runtime/key.hpp>

/// Preparing firmware on a PC: headers for the C API, and the memory that a board will need.
/// Everything here throws InputError.
namespace fedling {

/// Each gives a header, for C99 and any C++, that defines one constant called `name`: a
/// `fedling_model`, a `fedling_job` or a `fedling_data`.
[[nodiscard]] std::string c_header(const ModelFile& model, std::string_view name);
[[nodiscard]] std::string c_header(const Job& job, std::string_view name);
[[nodiscard]] std::string c_header(const Dataset& data, std::string_view name);

/// A header that defines `name` as these bytes, aligned as TFLite Micro needs, and `name_len`.
[[nodiscard]] std::string c_array(Bytes bytes, std::string_view name);

/// A header for a `fedling_key`, as a new file that only its owner can read.
void save_c_header(const Key& key, std::string_view name, const std::filesystem::path& file);

/// The bytes that the C API must be given on a 32-bit board. The stack is not counted.
[[nodiscard]] std::size_t board_predictor_bytes(const JobModel& model);
/// `rows_in_place` is for floats in flash that need no scaling.
[[nodiscard]] std::size_t board_trainer_bytes(const Job& job, bool rows_in_place = false);
/// For a worker with a key, on a serial line with the default sizes. `train` supplies the names in
/// the schema; if it is empty, columns are taken to have none, and classes to be numbered.
[[nodiscard]] std::size_t board_worker_bytes(const Job& job, const Dataset& train);

}  // namespace fedling
