#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include <fedling/kernels/targets.hpp>
#include <fedling/spec/layer.hpp>

/// What the engine asks of an instruction set. Sizes were checked when the model was planned, and
/// offsets count floats.
namespace fedling {

inline constexpr std::size_t most_lanes = 16;

/// What the lanes of a vector hold.
enum class Layout : std::uint8_t {
    /// Neighbouring outputs of one sample: `[sample][value]`. Suits wide layers and small batches.
    across_outputs,
    /// One value of several samples: `[group][value][lane]`. Fills the lanes of narrow layers too.
    /// Lanes past the last sample hold finite values and zero gradients.
    across_samples,
};

/// The activations of a micro-batch at one point of the network.
struct Batch {
    Layout layout;
    std::uint32_t samples;
    std::uint32_t values;  ///< For each sample.
    std::uint32_t unit;    ///< Samples in a group, and so floats for each of its values.
    std::uint32_t groups;

    [[nodiscard]] std::size_t group_floats() const noexcept { return std::size_t{values} * unit; }
    [[nodiscard]] std::size_t floats() const noexcept { return group_floats() * groups; }
};

/// The offsets `row * row_step + column * column_step`, in row-major order.
struct Grid {
    std::size_t rows = 1;
    std::size_t columns = 1;
    std::size_t row_step = 0;
    std::size_t column_step = 0;

    [[nodiscard]] std::size_t size() const noexcept { return rows * columns; }
};

/// A matrix product whose left operand is gathered from a grid, so that a convolution needs no
/// copy of its windows:
///
///     out[places[i]][j] = sum over d of left[items[i] + depth[d]] * right[d * right_step][j]
///
/// The forward pass and both gradients of dense and convolutional layers all take this form.
struct Product {
    const float* left;
    Grid items;
    Grid depth;
    const float* right;
    std::size_t right_step;
    std::size_t width;  ///< The number of j.
    float* out;
    Grid places;                  ///< The same rows and columns as `items`.
    bool accumulate;              ///< Adds to `out`, whose places may then overlap.
    bool padded = false;          ///< Each place has room for whole vectors.
    const float* bias = nullptr;  ///< One more term for each j.
};

/// A product whose operands both have lanes, which are summed too. It always accumulates.
struct LaneProduct {
    const Product& product;
    std::size_t right_column_step;  ///< From one j to the next.
    std::size_t tail = 0;           ///< Floats in a last, partial step past a depth of one row.
};

struct Term {
    std::uint32_t offset;
    float value;
};

/// Returns the new end. A zero is written too, but not counted: a branch on it would often be
/// mispredicted.
inline std::uint32_t append(Term* terms, std::uint32_t end, Term term) noexcept {
    const auto bits = std::bit_cast<std::uint32_t>(term.value);
    static_assert(std::endian::native == std::endian::little);
    const std::uint64_t both = std::uint64_t{bits} << 32 | term.offset;  // For a single store.
    std::memcpy(terms + end, &both, sizeof both);
    return end + (bits << 1 == 0 ? 0 : 1);
}

struct TermList {
    std::uint32_t place;
    std::uint32_t first;
    std::uint32_t count;
};

/// For each list, `out[place + j] += sum over its terms of value * right[offset + j]`.
struct SparseProduct {
    std::span<const TermList> lists;
    const Term* terms;
    const float* right;
    std::size_t width;
    float* out;
};

struct Range {
    std::size_t first;
    std::size_t count;
};

/// One thread's part of a product. Parts write different outputs, and sum in the same order.
struct Share {
    std::size_t index = 0;
    std::size_t count = 1;

    [[nodiscard]] Range of(std::size_t length) const noexcept {
        if (count == 1) return {0, length};  // A Cortex-M0 cannot divide.
        const std::size_t first = length * index / count;
        return {first, length * (index + 1) / count - first};
    }
};

/// A pooling of one image. In either layout a pixel is `depth` consecutive floats.
struct Pooling {
    std::uint32_t input_rows, input_columns;
    std::uint32_t rows, columns;
    std::size_t depth;
    Extent window, stride;
    Extent padding;  ///< Above and to the left.
};

/// Drops each value or not by a hash of its index, so the backward pass needs no stored mask.
struct Dropout {
    std::uint32_t key;
    std::uint32_t first_sample;
    float rate;
};

/// Rows of `width` floats, with a centre for each column.
struct Columns {
    const float* values;
    const float* gradient;  ///< As large as `values`, or null.
    std::size_t rows;
    std::size_t width;
    const float* centres;
};

/// `(value - centre) * factor + offset + gradient * gradient_factor`, by column.
struct ColumnScales {
    const float* factors;
    const float* offsets;
    const float* gradient_factors;
};

/// The rows of a table that `count` floats name. A float that names none is passed over.
struct Lookup {
    const float* indices;
    std::size_t count;
    std::uint32_t rows;
    std::size_t width;
};

/// One time step of an LSTM, for `groups` groups whose state is `width` floats each.
struct LstmCells {
    std::size_t groups;
    std::size_t width;
    /// Four times `width` for each group: first the gates' sums, then their values, and after the
    /// backward pass the gradients of the sums.
    float* gates;
    const float* old_cells;
    float* cells;
    float* squashed;  ///< The tanh of `cells`.
    float* hidden;    ///< Or, on the way back, its gradient.
    std::size_t hidden_step;
};

struct LossTerms {
    const float* logits;
    const float* outputs;
    const float* targets;
    float scale;      ///< Of the gradient.
    float* gradient;  ///< With respect to the logits; for squared error, to the outputs.
};

/// An optimiser's step over a run of parameters. It leaves `gradient` zeroed for the next batch.
struct Update {
    float* parameters;
    float* gradient;
    float* first_moment;  ///< Null for SGD without momentum.
    float* second_moment;
    std::size_t count;
    float keep;  ///< What weight decay leaves of a parameter.
    float beta1, beta2, epsilon, step_size;
};

struct Kernels {
    std::string_view name;
    std::uint32_t lanes;

    void (*multiply)(Layout, const Product&, Share) noexcept;
    void (*multiply_lanes)(const LaneProduct&, Share) noexcept;
    /// Skips the zeros of `left`. It accumulates, across outputs, with one row of items and of
    /// depth.
    void (*multiply_sparse)(const Product&, Share) noexcept;
    void (*multiply_lists)(const SparseProduct&) noexcept;
    /// `out[column][row] = in[row][column]`, with the given distances between rows.
    void (*transpose)(const float* in, std::size_t in_step, float* out, std::size_t out_step,
                      std::size_t rows, std::size_t columns) noexcept;

    /// `winners` may be null. It is as large as `out`, and says where each maximum lay.
    void (*max_pool)(const Pooling&, const float* in, float* out, float* winners) noexcept;
    void (*max_unpool)(const Pooling&, const float* out_gradient, const float* winners,
                       float* in_gradient) noexcept;
    void (*average_pool)(const Pooling&, const float* in, float* out) noexcept;
    void (*average_unpool)(const Pooling&, const float* out_gradient, float* in_gradient) noexcept;

    /// ReLU, sigmoid or tanh. `in` may be `out`.
    void (*activate)(Activation, const float* in, float* out, std::size_t count) noexcept;
    void (*activate_backward)(Activation, const float* out, float* gradient,
                              std::size_t count) noexcept;
    void (*softmax)(const Batch&, const float* in, float* out) noexcept;
    void (*softmax_backward)(const Batch&, const float* out, float* gradient) noexcept;
    void (*dropout)(const Batch&, const Dropout&, const float* in, float* out) noexcept;
    /// For one group across samples: in each lane, which of `count` values is the first largest.
    void (*find_largest)(const float* group, std::size_t count, std::uint32_t* indices) noexcept;

    /// Adds to `sums` each column's gradients, and to `products` those times the centred values.
    /// Without gradients, the centred values stand for them.
    void (*sum_columns)(const Columns&, float* sums, float* products) noexcept;
    void (*scale_columns)(const Columns&, const ColumnScales&, float* out) noexcept;
    void (*gather_rows)(const Lookup&, const float* table, float* out) noexcept;
    void (*add_to_rows)(const Lookup&, const float* in, float* table) noexcept;
    void (*lstm_forward)(const LstmCells&) noexcept;
    /// `cell_gradient` is that of `cells`, and becomes that of `old_cells`.
    void (*lstm_backward)(const LstmCells&, float* cell_gradient) noexcept;

    /// Each returns the sum of the samples' losses.
    float (*cross_entropy)(const Batch&, const LossTerms&) noexcept;
    float (*binary_cross_entropy)(const Batch&, const LossTerms&) noexcept;
    float (*squared_error)(const Batch&, const LossTerms&) noexcept;

    /// Its gradient is already multiplied by minus the learning rate. `beta1` is the momentum.
    void (*sgd)(const Update&) noexcept;
    void (*adam)(const Update&) noexcept;
    /// Adds to the gradient `factor` times each parameter's distance from its anchor.
    void (*add_distance)(const Update&, const float* anchors, float factor) noexcept;
    bool (*all_finite)(const float* values, std::size_t count) noexcept;
};

}  // namespace fedling
