// How fast CSV files load, from the page cache to a Dataset.
#include <unistd.h>

#include <filesystem>
#include <string>

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <fedling/data/read.hpp>
#include <fedling/spec/random.hpp>
#include <fedling/support/files.hpp>

namespace fedling {
namespace {

using CellWriter = std::string (*)(Random&);

std::string reading(Random& random) {
    return fmt::format("{:.3f}", random.uniform() * 10 - 5);
}

std::string full_precision(Random& random) {
    return fmt::format("{}", static_cast<double>(random.uniform()) / 3);
}

/// Four in five are zero, as in images of digits.
std::string pixel(Random& random) {
    return std::to_string(random.below(5) == 0 ? random.below(256) : 0);
}

std::string with_decimal_comma(Random& random) {
    return fmt::format("{},{:03}", random.below(10), random.below(1000));
}

std::string long_with_decimal_comma(Random& random) {
    return fmt::format("0,{:09}", random.below(1'000'000'000));
}

std::string quoted(Random& random) {
    return '"' + reading(random) + '"';
}

/// The argument is the file's size in megabytes.
void load_csv(benchmark::State& state, CellWriter cell, char delimiter) {
    Random random(1);
    std::string text;
    while (std::ssize(text) < state.range(0) * 1'000'000) {
        for (int column = 0; column < 24; ++column) text += cell(random) + delimiter;
        text += fmt::format("class {}\n", random.below(10));
    }
    const auto path =
        std::filesystem::temp_directory_path() / fmt::format("fedling-{}.csv", getpid());
    replace_file(path, bytes_of(text));
    while (state.KeepRunning()) benchmark::DoNotOptimize(read_dataset({path}).size());
    state.SetBytesProcessed(state.iterations() * std::ssize(text));
    std::filesystem::remove(path);
}

void at_10_megabytes(benchmark::internal::Benchmark* entry) {
    entry->Unit(benchmark::kMillisecond)->Arg(10);
}

BENCHMARK_CAPTURE(load_csv, readings, reading, ',')->Apply(at_10_megabytes)->Arg(100);
BENCHMARK_CAPTURE(load_csv, full_precision, full_precision, ',')->Apply(at_10_megabytes);
BENCHMARK_CAPTURE(load_csv, pixels, pixel, ',')->Apply(at_10_megabytes);
BENCHMARK_CAPTURE(load_csv, decimal_commas, with_decimal_comma, ';')->Apply(at_10_megabytes);
BENCHMARK_CAPTURE(load_csv, long_decimal_commas, long_with_decimal_comma, ';')
    ->Apply(at_10_megabytes);
BENCHMARK_CAPTURE(load_csv, quoted, quoted, ',')->Apply(at_10_megabytes);

}  // namespace
}  // namespace fedling

BENCHMARK_MAIN();
