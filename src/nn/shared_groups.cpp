#include "nn/shared_groups.hpp"

namespace fedling::engine {
namespace {

class SharedGroups {
public:
    SharedGroups(const Pass& pass, const Step& step) noexcept
        : pass_(pass),
          step_(step),
          input_(pass.batch(step.layout, step.input)),
          output_(pass.batch(step.layout, step.output)) {}

    [[nodiscard]] bool pays() const noexcept {
        using enum Step::Kind;
        const Step::Kind kind = step_.kind;
        return (kind == convolution || kind == max_pool || kind == average_pool || kind == pad) &&
               input_.groups > 1 && pass_.threads_for(cycles()) > 1;
    }

    /// Calls `body(pass, share)` on each thread, with a pass that keeps to that thread.
    template <typename Body>
    void on_each_thread(const Body& body) const noexcept {
        const auto floats = static_cast<std::size_t>(band_floats(step_, input_.unit));
        pass_.share_out(cycles(), [&](Share share) {
            Pass own = pass_;
            own.executor = nullptr;
            own.band = pass_.executor->scratch(floats);
            body(own, share);
        });
    }

    /// Calls `body(pass, in, out)` for each thread's samples, with their offsets.
    template <typename Body>
    void for_each_part(const Body& body) const noexcept {
        on_each_thread([&](Pass& own, Share share) {
            const auto [first, count] = share.of(input_.groups);
            if (count == 0) return;
            own.samples = static_cast<std::uint32_t>(
                std::min(count * input_.unit, pass_.samples - first * input_.unit));
            body(own, first * input_.group_floats(), first * output_.group_floats());
        });
    }

private:
    [[nodiscard]] std::size_t cycles() const noexcept {
        const std::size_t terms = step_.kind == Step::Kind::convolution
                                      ? step_.taps() * step_.pool.height * step_.pool.width
                                      : 0;
        // Even a copy is worth sharing, since its samples are in the other threads' caches.
        return output_.floats() * terms / pass_.kernels.lanes + input_.floats() + output_.floats();
    }

    const Pass& pass_;
    const Step& step_;
    Batch input_;
    Batch output_;
};

float* past(float* buffer, std::size_t offset) noexcept {
    return buffer == nullptr ? nullptr : buffer + offset;
}

}  // namespace

bool forward_shared(const Pass& pass, const Step& step, const Forward& buffers) noexcept {
    const SharedGroups groups(pass, step);
    if (!groups.pays()) return false;
    groups.for_each_part([&](const Pass& own, std::size_t in, std::size_t out) {
        passes_of(step).forward(
            own, step,
            {buffers.parameters, buffers.in + in, buffers.out + out, past(buffers.memo, out)});
    });
    return true;
}

bool backward_shared(const Pass& pass, const Step& step, const Backward& buffers) noexcept {
    const SharedGroups groups(pass, step);
    if (!groups.pays()) return false;
    Step half = step;
    half.activation = Activation::linear;
    half.learns = false;
    groups.for_each_part([&](const Pass& own, std::size_t in, std::size_t out) {
        Backward part = buffers;
        part.out_gradient += out;
        own.activate_backward(step, buffers.out + out, part.out_gradient,
                              own.batch(step.layout, step.output).floats());
        if (!step.propagates) return;
        part.memo = past(buffers.memo, out);
        part.in_gradient += in;
        passes_of(step).backward(own, half, part);
    });
    if (!step.learns) return true;

    half.learns = true;
    half.propagates = false;
    groups.on_each_thread([&](const Pass& own, Share share) {
        Backward part = buffers;
        part.share = share;
        backward_weighted(own, half, part);
    });
    return true;
}

}  // namespace fedling::engine
