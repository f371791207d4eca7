#include "formats/model_builder.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/core.h>

#include <fedling/spec/limits.hpp>
#include <fedling/support/model_fault.hpp>
#include <fedling/support/text.hpp>

namespace fedling::exchange {
namespace {

bool is_linear_product(const Layer& layer) {
    return (layer.type == LayerType::dense || is_convolution(layer.type)) &&
           layer.activation == Activation::linear;
}

bool only_passes_values(const Layer& layer) {
    return layer.type == LayerType::flatten || layer.type == LayerType::dropout;
}

}  // namespace

InputError unsupported_error(const std::string& file, const std::string& place,
                             const std::string& what) {
    return InputError({file, place, what + " is not supported",
                       "build the model without it; docs/exchange.md lists what can be imported"});
}

void ModelBuilder::unsupported(const std::string& what) const {
    throw unsupported_error(file_, place_, what);
}

void ModelBuilder::note(std::string text) {
    if (std::ranges::count(notes_, text) == 0) notes_.push_back(std::move(text));
}

void ModelBuilder::set_input(std::span<const std::int64_t> sizes) {
    const std::int64_t values = count_of(sizes);
    if (values == 0) {
        throw InputError({file_, place_, "leaves the size of an axis open",
                          "give the model's input a size on every axis but the batch"});
    }
    if (sizes.empty() || sizes.size() > shape_.sizes.size() || values > limits::layer_values) {
        unsupported("an input of " + describe(Sizes(sizes.begin(), sizes.end())));
    }
    shape_ = {};
    for (const std::int64_t size : sizes) {
        shape_.sizes[shape_.rank++] = static_cast<std::uint32_t>(size);
    }
    model_.input = shape_;
}

LayerSizes ModelBuilder::measure_next(const Layer& layer) const {
    std::vector<Layer> layers = model_.layers;
    layers.push_back(layer);
    const auto sizes = measure(Architecture{model_.input, layers});
    if (sizes || sizes.fault().code == ModelFault::Code::no_parameters) {
        return *measure(layer, shape_);
    }
    throw InputError({file_, place_, fedling::describe(sizes.fault()).cause,
                      "change the layer; docs/exchange.md lists what can be imported"});
}

void ModelBuilder::add(const Layer& layer, std::span<const float> parameters) {
    const LayerSizes sizes = measure_next(layer);
    FEDLING_ASSERT(parameters.size() == sizes.parameters());
    const auto is_unusable = [&layer](float variance) { return !(variance + layer.epsilon > 0); };
    if (std::ranges::any_of(parameters.last(sizes.statistics / 2), is_unusable)) {
        unsupported("a negative variance");
    }
    model_.layers.push_back(layer);
    shape_ = sizes.output;
    last_start_ = parameters_.size();
    parameters_.insert(parameters_.end(), parameters.begin(), parameters.end());
}

void ModelBuilder::make_flat() {
    if (shape_.rank > 1) add(flatten());
}

void ModelBuilder::activate(Activation activation) {
    if (activation == Activation::linear) return;
    if (layers().empty() || !is_linear_product(layers().back())) {
        return add(activation_layer(activation));
    }
    if (activation == Activation::softmax) measure_next(activation_layer(activation));
    model_.layers.back().activation = activation;
}

void ModelBuilder::transform(Affine affine) {
    if (!std::ranges::all_of(layers(), only_passes_values))
        return fold_into_last(std::move(affine));
    input_.factors.resize(shape_.values(), 1);
    input_.addends.resize(shape_.values(), 0);
    for (std::size_t index = 0; index < shape_.values(); ++index) {
        const double factor = affine.factors[index % affine.factors.size()];
        input_.factors[index] *= factor;
        input_.addends[index] =
            input_.addends[index] * factor + affine.addends[index % affine.addends.size()];
    }
}

void ModelBuilder::fold_into_last(Affine affine) {
    Layer& layer = model_.layers.back();
    if (!is_linear_product(layer)) {
        unsupported("arithmetic other than on the input, or straight after a dense or conv layer,");
    }
    for (std::vector<double>* list : {&affine.factors, &affine.addends}) {
        if (!repeats(*list, layer.units)) unsupported("arithmetic that differs between pixels");
        list->resize(layer.units, list->front());
    }
    if (!layer.bias) parameters_.resize(parameters_.size() + layer.units);
    layer.bias = true;
    fold(affine, std::span(parameters_).subspan(last_start_));
}

void ModelBuilder::keep_last_step() {
    model_.layers.back().return_sequences = false;
    shape_ = {layers().back().units};
}

std::vector<Scaling> ModelBuilder::scalings(float divide_by) const {
    if (!(divide_by > 0) || !std::isfinite(divide_by) || !std::isfinite(1 / divide_by)) {
        throw InputError({"", "--divide-by", "must be above 0", "use 255 for 8-bit images"});
    }
    std::vector<Scaling> result;
    if (input_.factors.empty()) result.push_back({.factor = 1 / divide_by});
    for (std::size_t index = 0; index < input_.factors.size(); ++index) {
        const double factor = input_.factors[index] / divide_by;
        result.push_back({narrowed(0 - input_.addends[index] / factor), narrowed(factor)});
    }
    if (repeats(result, 1)) result.resize(result[0] == Scaling{} ? 0 : 1);
    return result;
}

std::vector<std::string> ModelBuilder::classes(const ImportOptions& options, Loss loss) const {
    const std::uint32_t count = class_count(shape_.values());
    std::vector<std::string> names(options.classes.size());
    std::ranges::transform(options.classes, names.begin(), canonical_label);
    if (names.empty() && names_) names = names_->classes;
    if (names.empty()) {
        if (loss == Loss::mean_squared_error) return {};
        if (count > limits::classes) unsupported("a softmax of " + counted(count, "class"));
        while (names.size() < count) names.push_back(std::to_string(names.size()));
    }
    const auto is_unfit = [](const std::string& name) {
        return name.empty() || name.size() > limits::label_bytes || !is_utf8(name);
    };
    if (names.size() != count || std::set(names.begin(), names.end()).size() != count ||
        std::ranges::any_of(names, is_unfit)) {
        throw InputError({file_, "--classes", "does not give the model's outputs a name each",
                          fmt::format("give {} different names", count)});
    }
    return names;
}

void ModelBuilder::add_softmax() {
    place_ = "--softmax";
    // A single logit stands for two classes, and their softmax is its sigmoid.
    const Activation squash = shape_.values() == 1 ? Activation::sigmoid : Activation::softmax;
    if (layers().back().activation == squash)
        unsupported(fmt::format("a second {}", name_of(squash)));
    activate(squash);
}

Loss ModelBuilder::loss_for(const ImportOptions& options) const {
    const Activation last = layers().back().activation;
    if (last == Activation::softmax) return Loss::cross_entropy;
    const bool may_classify =
        !names_ || !names_->classes.empty() || !options.classes.empty() || options.add_softmax;
    return may_classify && last == Activation::sigmoid && shape_.values() == 1
               ? Loss::binary_cross_entropy
               : Loss::mean_squared_error;
}

void ModelBuilder::restore_names(ModelFile& contents) {
    if (!names_) return;
    if (!names_->vocabulary.empty()) note("the model now takes word indices, and not sentences");
    Schema named = contents.schema;
    named.columns = names_->columns;
    named.targets = names_->targets;
    // Categories that were known by their number cannot be found without the rest of the job.
    if (!named.columns.empty()) named.categories = names_->categories;
    const std::uint32_t inputs = model_.input.values();
    if (!fits_inputs(named, inputs) || !fits_outputs(named, shape_.values())) {
        return note("the names of its columns no longer fit the graph, and are left out");
    }
    // This leaves the categories' inputs unscaled, even with --divide-by.
    add_category_inputs(named, inputs - category_inputs(named.categories), false);
    contents.reading.target = named.targets;
    contents.schema = std::move(named);
}

ImportedModel ModelBuilder::finish(const ImportOptions& options) {
    place_.clear();
    if (parameters_.empty()) unsupported("a model with no weights");
    if (options.add_softmax) add_softmax();
    const Loss loss = loss_for(options);
    ModelFile contents{.loss = loss,
                       .schema = {.classes = classes(options, loss),
                                  .feature_scalings = scalings(options.divide_by)}};
    restore_names(contents);
    if (!names_ && is_linear_product(layers().back())) {
        if (contents.schema.classes.empty()) {
            note("the outputs are taken as a regression's; if they are logits, add --softmax");
        } else if (shape_.values() == 1) {
            note("an output above 0.5 means the second class; if it is a logit, add --softmax");
        }
    }
    contents.model = std::move(model_);
    contents.parameters = std::move(parameters_);
    validate(contents, file_);
    return {std::move(contents), std::move(notes_)};
}

}  // namespace fedling::exchange
