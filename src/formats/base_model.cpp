#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include <fedling/formats/model_file.hpp>
#include <fedling/job/base.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/model_fault.hpp>
#include <fedling/support/text.hpp>

#include "data/cleaning.hpp"

namespace fedling {
namespace {

std::vector<Layer> kept_layers(const JobBase& base, const Job& job, std::vector<Layer> layers) {
    if (base.drop >= layers.size()) {
        throw InputError(
            {job.source, "base.drop",
             fmt::format("leaves nothing of the base's {}", counted(layers.size(), "layer")),
             "drop fewer; fedling inspect lists them"});
    }
    layers.resize(layers.size() - base.drop);
    const std::size_t frozen = base.freeze.value_or(job.model.layers.empty() ? 0 : layers.size());
    if (frozen > layers.size()) {
        throw InputError(
            {job.source, "base.freeze",
             fmt::format("is more than the {} that the job keeps", counted(layers.size(), "layer")),
             "leave it out to freeze them all"});
    }
    for (std::size_t index = 0; index < layers.size(); ++index)
        layers[index].frozen = index < frozen;
    return layers;
}

/// Whether two lists have the same columns, in any order.
bool name_alike(const auto& some, const auto& others, auto name_of_item) {
    const auto name = [&](const auto& item) { return folded(std::invoke(name_of_item, item)); };
    return std::ranges::is_permutation(some, others, {}, name, name);
}

/// The base's layers expect the inputs that they were trained on, so the job reads those, unless
/// it names other columns for them.
void read_as_before(const ModelFile& model, JobData& data) {
    const Schema& schema = model.schema;
    if (data.features.empty() && !schema.columns.empty()) {
        data.features = schema.columns;
        data.features.resize(schema.columns.size() - category_inputs(schema.categories));
    }
    if (data.categories.empty() ||
        name_alike(data.categories, schema.categories, &CategoryColumn::column)) {
        data.categories = schema.categories;
    }
    for (std::size_t index = 0; index < std::min(data.categories.size(), schema.categories.size());
         ++index) {
        data.categories[index].values = schema.categories[index].values;
    }
    if (!data.image) data.image = model.reading.image;
    if (model.reading.text) {
        const std::string column = data.text.value_or(*model.reading.text).column;
        data.text.emplace(*model.reading.text).column = column;
    }
}

}  // namespace

Job start_from(JobBase base, Job job) {
    if (base.file.empty()) throw InputError({job.source, "base", "names no file", R"(add "file")"});
    if (std::error_code ignored; std::filesystem::is_directory(base.file, ignored)) {
        base.file /= "model.safetensors";
    }
    ModelFile model =
        decode_model_file(read_file(base.file, largest_file_bytes), base.file.string());
    const Shape input = model.model.input;
    if (job.model.input.rank != 0 && job.model.input != input) {
        throw InputError({job.source, "model.input",
                          "differs from the base's, which is " + describe(input.axes()),
                          "leave it out"});
    }
    read_as_before(model, job.data);
    if (base.drop == 0 && job.model.layers.empty()) {
        if (job.data.classes.empty()) job.data.classes = model.schema.classes;
        if (name_alike(job.data.target, model.schema.targets, std::identity()))
            job.data.target = model.schema.targets;
    } else {
        model.schema.target_scalings.clear();
    }

    std::vector<Layer> layers = kept_layers(base, job, model.model.layers);
    base.layers = static_cast<std::uint32_t>(layers.size());
    base.parameters = std::move(model.parameters);
    base.parameters.resize(measure_first({input, layers}, layers.size()).parameters);
    base.schema = std::move(model.schema);
    layers.insert(layers.end(), job.model.layers.begin(), job.model.layers.end());
    job.model = {input, std::move(layers)};
    job.base = std::move(base);
    return job;
}

}  // namespace fedling
