#include "nn/winners.hpp"

namespace fedling::engine {
namespace {

/// The gradients that are not zero, listed for each filter and for each window position.
class WinnerLists {
public:
    WinnerLists(const Step& step, const PooledBand& band, float* scratch) noexcept
        : filters_(step.output.channels),
          area_(std::size_t{step.pool.height} * step.pool.width),
          pixels_(band.positions.size() / area_),
          by_filter_(reinterpret_cast<TermList*>(scratch), filters_),
          by_position_(by_filter_.data() + filters_, pixels_ * area_),
          filter_terms_(reinterpret_cast<Term*>(by_position_.data() + by_position_.size())),
          position_terms_(filter_terms_ + filters_ * pixels_) {
        place_lists(step, band.positions);
        for (std::size_t pixel = 0; pixel < pixels_; ++pixel) {
            add_pixel(pixel, band.gradient + pixel * filters_, band.winners + pixel * filters_);
        }
    }

    /// Its terms' offsets are those of windows in the input, and its places those of filters.
    [[nodiscard]] SparseProduct by_filter() const noexcept {
        return {.lists = by_filter_, .terms = filter_terms_, .capacity = pixels_};
    }
    /// The other way round.
    [[nodiscard]] SparseProduct by_position() const noexcept {
        return {.lists = by_position_, .terms = position_terms_, .capacity = filters_};
    }

private:
    /// The positions are in the order of their pooled pixels, and then of their winner's numbers.
    void place_lists(const Step& step, const Grid& positions) const noexcept {
        for (std::size_t filter = 0; filter < filters_; ++filter) {
            by_filter_[filter] = {static_cast<std::uint32_t>(filter * step.taps()), 0};
        }
        TermList* list = by_position_.data();
        for (std::size_t top = 0; top < positions.rows; top += step.pool.height) {
            for (std::size_t left = 0; left < positions.columns; left += step.pool.width) {
                for (std::size_t row = top; row < top + step.pool.height; ++row) {
                    for (std::size_t column = left; column < left + step.pool.width; ++column) {
                        const std::size_t place =
                            row * positions.row_step + column * positions.column_step;
                        *list++ = {static_cast<std::uint32_t>(place), 0};
                    }
                }
            }
        }
    }

    /// A zero is written too, but not counted: a branch on it would often be mispredicted.
    void add_pixel(std::size_t pixel, const float* gradients, const float* winners) const noexcept {
        const std::size_t filters = filters_;
        const std::size_t pixels = pixels_;
        const std::size_t first_position = pixel * area_;
        for (std::size_t filter = 0; filter < filters; ++filter) {
            const float gradient = gradients[filter];
            const std::size_t position =
                first_position + static_cast<std::uint32_t>(winners[filter]);
            const TermList of_filter = by_filter_[filter];
            const TermList of_position = by_position_[position];
            filter_terms_[filter * pixels + of_filter.count] = {of_position.place, gradient};
            position_terms_[position * filters + of_position.count] = {of_filter.place, gradient};
            const std::uint32_t counts = gradient != 0 ? 1 : 0;
            by_filter_[filter].count = of_filter.count + counts;
            by_position_[position].count = of_position.count + counts;
        }
    }

    std::size_t filters_;
    std::size_t area_;
    std::size_t pixels_;
    std::span<TermList> by_filter_;
    std::span<TermList> by_position_;
    Term* filter_terms_;
    Term* position_terms_;
};

}  // namespace

std::uint64_t winners_scratch_floats(const Step& step) noexcept {
    static_assert(sizeof(Term) == 2 * sizeof(float) && sizeof(TermList) == sizeof(Term));
    const std::uint64_t filters = step.output.channels;
    const std::uint64_t pixels = std::uint64_t{step.band} * step.output.columns;
    const std::uint64_t positions = pixels * step.pool.height * step.pool.width;
    return 2 * (filters * (1 + pixels) + positions * (1 + filters));
}

void backward_through_winners(const Pass& pass, const Step& step, const PooledBand& band,
                              float* transposed_gradient) noexcept {
    const WinnerLists lists(step, band, pass.band);
    const std::size_t width = std::size_t{step.window.width} * step.input.channels;
    const std::size_t row_step = std::size_t{step.input.columns} * step.input.channels;
    const auto multiply = [&](SparseProduct product, const float* right, float* out) {
        product.right = right;
        product.width = width;
        product.out = out;
        pass.kernels.multiply_sparse(product);
    };
    for (std::size_t row = 0; row < step.window.height; ++row) {
        multiply(lists.by_filter(), band.in + row * row_step, transposed_gradient + row * width);
    }
    for (std::size_t row = 0; step.propagates && row < step.window.height; ++row) {
        multiply(lists.by_position(), pass.transposed + row * width,
                 band.in_gradient + row * row_step);
    }
}

}  // namespace fedling::engine
