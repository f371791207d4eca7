#include <algorithm>
#include <new>

#include "nn/program.hpp"
#include "nn/tuning.hpp"

namespace fedling::engine {
namespace {

using Kind = Step::Kind;

Image image_of(Shape shape) noexcept {
    if (shape.rank != 3) return {.channels = shape.values()};
    return {shape.sizes[0], shape.sizes[1], shape.sizes[2]};
}

/// The input that "same" padding must reach, which is more than there is.
Image padded(const Step& step) noexcept {
    const auto reach = [](std::uint32_t input, std::uint32_t output, std::uint32_t window,
                          std::uint32_t stride) {
        return std::max(input, (output - 1) * stride + window);
    };
    return {reach(step.input.rows, step.output.rows, step.window.height, step.stride.height),
            reach(step.input.columns, step.output.columns, step.window.width, step.stride.width),
            step.input.channels};
}

/// An odd amount of padding puts its extra row or column last, as in Keras.
Extent padding_before(const Step& step) noexcept {
    const Image whole = padded(step);
    return {static_cast<std::uint16_t>((whole.rows - step.input.rows) / 2),
            static_cast<std::uint16_t>((whole.columns - step.input.columns) / 2)};
}

/// A pooling that a convolution can do band by band. Every activation of a convolution rises, so
/// it may come after the maximum, where there is less to do.
bool can_fuse(const Layer& pool) noexcept {
    return pool.type == LayerType::max_pool2d && pool.stride == pool.window &&
           pool.padding == Padding::valid;
}

/// Turns layers into steps, and adds up the memory that they need.
class Compiler {
public:
    Compiler(const Plan& plan, void* destination) noexcept
        : plan_(plan),
          destination_(static_cast<Program*>(destination)),
          shape_(plan.architecture.input) {
        // A sample source may use the room after the last sample's features for its targets.
        if (scratch_floats(plan) == 0) return;
        allocate(floats_of(Layout::across_outputs, plan.inputs) + plan.outputs);
    }

    std::uint64_t run() noexcept {
        for (auto layers = plan_.architecture.layers; !layers.empty();) {
            layers = layers.subspan(add_layer(layers));
        }
        place_shared_buffers();
        if (destination_ != nullptr) new (destination_) Program(program_);
        const std::uint64_t alignment_floats = plan_.kernels->lanes - 1;
        return sizeof(Program) + std::uint64_t{program_.step_count} * sizeof(Step) +
               (alignment_floats + floats_) * sizeof(float);
    }

private:
    /// Returns how many of the layers it took.
    std::size_t add_layer(std::span<const Layer> layers) noexcept {
        const Layer& layer = layers[0];
        Step step{.layout = layout_, .input = image_of(shape_), .output = advance_shape(layer)};
        if (layer.type == LayerType::conv2d || layer.type == LayerType::max_pool2d ||
            layer.type == LayerType::average_pool2d) {
            step.window = layer.window;
            step.stride = layer.stride;
        }
        switch (layer.type) {
            case LayerType::dense:
            case LayerType::conv2d: return add_weighted(step, layers);
            case LayerType::max_pool2d:
            case LayerType::average_pool2d:
                step.kind =
                    layer.type == LayerType::max_pool2d ? Kind::max_pool : Kind::average_pool;
                step.padding = padding_before(step);
                emit(step);
                break;
            case LayerType::dropout:
                step.kind = Kind::dropout;
                step.rate = layer.rate;
                step.stream = static_cast<std::uint8_t>(layers.size());
                if (plan_.trains && layer.rate > 0) emit(step);
                break;
            case LayerType::flatten: break;  // Both layouts keep a sample's values in order.
        }
        return 1;
    }

    std::size_t add_weighted(Step& step, std::span<const Layer> layers) noexcept {
        const Layer& layer = layers[0];
        step.kind = layer.type == LayerType::dense ? Kind::dense : Kind::convolution;
        step.biased = layer.bias;
        step.propagates = propagates();
        const Image whole_input = padded(step);
        const Extent padding = padding_before(step);
        const bool fuses = layers.size() > 1 && can_fuse(layers[1]);
        if (fuses) {
            step.pool = layers[1].window;
            step.output = advance_shape(layers[1]);
        }

        const bool is_last = layers.size() == 1;
        step.layout = faster_layout(plan_, step, layout_, is_last);
        if (step.layout != layout_) {
            layout_ = step.layout;
            add_helper(Kind::change_layout, step.input, step.input);
        }
        if (whole_input.values() != step.input.values()) {
            add_helper(Kind::pad, step.input, whole_input, padding);
        }
        step.input = whole_input;

        const bool is_softmax = layer.activation == Activation::softmax;
        const bool is_head = is_last && (is_softmax || layer.activation == Activation::sigmoid);
        if (is_head) program_.head = layer.activation;
        if (!is_head && !is_softmax) step.activation = layer.activation;
        place_weights(step);
        emit(step);
        if (is_softmax && !is_head) add_helper(Kind::softmax, step.output, step.output);
        return fuses ? 2 : 1;
    }

    /// Adds a step that stands for no layer. Inlined, each would stay on a small stack throughout.
    [[gnu::noinline]] void add_helper(Kind kind, const Image& input, const Image& output,
                                      Extent padding = 0) noexcept {
        Step step{.kind = kind, .input = input, .output = output, .padding = padding};
        emit(step);
    }

    void place_weights(Step& step) noexcept {
        step.band_rows = band_rows(plan_, step);
        if (step.pools()) {
            const Image band{step.band_rows * step.pool.height,
                             step.output.columns * step.pool.width, step.output.channels};
            band_floats_ = std::max(band_floats_,
                                    band.values() * batch_of(*plan_.kernels, layout_, 1, 1).unit);
        }
        // Padding a short row would multiply the memory, and the optimiser's work.
        const std::uint32_t filters = step.output.channels;
        const bool pads =
            has_working_copy(plan_) && layout_ == Layout::across_outputs &&
            whole_vectors(filters) <= std::max<std::size_t>(2 * filters, 4096 / step.weight_rows());
        step.weight_step = pads ? static_cast<std::uint32_t>(whole_vectors(filters)) : filters;
        const auto count = static_cast<std::uint32_t>(whole_vectors(step.parameter_floats()));
        step.parameters = parameters_;
        parameters_ +=
            has_working_copy(plan_) ? count : static_cast<std::uint32_t>(step.parameter_floats());
        if (!plan_.trains) return;

        step.transposes = step.propagates && worth_transposing(plan_, step);
        if (step.transposes)
            transposed_floats_ = std::max<std::uint64_t>(transposed_floats_, step.weight_count());
        // A convolution still needs its old weights after the first band.
        const TrainingSettings& settings = plan_.settings;
        step.learns_in_place = step.kind == Kind::dense && state_arrays(settings) == 1 &&
                               settings.weight_decay == 0 &&
                               plan_.micro_batch == settings.batch_size;
        step.state = program_.state_count;
        if (!step.learns_in_place) program_.state_count += count;
    }

    void emit(Step& step) noexcept {
        step.layout = layout_;
        if (!step.learns()) step.propagates = propagates();
        // Each dimension is bounded, but padding can multiply them past what an offset can hold.
        if (step.output.values() > UINT32_MAX / plan_.kernels->lanes) floats_ += UINT32_MAX;
        const std::uint64_t output_floats = floats_of(layout_, step.output.values());
        if (plan_.trains) step.kept = allocate(output_floats * (step.has_winners() ? 2 : 1));
        if (!plan_.trains || propagates()) grow_alternating(program_.step_count, output_floats);
        if (destination_ != nullptr) {
            new (reinterpret_cast<Step*>(destination_ + 1) + program_.step_count) Step(step);
        }
        ++program_.step_count;
    }

    void place_shared_buffers() noexcept {
        program_.head_layout = layout_;
        const std::uint64_t head_floats = floats_of(layout_, plan_.outputs);
        // Scoring writes a gradient even when nothing reads it.
        if (!plan_.trains) grow_alternating(program_.step_count, head_floats);
        program_.alternating[0] = allocate(alternating_floats_[0]);
        program_.alternating[1] = allocate(alternating_floats_[1]);
        program_.band = allocate(band_floats_);
        program_.transposed = allocate(transposed_floats_);
        program_.outputs = allocate(program_.head == Activation::linear ? 0 : head_floats);
        program_.targets = allocate(head_floats);
        program_.labels = allocate(plan_.micro_batch);
        program_.gradient =
            allocate(std::uint64_t{program_.state_count} * state_arrays(plan_.settings));
        program_.working_copy = allocate(has_working_copy(plan_) ? parameters_ : 0);
    }

    Image advance_shape(const Layer& layer) noexcept {
        shape_ = measure(layer, shape_)->output;
        return image_of(shape_);
    }

    [[nodiscard]] bool propagates() const noexcept { return plan_.trains && parameters_ > 0; }

    [[nodiscard]] std::uint64_t floats_of(Layout layout, std::uint64_t values) const noexcept {
        const Batch batch = batch_of(*plan_.kernels, layout, plan_.micro_batch, 1);
        return values * batch.floats();
    }

    [[nodiscard]] std::uint64_t whole_vectors(std::uint64_t floats) const noexcept {
        const std::uint64_t spare = plan_.kernels->lanes - 1;
        return (floats + spare) & ~spare;
    }

    std::uint32_t allocate(std::uint64_t floats) noexcept {
        const auto offset = static_cast<std::uint32_t>(floats_);  // The plan refuses any larger.
        floats_ += whole_vectors(floats);
        return offset;
    }

    void grow_alternating(std::uint32_t step, std::uint64_t floats) noexcept {
        alternating_floats_[step % 2] = std::max(alternating_floats_[step % 2], floats);
    }

    const Plan& plan_;
    Program* destination_;
    Program program_;
    Shape shape_;
    Layout layout_ = Layout::across_outputs;
    std::uint32_t parameters_ = 0;
    std::uint64_t floats_ = 0;
    std::uint64_t alternating_floats_[2]{};
    std::uint64_t band_floats_ = 0;
    std::uint64_t transposed_floats_ = 0;
};

}  // namespace

std::uint64_t compile(const Plan& plan, void* destination) noexcept {
    return Compiler(plan, destination).run();
}

}  // namespace fedling::engine
