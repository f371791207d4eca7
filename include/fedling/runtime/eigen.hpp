#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <Eigen/Core>

#include <fedling/data/arrays.hpp>
#include <fedling/runtime/model.hpp>

/// Eigen matrices in and out. Each has a sample to a row, in either storage order.
namespace fedling {

using RowMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

namespace detail {

template <typename Scalar, typename Derived>
std::vector<Scalar> row_major(const Eigen::DenseBase<Derived>& matrix) {
    using Target = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    std::vector<Scalar> values(matrix.size());
    Eigen::Map<Target>(values.data(), matrix.rows(), matrix.cols()) =
        matrix.derived().template cast<Scalar>();
    return values;
}

}  // namespace detail

/// Rows to predict for.
template <typename Features>
Dataset make_dataset(const Eigen::DenseBase<Features>& features) {
    return make_dataset(features.rows(), detail::row_major<float>(features));
}

/// Rows with named classes.
template <typename Features>
Dataset make_dataset(const Eigen::DenseBase<Features>& features,
                     const std::vector<std::string>& labels) {
    return make_dataset(features.rows(), detail::row_major<float>(features), labels);
}

/// Rows with labels, if `targets` holds integers, or else with numbers to learn.
template <typename Features, typename Targets>
Dataset make_dataset(const Eigen::DenseBase<Features>& features,
                     const Eigen::DenseBase<Targets>& targets) {
    using Scalar =
        std::conditional_t<std::is_integral_v<typename Targets::Scalar>, std::int64_t, float>;
    return make_dataset(features.rows(), detail::row_major<float>(features),
                        detail::row_major<Scalar>(targets));
}

/// The model's outputs for raw features.
template <typename Features>
RowMatrix predict(const Model& model, const Eigen::DenseBase<Features>& features) {
    const Predictions outputs = model.predict(make_dataset(features));
    return Eigen::Map<const RowMatrix>(outputs.values.data(), outputs.rows, outputs.columns);
}

}  // namespace fedling
