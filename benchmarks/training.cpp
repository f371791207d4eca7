// Training samples a second on one core: shuffle, forward, backward and update, on dense random
// input or the first rows of another job's data. compare_training.py runs the same jobs in PyTorch,
// JAX and Keras.
//
//     bench_training [--benchmark_OPTION]... [--data JOB] JOB[:BATCH]...

#include <algorithm>
#include <cstdio>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <fedling/job/job_data.hpp>
#include <fedling/nn/initialize.hpp>
#include <fedling/nn/trainer.hpp>
#include <fedling/support/arena.hpp>
#include <fedling/support/error.hpp>

namespace {

using namespace fedling;

struct Work {
    std::uint32_t learnt_parameters = 0;
    std::uint64_t products = 0;  ///< In one sample's forward pass.
};

Work work_of(const JobModel& model) {
    Work work;
    Shape shape = model.input;
    for (const Layer& layer : model.layers) {
        const LayerSizes sizes = *measure(layer, shape);
        const Shape& places = layer.type == LayerType::lstm ? shape : sizes.output;
        const std::uint64_t uses = places.values() / places.axes().back();
        if (layer.type != LayerType::embedding) work.products += uses * sizes.weights;
        work.learnt_parameters += sizes.weights + sizes.biases;
        shape = sizes.output;
    }
    return work;
}

/// Whole batches, and few enough that a slow peer finishes a pass in about a second.
std::uint32_t samples_in_pass(const Job& job, const Work& work) {
    const std::uint64_t batch = job.training.batch_size;
    const auto most = std::min<std::uint64_t>(
        {32'768, 1024 * batch, (4U << 20) / job.model.input.values(),
         4'000'000'000 / (work.products + 8 * work.learnt_parameters / batch)});
    return static_cast<std::uint32_t>(std::max<std::uint64_t>(most / batch, 1) * batch);
}

struct Rows {
    std::vector<float> features;
    std::vector<std::uint32_t> labels;
};

Rows random_rows(const Job& job, std::uint32_t count) {
    const std::uint32_t words = job.model.layers.front().vocabulary;
    const std::uint32_t classes = std::max(job.model.layers.back().units, 2U);
    Random random(0);
    Rows rows{std::vector<float>(std::size_t{count} * job.model.input.values()),
              std::vector<std::uint32_t>(count)};
    for (float& feature : rows.features) {
        feature = words > 0 ? static_cast<float>(random.below(words)) : random.uniform() - 0.5F;
    }
    for (std::uint32_t& label : rows.labels) label = random.below(classes);
    return rows;
}

Rows rows_from(const Job& owner, const Job& job, std::uint32_t count) {
    const Dataset data = load_data(owner).train;
    const Schema schema = make_schema(summarize(data, true), schema_rules(owner));
    const std::uint32_t classes = job.model.layers.back().units;
    const DatasetSource source(data, schema, job.model.input, classes);
    std::vector<float> scratch(job.model.input.values() + classes);
    Rows rows;
    for (std::uint32_t row = 0; row < count; ++row) {
        const Sample sample = source.read(row % source.size(), scratch);
        rows.features.insert(rows.features.end(), sample.features.begin(), sample.features.end());
        rows.labels.push_back(sample.label);
    }
    return rows;
}

[[maybe_unused]] void train(benchmark::State& state, const Job& job, const Rows* rows,
                            const Kernels* kernels) {
    const Architecture architecture = job.model.architecture();
    const Plan plan = *plan_training(architecture, job.training.settings(), {.kernels = kernels});
    std::vector<float> parameters(plan.parameters);
    initialize_parameters(architecture, 0, parameters);

    // In huge pages, as a loaded data set is.
    const Arena memory(rows->features.size() * sizeof(float));
    const std::span features(reinterpret_cast<float*>(memory.bytes().data()),
                             rows->features.size());
    std::ranges::copy(rows->features, features.begin());
    const ArraySource samples(features, rows->labels);
    Random random(0);
    const Arena arena(plan.arena_bytes);
    Trainer trainer(plan, parameters, arena.bytes());
    for ([[maybe_unused]] const auto pass : state) {
        trainer.begin_epoch(samples, random.next());
        if (trainer.advance() != Trainer::State::finished) state.SkipWithError("training diverged");
    }
    state.SetItemsProcessed(state.iterations() * samples.size());
    const Work work = work_of(job.model);
    state.counters["parameters"] = work.learnt_parameters;
    state.counters["products"] = static_cast<double>(work.products);
    state.counters["samples"] = samples.size();
}

/// `rows` receives the workload's samples, and must outlive its runs.
void register_workload(const std::string& argument, const std::optional<Job>& data, Rows& rows) {
    const std::size_t colon = argument.rfind(':');
    const std::filesystem::path file = argument.substr(0, colon);
    std::vector<std::string> overrides;
    if (colon != std::string::npos) {
        overrides.push_back("training.batch_size=" + argument.substr(colon + 1));
    }
    const Job job = load_job(file, overrides);
    const std::uint32_t count = samples_in_pass(job, work_of(job.model));
    rows = data ? rows_from(*data, job, count) : random_rows(job, count);
    for (std::size_t rank = 0; const Kernels* kernels = supported_kernels(rank); ++rank) {
        [[maybe_unused]] const std::string name =
            file.stem().string() + "/" + std::to_string(job.training.batch_size) + "/" +
            (rank == 0 ? "default" : std::string(name_of(*kernels)));
#ifndef __clang_analyzer__  // It takes the benchmark, which the library owns, for a leak.
        benchmark::RegisterBenchmark(name.c_str(), train, job, &rows, kernels)
            ->Unit(benchmark::kMillisecond)
            ->UseRealTime();
#endif
    }
}

}  // namespace

int main(int argc, char** argv) try {
    benchmark::AddCustomContext("kernels", std::string(name_of(*supported_kernels())));
    benchmark::Initialize(&argc, argv);
    std::vector<std::string> arguments(argv + 1, argv + argc);
    std::optional<Job> data;
    if (arguments.size() > 1 && arguments[0] == "--data") {
        data = load_job(arguments[1]);
        arguments.erase(arguments.begin(), arguments.begin() + 2);
    }
    if (arguments.empty()) {
        throw InputError({.cause = "usage: bench_training [--data JOB] JOB[:BATCH]..."});
    }
    std::list<Rows> rows;
    for (const std::string& argument : arguments) {
        register_workload(argument, data, rows.emplace_back());
    }
    benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
