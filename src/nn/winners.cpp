#include "nn/winners.hpp"

namespace fedling::engine {
namespace {

/// Lists of the gradients that are not zero.
class WinnerLists {
public:
    WinnerLists(const Step& step, const PooledBand& band, float* scratch) noexcept
        : band_(band),
          filters_(step.output.channels),
          taps_(step.taps()),
          area_(std::size_t{step.pool.height} * step.pool.width),
          pixels_(band.positions.size() / area_),
          positions_(reinterpret_cast<TermList*>(scratch), pixels_ * area_) {
        place_positions(step.pool);
    }

    /// Its terms' offsets are those of windows in the input, and its places those of filters.
    [[nodiscard]] SparseProduct by_filter(Range filters) const noexcept {
        const std::span lists(positions_.data() + positions_.size(), filters.count);
        Term* const terms = reinterpret_cast<Term*>(lists.data() + lists.size());
        for (std::size_t index = 0; index < filters.count; ++index) {
            const std::size_t filter = filters.first + index;
            Term* const own = terms + index * pixels_;
            std::uint32_t count = 0;
            for (std::size_t pixel = 0, at = filter; pixel < pixels_; ++pixel, at += filters_) {
                count = append(own, count, {winner_of(pixel, at).place, band_.gradient[at]});
            }
            lists[index] = {static_cast<std::uint32_t>(filter * taps_),
                            static_cast<std::uint32_t>(own - terms), count};
        }
        return {.lists = lists, .terms = terms};
    }

    /// The other way round.
    [[nodiscard]] SparseProduct by_position() const noexcept {
        Term* const terms = reinterpret_cast<Term*>(positions_.data() + positions_.size());
        for (std::size_t filter = 0; filter < filters_; ++filter) {
            const auto offset = static_cast<std::uint32_t>(filter * taps_);
            for (std::size_t pixel = 0, at = filter; pixel < pixels_; ++pixel, at += filters_) {
                TermList& list = winner_of(pixel, at);
                list.count = append(terms + list.first, list.count, {offset, band_.gradient[at]});
            }
        }
        return {.lists = positions_, .terms = terms};
    }

private:
    /// The positions are in the order of their pooled pixels, and then of their winner's numbers.
    void place_positions(Extent pool) const noexcept {
        const Grid& grid = band_.positions;
        TermList* list = positions_.data();
        std::uint32_t first = 0;
        for (std::size_t top = 0; top < grid.rows; top += pool.height) {
            for (std::size_t left = 0; left < grid.columns; left += pool.width) {
                for (std::size_t row = top; row < top + pool.height; ++row) {
                    for (std::size_t column = left; column < left + pool.width; ++column) {
                        const std::size_t place = row * grid.row_step + column * grid.column_step;
                        *list++ = {static_cast<std::uint32_t>(place), first, 0};
                        first += static_cast<std::uint32_t>(filters_);
                    }
                }
            }
        }
    }

    [[nodiscard]] TermList& winner_of(std::size_t pixel, std::size_t at) const noexcept {
        return positions_[pixel * area_ + static_cast<std::uint32_t>(band_.winners[at])];
    }

    PooledBand band_;
    std::size_t filters_;
    std::size_t taps_;
    std::size_t area_;
    std::size_t pixels_;
    std::span<TermList> positions_;
};

/// A row of the window at a time. In the input its rows lie apart, and among the taps side by side.
void multiply_window(const Pass& pass, const Step& step, SparseProduct product,
                     bool reads_input) noexcept {
    product.width = std::size_t{step.window.width} * step.input.channels;
    const std::size_t row_step = std::size_t{step.input.columns} * step.input.channels;
    for (std::size_t row = 0; row < step.window.height; ++row) {
        pass.kernels.multiply_lists(product);
        product.right += reads_input ? row_step : product.width;
        product.out += reads_input ? product.width : row_step;
    }
}

}  // namespace

std::uint64_t winners_scratch_floats(const Step& step) noexcept {
    static_assert(sizeof(Term) == 2 * sizeof(float) && sizeof(TermList) == 3 * sizeof(float));
    const std::uint64_t filters = step.output.channels;
    const std::uint64_t pixels = std::uint64_t{step.band} * step.output.columns;
    const std::uint64_t positions = pixels * step.pool.height * step.pool.width;
    return 3 * (positions + filters) + 2 * filters * positions;
}

void learn_from_winners(const Pass& pass, const Step& step, const PooledBand& band, Range filters,
                        const float* in, float* transposed_gradient) noexcept {
    SparseProduct product = WinnerLists(step, band, pass.band).by_filter(filters);
    product.right = in;
    product.out = transposed_gradient;
    multiply_window(pass, step, product, true);
}

void propagate_to_winners(const Pass& pass, const Step& step, const PooledBand& band,
                          float* in_gradient) noexcept {
    SparseProduct product = WinnerLists(step, band, pass.band).by_position();
    product.right = pass.transposed;
    product.out = in_gradient;
    multiply_window(pass, step, product, false);
}

}  // namespace fedling::engine
