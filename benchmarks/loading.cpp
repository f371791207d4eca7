// How fast CSV files load, and in how much memory, from the page cache to a Dataset.
//
//     bench_loading [--benchmark_OPTION]... [FOLDER]
//
// The files stay in FOLDER, if one is given, for compare_loading.py.
#include <malloc.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <string>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <fedling/data/read.hpp>
#include <fedling/spec/random.hpp>
#include <fedling/support/files.hpp>

namespace fedling {
namespace {

const char* kept_in = nullptr;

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

std::string colour(Random& random) {
    return fmt::format("colour {}", random.below(20));
}

/// A dozen words, of which a few are far more common than the rest.
std::string sentence(Random& random) {
    std::string text;
    for (int word = 0; word < 12; ++word) {
        for (auto code = random.below(1 + random.below(50'000)) >> random.below(12); code > 0;
             code /= 10) {
            text += static_cast<char>('a' + code % 10);
        }
        text += "e ";
    }
    return text;
}

/// Linux's account of this process, such as "VmRSS:".
double resident_bytes(const char* key) {
    const std::string status = read_file("/proc/self/status", 1 << 20);
    return 1024 * std::stod(status.substr(status.find(key) + std::strlen(key)));
}

/// The most memory that `work` adds.
double peak_bytes(const auto& work) {
    malloc_trim(0);
    append_to_file("/proc/self/clear_refs", bytes_of("5"));  // Resets the peak.
    const double before = resident_bytes("VmRSS:");
    work();
    return resident_bytes("VmHWM:") - before;
}

std::string table_text(CellWriter cell, char delimiter, int columns, std::int64_t megabytes) {
    Random random(1);
    std::string text;
    while (std::ssize(text) < megabytes * 1'000'000) {
        for (int column = 0; column < columns; ++column) text += cell(random) + delimiter;
        text += fmt::format("class {}\n", random.below(10));
    }
    return text;
}

/// The argument is the file's size in megabytes.
void load_csv(benchmark::State& state, CellWriter cell, char delimiter, int columns = 24,
              const ReadRules& rules = {}) {
    const auto path = (kept_in != nullptr ? kept_in : std::filesystem::temp_directory_path()) /
                      fmt::format("fedling-{}-{}-{}.csv", getpid(), fmt::ptr(cell), state.range(0));
    if (!std::filesystem::exists(path)) {
        replace_file(path, bytes_of(table_text(cell, delimiter, columns, state.range(0))));
    }
    const auto load = [&] { benchmark::DoNotOptimize(read_dataset({path}, rules).size()); };
    const double megabytes = static_cast<double>(std::filesystem::file_size(path)) / 1e6;
    state.counters["peak_MB"] = peak_bytes(load) / 1e6;
    while (state.KeepRunning()) load();
    state.counters["MB"] = {megabytes, benchmark::Counter::kIsIterationInvariantRate};
    if (kept_in != nullptr) return state.SetLabel(path.string());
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
BENCHMARK_CAPTURE(load_csv, categories, colour, ',', 3,
                  ReadRules{.csv = {.header = false}, .categories = {{"1"}, {"2"}, {"3"}}})
    ->Apply(at_10_megabytes)
    ->Arg(100);
BENCHMARK_CAPTURE(load_csv, sentences, sentence, ',', 1,
                  ReadRules{.csv = {.header = false}, .text = TextRules{.column = "1"}})
    ->Apply(at_10_megabytes)
    ->Arg(100);

}  // namespace
}  // namespace fedling

int main(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    if (argc > 1) fedling::kept_in = argv[1];
    benchmark::RunSpecifiedBenchmarks();
}
