// Dense and convolutional layers as products. A dense layer is a convolution with one tap for each
// input, whose window positions are the samples.

#include <algorithm>
#include <array>

#include "nn/pass.hpp"
#include "nn/winners.hpp"

namespace fedling::engine {
namespace {

/// The outputs that one product makes: all of a dense layer's, or some rows of one image's.
struct Band {
    Grid positions;          ///< Of the windows, in the input.
    std::size_t in = 0;      ///< The offset of its input.
    std::size_t out = 0;     ///< The offset of its output, after any pooling.
    std::size_t floats = 0;  ///< Of that output.
};

constexpr auto ones = [] {
    std::array<float, most_lanes> values{};
    values.fill(1);
    return values;
}();

class WeightedStep {
public:
    WeightedStep(const Pass& pass, const Step& step) noexcept
        : pass_(pass),
          step_(step),
          kernels_(pass.kernels),
          input_(pass.batch(step.layout, step.input)),
          filters_(step.output.channels),
          pixel_floats_(filters_ * input_.unit),
          taps_{step.window.height, std::size_t{step.window.width} * step.input.channels,
                std::size_t{step.input.columns} * step.input.channels * input_.unit, input_.unit} {}

    void forward(const Forward& buffers) const noexcept {
        const float* const bias = step_.biased ? buffers.parameters + step_.bias_offset() : nullptr;
        for_each_band([&](const Band& band) {
            float* const out = buffers.out + band.out;
            multiply({.left = buffers.in + band.in,
                      .items = band.positions,
                      .depth = taps_,
                      .right = buffers.parameters,
                      .right_step = step_.weight_step,
                      .width = filters_,
                      .out = step_.pools() ? pass_.band : out,
                      .places = packed(band.positions, pixel_floats_),
                      .accumulate = false,
                      .bias = bias});
            if (step_.pools()) {
                float* const winners = buffers.memo == nullptr ? nullptr : buffers.memo + band.out;
                kernels_.max_pool(pooling(band), pass_.band, out, winners);
            }
            pass_.activate(step_, out, band.floats);
        });
    }

    void backward(const Backward& buffers) const noexcept {
        if (step_.propagates && !overwrites_in_gradient()) {
            std::fill_n(buffers.in_gradient, input_.floats(), 0.0F);
        }
        if (may_have_vectors && step_.skips_zeros) return backward_skipping_zeros(buffers);
        for_each_band([&](const Band& band) {
            float* gradient = unactivated_gradient(buffers, band);
            if (step_.pools()) {
                kernels_.max_unpool(pooling(band), gradient, buffers.memo + band.out, pass_.band);
                gradient = pass_.band;
            }
            // This order lets a step learn in place: the input's gradient needs the old weights.
            if (step_.propagates) {
                propagate(band.positions, gradient, buffers.parameters,
                          buffers.in_gradient + band.in);
            }
            if (!step_.learns) return;
            if (buffers.share.count > 1) return learn_share(buffers, band, gradient);
            learn(buffers.in + band.in, taps_, band.positions, gradient,
                  buffers.parameter_gradient);
            learn_biases(gradient, band.positions.size(), buffers);
        });
    }

private:
    [[gnu::always_inline]] float* unactivated_gradient(const Backward& buffers,
                                                       const Band& band) const noexcept {
        float* const gradient = buffers.out_gradient + band.out;
        pass_.activate_backward(step_, buffers.out + band.out, gradient, band.floats);
        return gradient;
    }

    /// A bias is the weight of an input that is always 1.
    [[gnu::always_inline]] void learn_biases(const float* gradient, std::size_t pixels,
                                             const Backward& buffers) const noexcept {
        if (!step_.biased) return;
        learn(ones.data(), {}, {.columns = pixels}, gradient,
              buffers.parameter_gradient + step_.bias_offset());
    }

    /// Takes some of the taps in each row of the window.
    [[gnu::noinline]] void learn_share(const Backward& buffers, const Band& band,
                                       const float* gradient) const noexcept {
        const auto [first, count] = buffers.share.of(taps_.columns);
        Grid taps = taps_;
        taps.columns = count;
        if (count > 0) {
            learn(buffers.in + band.in + first * taps.column_step, taps, band.positions, gradient,
                  buffers.parameter_gradient + first * step_.weight_step);
        }
        if (buffers.share.index == 0) learn_biases(gradient, band.positions.size(), buffers);
    }

    [[gnu::noinline]] void backward_skipping_zeros(const Backward& buffers) const noexcept {
        const std::size_t taps = taps_.size();
        const Range filters = step_.learns ? buffers.share.of(filters_) : Range{};
        float* const transposed = pass_.transposed + whole_vectors(kernels_, step_.weight_count());
        float* const own = buffers.parameter_gradient + filters.first;
        float* const own_transposed = transposed + filters.first * taps;
        kernels_.transpose(own, step_.weight_step, own_transposed, taps, taps, filters.count);
        for_each_band([&](const Band& band) {
            const PooledBand pooled{band.positions, unactivated_gradient(buffers, band),
                                    buffers.memo + band.out};
            if (step_.propagates) {
                propagate_to_winners(pass_, step_, pooled, buffers.in_gradient + band.in);
            }
            if (!step_.learns) return;
            learn_from_winners(pass_, step_, pooled, filters, buffers.in + band.in, transposed);
            if (buffers.share.index != 0) return;
            learn_biases(pooled.gradient, band.floats / filters_, buffers);
        });
        kernels_.transpose(own_transposed, taps, own, step_.weight_step, filters.count, taps);
    }

    /// A grid of the same shape as `grid` whose places follow each other.
    static Grid packed(const Grid& grid, std::size_t step) noexcept {
        return {grid.rows, grid.columns, grid.columns * step, step};
    }

    template <typename Body>
    void for_each_band(const Body& body) const noexcept {
        // To a dense layer the whole micro-batch is one image, with a column for each group.
        const bool dense = step_.kind == Step::Kind::dense;
        const std::size_t images = dense ? 1 : input_.groups;
        const std::size_t columns = dense ? input_.groups : step_.output.columns;
        const std::size_t pixel_step = std::size_t{step_.input.channels} * input_.unit;
        Band band{.positions = {0, columns * step_.pool.width, step_.stride.height * taps_.row_step,
                                step_.stride.width * pixel_step}};
        for (std::size_t image = 0; image < images; ++image) {
            band.in = image * input_.group_floats();
            for (std::uint32_t row = 0; row < step_.output.rows; row += step_.band) {
                const std::size_t rows =
                    std::min(std::uint32_t{step_.band}, step_.output.rows - row);
                band.positions.rows = rows * step_.pool.height;
                band.floats = rows * columns * pixel_floats_;
                body(band);
                band.in += band.positions.rows * band.positions.row_step;
                band.out += band.floats;
            }
        }
    }

    [[nodiscard]] Pooling pooling(const Band& band) const noexcept {
        const auto rows = static_cast<std::uint32_t>(band.positions.rows);
        return {.input_rows = rows,
                .input_columns = static_cast<std::uint32_t>(band.positions.columns),
                .rows = rows / step_.pool.height,
                .columns = step_.output.columns,
                .depth = pixel_floats_,
                .window = step_.pool,
                .stride = step_.pool,
                .padding = 0};
    }

    [[nodiscard]] bool overwrites_in_gradient() const noexcept {
        return step_.kind == Step::Kind::dense && step_.transposes;
    }

    /// Adds each position's gradient to its window of the input, a row of the window at a time.
    /// Inlined, its product would stay on a small stack all through `learn`.
    [[gnu::noinline]] void propagate(const Grid& positions, const float* gradient,
                                     const float* weights, float* in_gradient) const noexcept {
        // Threads would add to overlapping windows in no fixed order.
        const bool shareable = step_.kind == Step::Kind::dense;
        const std::size_t lanes = kernels_.lanes;
        for (std::size_t row = 0; row < taps_.rows; ++row) {
            Product product{.left = gradient,
                            .items = packed(positions, pixel_floats_),
                            .width = taps_.columns,
                            .out = in_gradient + row * taps_.row_step,
                            .places = positions,
                            .accumulate = !overwrites_in_gradient()};
            if (step_.transposes) {
                product.depth = {1, filters_, 0, input_.unit};
                product.right = pass_.transposed + row * taps_.columns;
                product.right_step = taps_.size();
                multiply(product, shareable);
            } else {
                product.depth = {1, filters_ / lanes, 0, lanes};
                product.right = weights + row * taps_.columns * step_.weight_step;
                product.right_step = lanes;
                multiply_lanes({product, step_.weight_step, filters_ % lanes}, shareable);
            }
        }
    }

    /// Adds to each tap's weights its input times the gradient, summed over the positions.
    [[gnu::noinline]] void learn(const float* in, const Grid& taps, const Grid& positions,
                                 const float* gradient, float* weight_gradient) const noexcept {
        const Grid places{taps.rows, taps.columns, taps_.columns * step_.weight_step,
                          step_.weight_step};
        const Product product{.left = in,
                              .items = taps,
                              .depth = positions,
                              .right = gradient,
                              .right_step = pixel_floats_,
                              .width = filters_,
                              .out = weight_gradient,
                              .places = places,
                              .accumulate = true,
                              .padded = step_.weight_step > filters_};
        if (step_.layout == Layout::across_samples) {
            multiply_lanes({product, input_.unit});
        } else {
            multiply(product);
        }
    }

    static std::size_t terms_of(const Product& product) noexcept {
        return product.items.size() * product.depth.size() * product.width;
    }

    void multiply(const Product& product, bool shareable = true) const noexcept {
        if (!shareable || pass_.executor == nullptr)
            return kernels_.multiply(step_.layout, product, {});
        pass_.share_out(terms_of(product) * input_.unit / kernels_.lanes,
                        [&](Share share) { kernels_.multiply(step_.layout, product, share); });
    }

    void multiply_lanes(const LaneProduct& product, bool shareable = true) const noexcept {
        if (!shareable || pass_.executor == nullptr) return kernels_.multiply_lanes(product, {});
        pass_.share_out(terms_of(product.product),
                        [&](Share share) { kernels_.multiply_lanes(product, share); });
    }

    const Pass& pass_;
    const Step& step_;
    const Kernels& kernels_;
    Batch input_;
    std::size_t filters_;
    std::size_t pixel_floats_;  ///< Of the output at one position.
    Grid taps_;                 ///< Of one window, in the input.
};

}  // namespace

std::uint64_t band_floats(const Step& step, std::uint32_t unit) noexcept {
    if (!step.pools()) return 0;
    const Image row{step.pool.height, step.output.columns * step.pool.width, step.output.channels};
    return std::max(std::uint64_t{step.band} * unit * row.values(),
                    step.skips_zeros ? winners_scratch_floats(step) : 0);
}

void forward_weighted(const Pass& pass, const Step& step, const Forward& buffers) noexcept {
    WeightedStep(pass, step).forward(buffers);
}

void backward_weighted(const Pass& pass, const Step& step, const Backward& buffers) noexcept {
    WeightedStep(pass, step).backward(buffers);
}

}  // namespace fedling::engine
