#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <fedling/report/page.hpp>

/// Where a model goes wrong, tallied a row at a time.
namespace fedling {

class Confusion {
public:
    struct ClassScore {
        std::uint64_t rows = 0;
        /// Each is absent if it would divide by zero.
        std::optional<double> precision;
        std::optional<double> recall;
        std::optional<double> f1;
    };

    explicit Confusion(std::vector<std::string> classes) : classes_(std::move(classes)) {}

    void add(std::uint32_t actual, std::uint32_t predicted) { ++counts_[{actual, predicted}]; }

    /// In the order of the classes.
    [[nodiscard]] std::vector<ClassScore> scores() const;
    /// The matrix or, for very many classes, the commonest mistakes; and each class's scores.
    void add_to(Page& page) const;

private:
    [[nodiscard]] Matrix matrix() const;
    [[nodiscard]] Sheet commonest_mistakes() const;

    std::vector<std::string> classes_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> counts_;
};

/// A residual is the actual value less the predicted one.
class Residuals {
public:
    /// `rows` is how many will be added.
    Residuals(const std::vector<std::string>& targets, std::uint32_t rows);

    /// A value for each target, in its own units.
    void add(std::span<const float> actual, std::span<const float> predicted);

    /// A plot for each of the first few targets, and the errors of all.
    void add_to(Page& page) const;

private:
    struct Target {
        std::string name;
        double sum = 0;
        double absolute_sum = 0;
        double square_sum = 0;
        double largest = 0;
        double actual_mean = 0;
        double actual_spread = 0;  // The sum of squared distances from that mean.
        Series plot;
    };

    std::vector<Target> targets_;
    std::uint32_t plot_every_;
    std::uint32_t rows_ = 0;
};

struct Mistakes {
    std::string rows;  ///< Such as "359 test rows".
    std::variant<Confusion, Residuals> tally;
};

}  // namespace fedling
