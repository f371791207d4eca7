#include <fedling/data/partition.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <queue>
#include <set>
#include <utility>

#include <fmt/core.h>

#include <fedling/data/read.hpp>
#include <fedling/spec/class_order.hpp>
#include <fedling/spec/random.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

using Rows = std::vector<std::uint32_t>;

void shuffle(Rows& rows, Random& random) {
    for (auto size = static_cast<std::uint32_t>(rows.size()); size > 1; --size) {
        std::swap(rows[size - 1], rows[random.below(size)]);
    }
}

Rows shuffled(std::size_t count, Random& random) {
    Rows rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    shuffle(rows, random);
    return rows;
}

/// Adds to `to` the piece `index` of `count` near-equal pieces of `rows`.
void append_piece(Rows& to, const Rows& rows, std::uint64_t index, std::uint64_t count) {
    to.insert(to.end(), rows.data() + rows.size() * index / count,
              rows.data() + rows.size() * (index + 1) / count);
}

/// The rows of each name that has any, with the names in the order of classes.
std::vector<Rows> rows_by_name(const Dataset& data, const Categories& column) {
    std::vector<Rows> by_code(column.names.size());
    for (std::uint32_t row = 0; row < data.size(); ++row) {
        by_code[column.codes[data.table_row(row)]].push_back(row);
    }
    std::erase_if(by_code, [](const Rows& rows) { return rows.empty(); });
    std::ranges::sort(by_code, class_precedes, [&](const Rows& rows) {
        return std::string_view(column.names[column.codes[data.table_row(rows[0])]]);
    });
    return by_code;
}

std::vector<Rows> rows_by_origin(const Dataset& data) {
    std::vector<Rows> files(data.table().origins.size());
    for (std::uint32_t row = 0; row < data.size(); ++row) files[data.origin_of(row)].push_back(row);
    return files;
}

const Categories& group_named(const Dataset& data, const std::string& name, const char* key) {
    const auto& groups = data.table().groups;
    const auto found = std::ranges::find(groups, name, &Categories::column);
    if (found != groups.end()) return *found;
    const auto& columns = data.table().columns;
    throw InputError({data.file(), "", fmt::format("has no column {} for {}", in_quotes(name), key),
                      columns.empty() ? "give the column's number, from 1"
                                      : "check the name against the file's header"});
}

[[noreturn]] void too_few(const Dataset& data, std::string_view found, std::uint32_t workers) {
    throw InputError({data.file(), "",
                      fmt::format("cannot share {} among {}", found, counted(workers, "worker")),
                      "change federation.workers or federation.partition"});
}

const Categories& labels_of(const Dataset& data) {
    if (data.has_labels()) return data.table().labels;
    throw InputError({data.file(), "", "has no classes, which this federation.partition needs",
                      R"(use "iid", "files" or a column)"});
}

void deal_shards(const Dataset& data, std::uint32_t per_worker, Random& random,
                 std::vector<Rows>& parts) {
    const std::uint64_t count = std::uint64_t{per_worker} * parts.size();
    if (count == 0 || count > data.size()) {
        too_few(data, fmt::format("{} as {} shards", counted(data.size(), "row"), count),
                static_cast<std::uint32_t>(parts.size()));
    }
    Rows sorted;
    for (Rows& rows : rows_by_name(data, labels_of(data))) {
        shuffle(rows, random);
        sorted.insert(sorted.end(), rows.begin(), rows.end());
    }
    const Rows order = shuffled(count, random);
    for (std::size_t index = 0; index < count; ++index) {
        append_piece(parts[index / per_worker], sorted, order[index], count);
    }
}

/// The logarithm of a Gamma(alpha) variate, by Marsaglia and Tsang's method. The variate itself
/// underflows when alpha is small.
double log_gamma_variate(double alpha, Random& random) {
    const auto uniform = [&] { return static_cast<double>((random.next() >> 11) + 1) * 0x1p-53; };
    const double boost = std::log(uniform()) / alpha;  // Gamma(a) is Gamma(a + 1) * U^(1 / a).
    const double scale = alpha + 1 - 1.0 / 3;
    while (true) {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        const double normal = radius * std::cos(2 * std::numbers::pi * uniform());
        const double cube = std::pow(1 + normal / std::sqrt(9 * scale), 3);
        if (cube > 0 &&
            std::log(uniform()) < normal * normal / 2 + scale * (1 - cube + std::log(cube))) {
            return std::log(scale * cube) + boost;
        }
    }
}

/// Gives each worker that has no rows one from the worker that has most.
void leave_none_empty(std::vector<Rows>& parts) {
    std::priority_queue<std::pair<std::size_t, std::size_t>> largest;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        largest.emplace(parts[index].size(), index);
    }
    for (Rows& part : parts) {
        if (!part.empty()) continue;
        const auto [size, index] = largest.top();
        largest.pop();
        largest.emplace(size - 1, index);
        part.push_back(parts[index].back());
        parts[index].pop_back();
    }
}

void deal_dirichlet(const Dataset& data, double alpha, Random& random, std::vector<Rows>& parts) {
    if (!(alpha > 0) || alpha > largest_alpha) {
        throw InputError({"", "federation.partition.alpha", "is out of range", "try 0.5"});
    }
    std::vector<double> shares(parts.size());
    for (Rows& rows : rows_by_name(data, labels_of(data))) {
        shuffle(rows, random);
        for (double& share : shares) share = log_gamma_variate(alpha, random);
        const double largest = std::ranges::max(shares);
        double total = 0;
        for (double& share : shares) share = total += std::exp(share - largest);
        const std::uint32_t* first = rows.data();
        for (std::size_t worker = 0; worker < parts.size(); ++worker) {
            const auto* const last = rows.data() + std::lround(shares[worker] / total *
                                                               static_cast<double>(rows.size()));
            parts[worker].insert(parts[worker].end(), std::exchange(first, last), last);
        }
    }
    leave_none_empty(parts);
}

void deal_column(const Dataset& data, const std::string& name, std::vector<Rows>& parts) {
    const auto values = rows_by_name(data, group_named(data, name, "federation.partition"));
    if (values.size() < parts.size()) {
        too_few(data, fmt::format("the {} of {}", counted(values.size(), "value"), in_quotes(name)),
                static_cast<std::uint32_t>(parts.size()));
    }
    for (std::size_t index = 0; index < values.size(); ++index) {
        append_piece(parts[index % parts.size()], values[index], 0, 1);
    }
}

}  // namespace

std::vector<Dataset> partition(const Dataset& data, const Partition& how, std::uint32_t workers,
                               std::uint64_t seed) {
    if (workers == 0 || workers > data.size()) too_few(data, counted(data.size(), "row"), workers);
    Random random(derive_seed(seed, "partition"));
    std::vector<Rows> parts(workers);
    switch (how.type) {
        case PartitionType::iid: {
            const Rows rows = shuffled(data.size(), random);
            for (std::uint32_t index = 0; index < workers; ++index) {
                append_piece(parts[index], rows, index, workers);
            }
            break;
        }
        case PartitionType::shards: deal_shards(data, how.per_worker, random, parts); break;
        case PartitionType::dirichlet: deal_dirichlet(data, how.alpha, random, parts); break;
        case PartitionType::column: deal_column(data, how.name, parts); break;
        case PartitionType::files:
            parts = rows_by_origin(data);
            std::erase(parts, Rows{});
            if (parts.size() != workers) too_few(data, counted(parts.size(), "file"), workers);
            break;
    }
    std::vector<Dataset> result;
    result.reserve(workers);
    for (Rows& rows : parts) {
        std::ranges::sort(rows);
        result.push_back(data.subset(std::move(rows)));
    }
    return result;
}

std::vector<std::string> notes_of(const Split& data) {
    std::vector<std::string> notes = data.train.notes();
    for (const Dataset* part : {&data.test, &data.validation}) {
        for (const std::string& note : part->notes()) {
            if (std::ranges::count(notes, note) == 0) notes.push_back(note);
        }
    }
    return notes;
}

Split with_words(const Split& data, const std::optional<TextRules>& rules) {
    return {data.train.with_words(rules), data.test.with_words(rules),
            data.validation.with_words(rules)};
}

Split split_last(const Dataset& data, double fraction) {
    if (std::isnan(fraction) || fraction < 0 || fraction >= 1) {
        throw InputError({"", "data.test.last_fraction", "must be from 0 to below 1", "try 0.2"});
    }
    Rows train;
    Rows test;
    for (const Rows& rows : rows_by_origin(data)) {
        const auto cut = rows.end() - std::lround(fraction * static_cast<double>(rows.size()));
        train.insert(train.end(), rows.begin(), cut);
        test.insert(test.end(), cut, rows.end());
    }
    return {data.subset(std::move(train)), data.subset(std::move(test))};
}

Split split_random(const Dataset& data, double fraction, std::uint64_t seed) {
    if (std::isnan(fraction) || fraction < 0 || fraction >= 1) {
        throw InputError({"", "federation.held_out", "must be from 0 to below 1", "try 0.2"});
    }
    if (fraction == 0 || data.empty()) return {data, {}};
    Random random(derive_seed(seed, "held out"));
    Rows train = shuffled(data.size(), random);
    const long count = std::min<long>(std::lround(fraction * data.size()), data.size() - 1);
    Rows test(train.end() - count, train.end());
    train.resize(train.size() - test.size());
    std::ranges::sort(train);
    return {data.subset(std::move(train)), data.subset(std::move(test))};
}

Split split_stratified(const Dataset& data, double fraction) {
    if (std::isnan(fraction) || fraction < 0 || fraction >= 1) {
        throw InputError({"", "random_fraction", "must be from 0 to below 1", "try 0.2"});
    }
    std::vector<bool> is_test(data.size());
    for (const Rows& file : rows_by_origin(data)) {
        // Each file starts afresh, so that a worker with only that file makes the same choice.
        Random random(derive_seed(0, "stratified"));
        std::vector<Rows> classes = data.has_labels()
                                        ? rows_by_name(data.subset(file), data.table().labels)
                                        : std::vector<Rows>{shuffled(file.size(), random)};
        double owed = 0;
        for (Rows& rows : classes) {
            shuffle(rows, random);
            owed += fraction * static_cast<double>(rows.size());
            const long count = std::min(std::lround(owed), static_cast<long>(rows.size()) - 1);
            for (long index = 0; index < count; ++index, --owed) is_test[file[rows[index]]] = true;
        }
    }
    Rows train;
    Rows test;
    for (std::uint32_t row = 0; row < data.size(); ++row)
        (is_test[row] ? test : train).push_back(row);
    return {data.subset(std::move(train)), data.subset(std::move(test))};
}

Split split_by_column(const Dataset& data, const std::string& column,
                      const std::vector<std::string>& values, const char* key) {
    const Categories& group = group_named(data, column, key);
    std::set<std::string> wanted;
    for (const std::string& value : values) wanted.insert(canonical_label(value));
    Rows train;
    Rows test;
    for (std::uint32_t row = 0; row < data.size(); ++row) {
        const std::string& value = group.names[group.codes[data.table_row(row)]];
        (wanted.contains(value) ? test : train).push_back(row);
    }
    return {data.subset(std::move(train)), data.subset(std::move(test))};
}

}  // namespace fedling
