#include <algorithm>
#include <new>
#include <utility>

#include "nn/pass.hpp"
#include "nn/tuning.hpp"

namespace fedling::engine {
namespace {

using Kind = Step::Kind;

Image image_of(Shape shape) noexcept {
    if (shape.rank == 1) return {.channels = shape.sizes[0]};
    if (shape.rank == 2) return {1, shape.sizes[0], shape.sizes[1]};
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
    return is_max_pool(pool.type) && pool.stride == pool.window && pool.padding == Padding::valid;
}

/// Turns layers into steps, and adds up the memory that they need.
class Compiler {
public:
    Compiler(const Plan& plan, void* destination) noexcept
        : plan_(plan),
          destination_(static_cast<Program*>(destination)),
          layers_(plan.architecture.layers),
          shape_(plan.architecture.input),
          propagates_(plan.trains && plan.layers_before > 0 && !is_frozen_ahead()) {
        if (propagates_) grow_alternating(1, floats_of(layout_, plan.inputs));
        // A sample source may use the room after the last sample's features for its targets.
        if (scratch_floats(plan) == 0) return;
        allocate(floats_of(layout_, plan.inputs) + plan.outputs);
    }

    std::uint64_t run() noexcept {
        while (!layers_.empty()) add_layer();
        const Image output = image_of(shape_);
        if (plan_.layers_after > 0) change_layout(Layout::across_outputs, output);
        if (program_.step_count == 0) add_helper(Kind::activate, output, output);
        place_shared_buffers();
        if (destination_ != nullptr) new (destination_) Program(program_);
        const std::uint64_t alignment_floats = plan_.kernels->lanes - 1;
        return sizeof(Program) + std::uint64_t{program_.step_count} * sizeof(Step) +
               (alignment_floats + floats_) * sizeof(float);
    }

private:
    void add_layer() noexcept {
        const bool trains = plan_.trains && !is_frozen_ahead();
        Step step{.layout = layout_, .input = image_of(shape_)};
        const Layer& layer = take_layer(step);
        step.learns = trains && has_weights(layer.type);
        step.biased = layer.bias;
        if (is_convolution(layer.type) || is_pool(layer.type)) {
            step.window = layer.window;
            step.stride = layer.stride;
        }
        switch (layer.type) {
            case LayerType::dense: step.kind = Kind::dense; break;
            case LayerType::conv1d:
            case LayerType::conv2d: step.kind = Kind::convolution; break;
            case LayerType::lstm: step.kind = Kind::lstm; break;
            case LayerType::embedding:
                step.kind = Kind::embedding;
                step.input = {1, step.output.columns, layer.vocabulary};
                break;
            case LayerType::batch_norm:
                step.kind = Kind::batch_norm;
                step.biased = true;
                step.rate = layer.rate;
                step.epsilon = layer.epsilon;
                break;
            case LayerType::global_average_pool1d:
            case LayerType::global_average_pool2d:
                step.window = {static_cast<std::uint16_t>(step.input.rows),
                               static_cast<std::uint16_t>(step.input.columns)};
                [[fallthrough]];
            case LayerType::max_pool1d:
            case LayerType::max_pool2d:
            case LayerType::average_pool1d:
            case LayerType::average_pool2d:
                step.kind = is_max_pool(layer.type) ? Kind::max_pool : Kind::average_pool;
                step.padding = padding_before(step);
                return emit(step);
            case LayerType::dropout:
                step.kind = Kind::dropout;
                step.rate = layer.rate;
                step.stream = static_cast<std::uint8_t>(layers_.size() + 1 + plan_.layers_after);
                if (trains && layer.rate > 0) emit(step);
                return;
            case LayerType::activation:
                step.kind = Kind::activate;
                return emit_activated(step, layer.activation, is_at_end());
            case LayerType::flatten: return;  // Both layouts keep a sample's values in order.
        }
        add_weighted(step, layer.activation);
    }

    /// Takes into the step an activation layer and a pooling that follow it.
    void add_weighted(Step& step, Activation activation) noexcept {
        const bool slides = step.kind == Kind::convolution;
        const Image whole_input = slides ? padded(step) : step.input;
        const Extent padding = slides ? padding_before(step) : 0;
        const bool activates = step.kind <= Kind::convolution || step.kind == Kind::batch_norm;
        if (activates && activation == Activation::linear && !layers_.empty() &&
            layers_.front().type == LayerType::activation) {
            activation = take_layer(step).activation;
        }
        const bool is_last = is_at_end();
        if (slides && !layers_.empty() && can_fuse(layers_.front())) {
            step.pool = take_layer(step).window;
        }

        step.propagates = propagates_;
        if (activation == Activation::relu) step.activation = activation;  // Its zeros count.
        step.layout = faster_layout(plan_, step, layout_, is_last);
        change_layout(step.layout, step.input);
        if (whole_input.values() != step.input.values()) {
            add_helper(Kind::pad, step.input, whole_input, padding);
        }
        step.input = whole_input;
        place_weights(step);
        emit_activated(step, activation, is_last);
    }

    void emit_activated(Step& step, Activation activation, bool is_last) noexcept {
        const bool is_softmax = activation == Activation::softmax;
        const bool is_head = is_last && (is_softmax || activation == Activation::sigmoid);
        if (is_head) program_.head = activation;
        if (!is_head && !is_softmax) step.activation = activation;
        if (step.has_weights() || step.activation != Activation::linear) emit(step);
        if (is_softmax && !is_head) add_helper(Kind::softmax, step.output, step.output);
    }

    void change_layout(Layout wanted, const Image& image) noexcept {
        if (std::exchange(layout_, wanted) != wanted) add_helper(Kind::change_layout, image, image);
    }

    /// Adds a step that stands for no layer. Inlined, each would stay on a small stack throughout.
    [[gnu::noinline]] void add_helper(Kind kind, const Image& input, const Image& output,
                                      Extent padding = 0) noexcept {
        Step step{.kind = kind, .input = input, .output = output, .padding = padding};
        emit(step);
    }

    void place_weights(Step& step) noexcept {
        step.band = band_of(plan_, step);
        // Padding a short row would multiply the memory, and the optimiser's work.
        const std::uint32_t columns = step.weight_columns();
        const std::size_t rows = step.parameter_rows();
        const bool pads = has_working_copy(plan_) && layout_ == Layout::across_outputs &&
                          step.kind <= Kind::lstm &&
                          whole_vectors(columns) <= std::max<std::size_t>(2 * columns, 4096 / rows);
        step.weight_step = pads ? static_cast<std::uint32_t>(whole_vectors(columns)) : columns;
        step.skips_zeros = worth_skipping_zeros(plan_, step);
        if (step.is_flipped()) {
            step.weight_step = static_cast<std::uint32_t>(whole_vectors(step.taps()));
        }
        const std::size_t floats =
            step.is_flipped() ? step.learnt_floats() : rows * step.weight_step;
        step.parameters = parameters_;
        parameters_ +=
            static_cast<std::uint32_t>(has_working_copy(plan_) ? whole_vectors(floats) : floats);
        if (!step.learns) return;

        const bool has_winners = step.skips_zeros && step.pools();
        step.transposes = has_winners ? step.propagates : worth_transposing(plan_, step);
        const std::uint64_t copies = has_winners ? 2 : step.transposes ? 1 : 0;
        transposed_floats_ =
            std::max(transposed_floats_, copies * whole_vectors(step.weight_count()));
        // A convolution or an LSTM still needs its old weights after the first band.
        const TrainingSettings& settings = plan_.settings;
        step.learns_in_place = (step.kind == Kind::dense || step.kind == Kind::embedding) &&
                               state_arrays(settings) == 1 && settings.weight_decay == 0 &&
                               plan_.micro_batch == settings.batch_size;
        step.state = program_.state_count;
        if (step.learns_in_place) return;
        program_.state_count += static_cast<std::uint32_t>(whole_vectors(step.learnt_floats()));
    }

    /// Also makes room for the step's scratch.
    std::uint64_t memo_floats(const Step& step) noexcept {
        const std::uint32_t unit = batch_of(*plan_.kernels, layout_, 1, 1).unit;
        const std::uint64_t band = std::uint64_t{step.band} * unit;
        if (step.kind == Kind::batch_norm) return batch_norm_memo_floats(step, unit);
        if (step.kind == Kind::lstm) {
            if (!step.learns) return band * lstm_memo_floats(step);
            band_floats_ = std::max(band_floats_, band * lstm_scratch_floats(step));
            return floats_of(layout_, lstm_memo_floats(step));
        }
        band_floats_ = std::max(band_floats_, band_floats(step, unit));
        const bool has_winners = step.kind == Kind::max_pool || step.pools();
        return has_winners && propagates_ ? floats_of(layout_, step.output.values()) : 0;
    }

    void emit(Step& step) noexcept {
        step.layout = layout_;
        step.propagates = propagates_;
        propagates_ = propagates_ || step.learns;
        // Each dimension is bounded, but padding can multiply them past what an offset can hold.
        if (step.output.values() > UINT32_MAX / plan_.kernels->lanes) floats_ += UINT32_MAX;
        const std::uint64_t output_floats = floats_of(layout_, step.output.values());
        step.keeps_output = plan_.trains && std::ranges::none_of(layers_, [](const Layer& layer) {
                                return layer.frozen && has_weights(layer.type);
                            });
        step.kept = allocate(step.keeps_output ? output_floats : 0);
        const std::uint64_t memo = memo_floats(step);
        step.has_memo = memo > 0;
        allocate(memo);
        if (!step.keeps_output || propagates_) grow_alternating(program_.step_count, output_floats);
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
        program_.targets = allocate(plan_.layers_after == 0 ? head_floats : 0);
        program_.labels =
            allocate(plan_.micro_batch + (balances_classes(plan_) ? plan_.outputs : 0));
        program_.gradient =
            allocate(std::uint64_t{program_.state_count} * state_arrays(plan_.settings));
        program_.working_copy = allocate(has_working_copy(plan_) ? parameters_ : 0);
    }

    /// Moves past the next layer, whose output becomes the step's.
    [[gnu::noinline]] const Layer& take_layer(Step& step) noexcept {
        const Layer& layer = layers_.front();
        layers_ = layers_.subspan(1);
        shape_ = output_shape(layer, shape_);
        step.output = image_of(shape_);
        return layer;
    }

    [[nodiscard]] bool is_at_end() const noexcept {
        return layers_.empty() && plan_.layers_after == 0;
    }

    [[nodiscard]] bool is_frozen_ahead() const noexcept {
        return std::ranges::any_of(layers_, &Layer::frozen);
    }

    [[nodiscard]] std::uint64_t floats_of(Layout layout, std::uint64_t values) const noexcept {
        const Batch batch = batch_of(*plan_.kernels, layout, plan_.micro_batch, 1);
        return values * batch.floats();
    }

    [[nodiscard]] std::uint64_t whole_vectors(std::uint64_t floats) const noexcept {
        return engine::whole_vectors(*plan_.kernels, floats);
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
    std::span<const Layer> layers_;  ///< Those still to come.
    Shape shape_;
    Layout layout_ = Layout::across_outputs;
    bool propagates_;  ///< Something before the next step needs gradients.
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
