// Batch norm. The kernels see rows of pixels, in which a channel is one column, or a column for
// each lane; this file turns numbers for each channel into numbers for each column, and back.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "nn/pass.hpp"

namespace fedling::engine {
namespace {

// The memo holds these rows of columns, and then these rows of channels.
enum ColumnRow : std::uint8_t { centres, factors, offsets, gradient_factors, column_rows };
enum ChannelRow : std::uint8_t { means, variances, sums, products, channel_rows };

/// As in `ColumnScales`, for one channel.
struct Scale {
    float centre, factor, offset, gradient_factor;
};

class BatchNorm {
public:
    BatchNorm(const Pass& pass, const Step& step, float* memo) noexcept
        : pass_(pass),
          step_(step),
          batch_(pass.batch(step.layout, step.input)),
          channels_(step.input.channels),
          width_(channels_ * batch_.unit),
          per_value_(1 / (static_cast<float>(pass.samples) * static_cast<float>(pixels()))),
          memo_(memo) {}

    void forward(const Forward& buffers) const noexcept {
        const float* const gammas = buffers.parameters;
        const float* const betas = gammas + channels_;
        if (step_.learns) measure_batch(buffers.in);
        const float* const mean = step_.learns ? row(means) : betas + channels_;
        const float* const variance = mean + channels_;
        scale(buffers.in, nullptr, buffers.out, [&](std::size_t channel) {
            return Scale{mean[channel], gammas[channel] * per_deviation(variance[channel]),
                         betas[channel], 0};
        });
        pass_.activate(step_, buffers.out, batch_.floats());
    }

    void backward(const Backward& buffers) const noexcept {
        pass_.activate_backward(step_, buffers.out, buffers.out_gradient, batch_.floats());
        sum(buffers.in, buffers.out_gradient);
        if (step_.propagates) {
            scale(buffers.in, buffers.out_gradient, buffers.in_gradient, [&](std::size_t channel) {
                const float spread = per_deviation(row(variances)[channel]);
                const float gain = buffers.parameters[channel] * spread;
                return Scale{row(means)[channel],
                             -gain * spread * spread * row(products)[channel] * per_value_,
                             -gain * row(sums)[channel] * per_value_, gain};
            });
        }
        for (std::size_t channel = 0; channel < channels_; ++channel) {
            buffers.parameter_gradient[channel] +=
                row(products)[channel] * per_deviation(row(variances)[channel]);
            buffers.parameter_gradient[channels_ + channel] += row(sums)[channel];
        }
        float* const running = buffers.parameters + 2 * channels_;
        for (std::size_t at = 0; at < 2 * channels_; ++at) {
            running[at] = running[at] * step_.rate + row(means)[at] * (1 - step_.rate);
        }
    }

private:
    [[nodiscard]] std::size_t pixels() const noexcept {
        return std::size_t{step_.input.rows} * step_.input.columns;
    }
    [[nodiscard]] float* row(ColumnRow index) const noexcept { return memo_ + index * width_; }
    [[nodiscard]] float* row(ChannelRow index) const noexcept {
        return row(column_rows) + index * channels_;
    }
    [[nodiscard]] float per_deviation(float variance) const noexcept {
        return 1 / std::sqrt(std::max(variance, 0.0F) + step_.epsilon);
    }

    /// Sums of distances from the first value lose none of the variance's digits to a large mean.
    void measure_batch(const float* in) const noexcept {
        for (std::size_t channel = 0; channel < channels_; ++channel) {
            row(means)[channel] = in[channel * batch_.unit];
        }
        sum(in, nullptr);
        for (std::size_t channel = 0; channel < channels_; ++channel) {
            const float distance = row(sums)[channel] * per_value_;
            row(means)[channel] += distance;
            row(variances)[channel] =
                std::max(row(products)[channel] * per_value_ - distance * distance, 0.0F);
        }
    }

    /// Calls `body(columns, offset, lanes)` for the full groups, and then for a last one that has
    /// fewer `lanes` in use.
    template <typename Body>
    void for_each_part(const float* in, const float* gradient, const Body& body) const noexcept {
        const std::size_t full = batch_.samples / batch_.unit;
        const auto visit = [&](std::size_t first, std::size_t groups, std::size_t lanes) {
            const std::size_t offset = first * batch_.group_floats();
            body(Columns{in + offset, gradient == nullptr ? nullptr : gradient + offset,
                         groups * pixels(), width_, row(centres)},
                 offset, lanes);
        };
        if (full > 0) visit(0, full, batch_.unit);
        if (full < batch_.groups) visit(full, 1, batch_.samples % batch_.unit);
    }

    void spread(float value, ColumnRow index, std::size_t channel,
                std::size_t lanes) const noexcept {
        float* const columns = row(index) + channel * batch_.unit;
        for (std::size_t lane = 0; lane < batch_.unit; ++lane) {
            columns[lane] = lane < lanes ? value : 0;
        }
    }

    /// Fills `sums` and `products` as `sum_columns` does, about `means`.
    void sum(const float* in, const float* gradient) const noexcept {
        std::fill(row(sums), row(channel_rows), 0.0F);
        for (std::size_t channel = 0; channel < channels_; ++channel) {
            spread(row(means)[channel], centres, channel, batch_.unit);
        }
        float* const column_sums = row(factors);
        float* const column_products = row(offsets);
        for_each_part(in, gradient, [&](const Columns& columns, std::size_t, std::size_t lanes) {
            std::fill(column_sums, column_products + width_, 0.0F);
            pass_.kernels.sum_columns(columns, column_sums, column_products);
            for (std::size_t channel = 0; channel < channels_; ++channel) {
                const auto over_lanes = [&](const float* values) {
                    values += channel * batch_.unit;
                    return std::accumulate(values, values + lanes, 0.0F);
                };
                row(sums)[channel] += over_lanes(column_sums);
                row(products)[channel] += over_lanes(column_products);
            }
        });
    }

    /// Lanes that are not in use come out as zero.
    template <typename ScaleOf>
    void scale(const float* in, const float* gradient, float* out,
               const ScaleOf& scale_of) const noexcept {
        for_each_part(in, gradient, [&](const Columns& columns, std::size_t at, std::size_t lanes) {
            for (std::size_t channel = 0; channel < channels_; ++channel) {
                const Scale scale = scale_of(channel);
                spread(scale.centre, centres, channel, lanes);
                spread(scale.factor, factors, channel, lanes);
                spread(scale.offset, offsets, channel, lanes);
                spread(scale.gradient_factor, gradient_factors, channel, lanes);
            }
            pass_.kernels.scale_columns(
                columns, {row(factors), row(offsets), row(gradient_factors)}, out + at);
        });
    }

    const Pass& pass_;
    const Step& step_;
    Batch batch_;
    std::size_t channels_;
    std::size_t width_;
    float per_value_;  ///< One over the number of values that each channel has in the batch.
    float* memo_;
};

}  // namespace

std::uint64_t batch_norm_memo_floats(const Step& step, std::uint32_t unit) noexcept {
    return std::uint64_t{step.input.channels} * (column_rows * unit + channel_rows);
}

void forward_batch_norm(const Pass& pass, const Step& step, const Forward& buffers) noexcept {
    BatchNorm(pass, step, buffers.memo).forward(buffers);
}

void backward_batch_norm(const Pass& pass, const Step& step, const Backward& buffers) noexcept {
    BatchNorm(pass, step, buffers.memo).backward(buffers);
}

}  // namespace fedling::engine
