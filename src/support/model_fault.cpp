#include <fedling/support/model_fault.hpp>

#include <fmt/core.h>

namespace fedling {
namespace {

struct Wording {
    const char* place;
    const char* cause;
    const char* fix;
};

/// In each part, {0} stands for the layer's place, {1} for what was found and {2} for the limit.
Wording wording_of(ModelFault::Code code) {
    using Code = ModelFault::Code;
    switch (code) {
        case Code::bad_input_shape:
            return {"model.input", "must have 1 to 3 axes, and from 1 to {2} values",
                    "give the shape of one sample, such as [24] or [28, 28, 1]"};
        case Code::too_many_layers:
            return {"model.layers", "has {1} layers, and the limit is {2}", "use fewer layers"};
        case Code::no_parameters:
            return {"model.layers", "has nothing to learn", "add a dense or a conv2d layer"};
        case Code::unknown_setting: break;
        case Code::no_units: return {"{0}", "has a size of 0", "give it at least 1"};
        case Code::bad_window:
            return {"{0}", "has a window with a side of {1}", "use a side from 1 to {2}"};
        case Code::bad_stride:
            return {"{0}.stride", "has a side of {1}", "use a stride from 1 to {2}"};
        case Code::bad_rate:
            return {"{0}.rate", "must be at least 0 and below 1", "use a rate such as 0.25"};
        case Code::needs_flat_input:
            return {"{0}", "a dense layer takes one axis, but its input has {1}",
                    "put a flatten layer before it, or a global average pool"};
        case Code::needs_image_input:
            return {"{0}", "this layer takes 3 axes, but its input has {1}",
                    "set model.input to [height, width, channels], and put the layer before any "
                    "flatten or dense layer"};
        case Code::window_too_large:
            return {"{0}", "has a window with a side of {1}, but its input's side is only {2}",
                    R"(use a smaller window, less pooling before it, or "padding": "same")"};
        case Code::misplaced_softmax:
            return {"{0}.activation", "softmax needs one axis of at least 2 values",
                    "give it a unit for each class, or use sigmoid for a single output"};
        case Code::layer_too_large:
            return {"{0}", "puts out {1} values, and the limit is {2}",
                    "use fewer units or filters"};
        case Code::too_many_parameters:
            return {"{0}", "brings the model to at least {1} parameters, and the limit is {2}",
                    "use fewer units or filters, or pool before the dense layers"};
        case Code::loss_needs_softmax:
            return {"{0}.activation", "cross_entropy needs the last layer to be a softmax",
                    R"(set it to "softmax", or choose another training.loss)"};
        case Code::loss_needs_sigmoid:
            return {"{0}.activation", "binary_cross_entropy needs the last layer to be a sigmoid",
                    R"(set it to "sigmoid", or choose another training.loss)"};
        case Code::bad_batch_size:
            return {"training.batch_size", "is {1}", "use a size from 1 to {2}"};
        case Code::bad_learning_rate:
            return {"training.learning_rate", "must be a finite number above 0",
                    "try 0.01 with sgd, or 0.001 with adam"};
        case Code::bad_momentum:
            return {"training.momentum", "must be at least 0 and below 1, and is for sgd only",
                    "try 0.9 with sgd; with adam, set training.beta1 instead"};
        case Code::bad_weight_decay:
            return {"training.weight_decay", "must be a finite number, 0 or more", "try 0.0001"};
        case Code::bad_proximal:
            return {"federation.proximal", "must be a finite number, 0 or more", "try 0.01"};
        case Code::bad_adam_setting:
            return {"training",
                    "beta1 and beta2 must be at least 0 and below 1, and epsilon above 0",
                    "leave them out for the usual 0.9, 0.999 and 1e-7"};
        case Code::out_of_memory:
            return {"model", "needs {1} bytes of working memory, but only {2} are available",
                    "use a smaller model, sgd without momentum or, with batch_norm, a smaller "
                    "batch; or supply more memory"};
        case Code::needs_sequence_input:
            return {"{0}", "this layer takes 2 axes, but its input has {1}",
                    "set model.input to [steps, channels], or put before it an embedding, or an "
                    R"(lstm with "return_sequences": true)"};
        case Code::misplaced_embedding:
            return {"{0}", "an embedding takes the model's input, which must have one axis",
                    "make it the first layer, and set model.input to [length]"};
        case Code::bad_batch_norm:
            return {"{0}", "momentum must be from 0 to 1, and epsilon above 0",
                    "leave them out for the usual 0.99 and 0.001"};
        case Code::misplaced_frozen:
            return {"{0}.frozen", "a frozen layer cannot follow model.layers[{1}], which learns",
                    "freeze the layers before it too"};
        case Code::nothing_to_balance:
            return {"federation.balance_classes",
                    "needs cross_entropy, and a dense softmax as the last layer",
                    "leave it out, or give the last layer a unit for each class"};
        case Code::all_frozen:
            return {"model.layers", "has nothing to learn, since all its weights are frozen",
                    "unfreeze the last layer, or add one"};
    }
    return {"model", "has a setting that this version does not know",
            "use the same version of Fedling everywhere"};
}

}  // namespace

Diagnosis describe(const ModelFault& fault) {
    const std::string layer = fmt::format("model.layers[{}]", fault.layer);
    const auto fill = [&](const char* part) {
        return fmt::format(fmt::runtime(part), layer, fault.found, fault.limit);
    };
    const Wording wording = wording_of(fault.code);
    return {"", fill(wording.place), fill(wording.cause), fill(wording.fix)};
}

std::string describe(std::span<const std::uint32_t> axes) {
    std::string text;
    for (const std::uint32_t size : axes) {
        text += (text.empty() ? "" : " x ") + std::to_string(size);
    }
    return text;
}

}  // namespace fedling
