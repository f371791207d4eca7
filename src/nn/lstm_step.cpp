// An LSTM is a dense layer, applied at each time step to the input joined with the hidden state.
// A band of samples goes through all the time steps before the next, so that it stays in the cache.

#include <algorithm>

#include "nn/pass.hpp"

namespace fedling::engine {
namespace {

/// Time steps whose values are held. Without a backward pass, each overwrites the last.
std::size_t held_steps(const Step& step) noexcept {
    return step.learns ? step.input.columns : 1;
}

/// The same for the state, which also has a start.
std::size_t held_states(const Step& step) noexcept {
    return step.learns ? step.input.columns + 1 : 1;
}

class LstmBand {
public:
    LstmBand(const Pass& whole, const Step& step, std::size_t first_group, float* memo) noexcept
        : pass_(whole),
          step_(step),
          unit_(whole.batch(step.layout, step.input).unit),
          first_group_(first_group),
          groups_(std::min<std::size_t>(step.band,
                                        whole.batch(step.layout, step.input).groups - first_group)),
          input_floats_(step.input.channels * unit_),
          state_floats_(step.output.channels * unit_),
          joined_floats_(input_floats_ + state_floats_),
          joined_(memo + (step.learns ? first_group * unit_ * lstm_memo_floats(step) : 0)),
          cells_(joined_ + held_states(step) * groups_ * joined_floats_),
          squashed_(cells_ + held_states(step) * groups_ * state_floats_),
          gates_(squashed_ + held_steps(step) * groups_ * state_floats_) {
        pass_.samples = static_cast<std::uint32_t>(groups_ * unit_);
    }

    void forward(const Forward& buffers) const noexcept {
        const Step product = dense_step();
        std::fill_n(joined_, groups_ * joined_floats_, 0.0F);
        std::fill_n(cells_, groups_ * state_floats_, 0.0F);
        for (std::size_t time = 0; time < step_.input.columns; ++time) {
            float* const joined = joined_at(time);
            for (std::size_t group = 0; group < groups_; ++group) {
                std::copy_n(buffers.in + input_at(group, time), input_floats_,
                            joined + group * joined_floats_);
            }
            const LstmCells cells = cells_at(time, joined_at(time + 1));
            forward_weighted(pass_, product, {buffers.parameters, joined, cells.gates, nullptr});
            pass_.kernels.lstm_forward(cells);
            for (std::size_t group = 0; is_output(time) && group < groups_; ++group) {
                std::copy_n(cells.hidden + group * joined_floats_, state_floats_,
                            buffers.out + output_at(group, time));
            }
        }
    }

    void backward(const Backward& buffers) noexcept {
        float* const joined_gradient = pass_.band;
        float* const cell_gradient = joined_gradient + groups_ * joined_floats_;
        std::fill(joined_gradient, cell_gradient + groups_ * state_floats_, 0.0F);
        Step product = dense_step();
        product.propagates = true;
        for (std::size_t time = step_.input.columns; time-- > 0;) {
            const LstmCells cells = cells_at(time, joined_gradient);
            for (std::size_t group = 0; is_output(time) && group < groups_; ++group) {
                float* const hidden = cells.hidden + group * joined_floats_;
                const float* const given = buffers.out_gradient + output_at(group, time);
                for (std::size_t at = 0; at < state_floats_; ++at) hidden[at] += given[at];
            }
            pass_.kernels.lstm_backward(cells, cell_gradient);
            backward_weighted(pass_, product,
                              {.parameters = buffers.parameters,
                               .out_gradient = cells.gates,
                               .in_gradient = joined_gradient});
            for (std::size_t group = 0; step_.propagates && group < groups_; ++group) {
                std::copy_n(joined_gradient + group * joined_floats_, input_floats_,
                            buffers.in_gradient + input_at(group, time));
            }
        }
        // To the weights' gradient, the time steps are so many more samples.
        product.propagates = false;
        product.learns = true;
        pass_.samples *= step_.input.columns;
        backward_weighted(pass_, product,
                          {.parameter_gradient = buffers.parameter_gradient,
                           .in = joined_,
                           .out_gradient = gates_});
    }

private:
    [[nodiscard]] Step dense_step() const noexcept {
        return {.kind = Step::Kind::dense,
                .layout = step_.layout,
                .biased = step_.biased,
                .transposes = step_.transposes,
                .band = 1,
                .input = {.channels = static_cast<std::uint32_t>(step_.taps())},
                .output = {.channels = step_.weight_columns()},
                .weight_step = step_.weight_step};
    }

    /// The groups that are held before those of a time step.
    [[nodiscard]] std::size_t held_before(std::size_t time) const noexcept {
        return step_.learns ? time * groups_ : 0;
    }
    [[nodiscard]] float* joined_at(std::size_t time) const noexcept {
        return joined_ + held_before(time) * joined_floats_;
    }
    [[nodiscard]] LstmCells cells_at(std::size_t time, float* joined) const noexcept {
        const std::size_t first = held_before(time) * state_floats_;
        return {.groups = groups_,
                .width = state_floats_,
                .gates = gates_ + 4 * first,
                .old_cells = cells_ + first,
                .cells = cells_ + held_before(time + 1) * state_floats_,
                .squashed = squashed_ + first,
                .hidden = joined + input_floats_,
                .hidden_step = joined_floats_};
    }

    [[nodiscard]] std::size_t input_at(std::size_t group, std::size_t time) const noexcept {
        return ((first_group_ + group) * step_.input.columns + time) * input_floats_;
    }
    /// The output holds the last time steps: one, or all of them.
    [[nodiscard]] bool is_output(std::size_t time) const noexcept {
        return time + step_.output.columns >= step_.input.columns;
    }
    [[nodiscard]] std::size_t output_at(std::size_t group, std::size_t time) const noexcept {
        const std::size_t end = (first_group_ + group + 1) * step_.output.columns;
        return (end - (step_.input.columns - time)) * state_floats_;
    }

    Pass pass_;
    const Step& step_;
    std::size_t unit_;
    std::size_t first_group_;
    std::size_t groups_;
    // Of one group at one time step.
    std::size_t input_floats_;
    std::size_t state_floats_;
    std::size_t joined_floats_;
    // Each is [time][group][value].
    float* joined_;
    float* cells_;
    float* squashed_;
    float* gates_;
};

}  // namespace

std::uint64_t lstm_memo_floats(const Step& step) noexcept {
    const std::uint64_t units = step.output.channels;
    return held_states(step) * (step.taps() + units) + held_steps(step) * 5 * units;
}

std::uint64_t lstm_scratch_floats(const Step& step) noexcept {
    return step.taps() + step.output.channels;
}

void forward_lstm(const Pass& pass, const Step& step, const Forward& buffers) noexcept {
    const std::size_t groups = pass.batch(step.layout, step.input).groups;
    for (std::size_t first = 0; first < groups; first += step.band) {
        LstmBand(pass, step, first, buffers.memo).forward(buffers);
    }
}

void backward_lstm(const Pass& pass, const Step& step, const Backward& buffers) noexcept {
    const std::size_t groups = pass.batch(step.layout, step.input).groups;
    for (std::size_t first = 0; first < groups; first += step.band) {
        LstmBand(pass, step, first, buffers.memo).backward(buffers);
    }
}

}  // namespace fedling::engine
