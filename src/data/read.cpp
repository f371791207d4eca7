#include <fedling/data/read.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/files.hpp>
#include <fedling/support/model_fault.hpp>

#include "data/image_file.hpp"
#include "data/readers.hpp"
#include "support/zip.hpp"

namespace fedling {
namespace {

void attach_targets(Table& table, Table targets) {
    const std::string& file = targets.origins[0].file;
    if (targets.rows != table.rows) {
        throw InputError({file, "",
                          fmt::format("has {}, but {} has {}", counted(targets.rows, "row"),
                                      table.origins[0].file, table.rows),
                          "use the labels that belong to these rows"});
    }
    table.origins[0].labels_file = file;
    table.labels = std::move(targets.labels);
    table.target_count = targets.target_count;
    table.targets = std::move(targets.targets);
    table.target_columns = std::move(targets.target_columns);
}

/// Reads an array of targets, which may have been saved as a row.
Table read_target_array(Array array, const ReadRules& rules, std::uint32_t rows) {
    if (array.shape[0] == 1 && array.size() == rows) array.shape = {rows};
    const auto long_axes =
        std::ranges::count_if(array.shape, [](auto length) { return length > 1; });
    if (rules.task == Task::classification && long_axes > 2) {
        throw InputError(
            {array.name, "",
             fmt::format("holds {} values, which cannot be labels", describe(array.shape)),
             "check that the data and the labels are not swapped"});
    }
    return read_array(array, rules, Content::targets);
}

/// The rules for a file of targets alone, to which the numbers of columns do not apply.
ReadRules rules_for_targets(const ReadRules& rules) {
    ReadRules result{.task = rules.task, .missing = rules.missing, .purpose = rules.purpose};
    result.csv = {.decimal = rules.csv.decimal, .encoding = rules.csv.encoding};
    std::ranges::copy_if(rules.target, std::back_inserter(result.target), [](const auto& name) {
        return name.find_first_not_of("0123456789") != std::string::npos;
    });
    return result;
}

Table read_targets(FileContents file, ReadRules rules, std::uint32_t rows) {
    if (auto arrays = unpack(file, rules.purpose)) {
        return read_target_array(std::move(arrays->targets ? *arrays->targets : arrays->features),
                                 rules, rows);
    }
    Table table = read_csv(file, rules, Content::targets);
    // A header above text labels looks like one of them, but for being one too many and unique.
    if (table.rows != rows + 1 || !table.target_columns.empty() ||
        std::ranges::count(table.labels.codes, 0U) != 1) {
        return table;
    }
    rules.csv.header = true;
    return read_csv(std::move(file), rules, Content::targets);
}

Table read_table(FileContents file, const ReadRules& rules, Content content) {
    // Sensor logs are called .raw too, so that name means a frame only to a model of images.
    const bool wants_images = rules.image || rules.input.rank == 3;
    if (is_image(file) || (wants_images && is_named_as_frame(file.name))) {
        return read_one_image(file, rules);
    }
    auto arrays = unpack(file, rules.purpose);
    const bool lacks_targets = content == Content::features || rules.purpose == Purpose::predicting;
    if (!arrays && rules.text && lacks_targets && !is_named_as_table(file.name)) {
        Table table = read_lines(std::move(file), rules.csv.encoding);
        table.notes = {table.origins[0].file +
                       ": each line is a sentence, since its name does not end in .csv or .tsv"};
        return table;
    }
    if (!arrays) return read_csv(std::move(file), rules, content);
    if (rules.text || !rules.categories.empty()) {
        throw InputError({file.name, "", "holds arrays, but data.text and data.categories read CSV",
                          "save the data as CSV"});
    }
    if (!arrays->targets || content == Content::features) {
        return read_array(arrays->features, rules, content);
    }
    Table table = read_array(arrays->features, rules, Content::features);
    attach_targets(table, read_target_array(*std::move(arrays->targets), rules_for_targets(rules),
                                            table.rows));
    return table;
}

std::vector<bool> complete_rows(const Table& table, Missing missing) {
    std::vector<bool> complete(table.rows, true);
    const auto exclude_gaps = [&](const std::vector<float>& values) {
        for (std::size_t index = 0; index < values.size(); ++index) {
            if (std::isnan(values[index])) complete[index / (values.size() / table.rows)] = false;
        }
    };
    exclude_gaps(table.targets);
    const auto* const features = std::get_if<std::vector<float>>(&table.features);
    if (features != nullptr && missing == Missing::drop) exclude_gaps(*features);
    for (std::size_t row = 0; row < table.labels.codes.size(); ++row) {
        if (table.labels.codes[row] == missing_code) complete[row] = false;
    }
    for (std::size_t row = 0; missing == Missing::drop && row < table.rows; ++row) {
        if (!table.sentences.empty() && table.sentences[row].empty()) complete[row] = false;
        for (const Categories& column : table.categories) {
            if (column.names[column.codes[row]].empty()) complete[row] = false;
        }
    }
    return complete;
}

void drop_incomplete_rows(Table& table, Missing missing) {
    const std::vector<bool> keep = complete_rows(table, missing);
    const auto kept = static_cast<std::uint32_t>(std::count(keep.begin(), keep.end(), true));
    if (kept == table.rows) return;
    if (table.lines.empty()) {
        table.lines.resize(table.rows);
        std::iota(table.lines.begin(), table.lines.end(), 1);
    }
    const Table::Origin& origin = table.origins[0];
    table.notes.push_back(
        fmt::format("{}: dropped {} with missing values, the first at {} {}", origin.file,
                    counted(table.rows - kept, "row"), origin.is_text ? "line" : "row",
                    table.lines[std::find(keep.begin(), keep.end(), false) - keep.begin()]));

    const auto compact = [&](auto& values) {
        const std::size_t width = values.size() / table.rows;
        std::size_t size = 0;
        for (std::size_t index = 0; index < values.size(); ++index) {
            if (keep[index / width]) values[size++] = values[index];
        }
        values.resize(size);
    };
    std::visit(compact, table.features);
    compact(table.targets);
    compact(table.labels.codes);
    compact(table.lines);
    for (Categories& group : table.groups) compact(group.codes);
    for (Categories& column : table.categories) compact(column.codes);
    compact(table.sentences);
    table.rows = kept;
}

/// Turns one-hot targets into labels: the columns' names, or their numbers from 0.
void decode_one_hot(Table& table) {
    Categories& labels = table.labels;
    labels.names = table.target_columns;
    while (labels.names.size() < table.target_count) {
        labels.names.push_back(std::to_string(labels.names.size()));
    }
    for (std::uint32_t row = 0; row < table.rows; ++row) {
        const auto values = std::span(table.targets)
                                .subspan(std::size_t{row} * table.target_count, table.target_count);
        const auto hot = std::ranges::find(values, 1.0F);
        if (hot == values.end() || std::ranges::count(values, 0.0F) + 1 != std::ssize(values)) {
            labels = {};
            throw Dataset(std::move(table))
                .error_at(row, "has several targets, but not a single 1 among 0s",
                          "give each row one class; for several at once, use sigmoid outputs with "
                          "the loss binary_cross_entropy");
        }
        labels.codes.push_back(static_cast<std::uint32_t>(hot - values.begin()));
    }
    table.targets = {};
    table.target_count = 0;
}

FileContents contents_of(const std::filesystem::path& path) {
    return {path.string(), read_file(path, largest_file_bytes)};
}

}  // namespace

std::optional<ArchivedArrays> unpack(FileContents& file, Purpose purpose) {
    file.bytes = gunzip(std::move(file.bytes), file.name, largest_file_bytes);
    if (file.bytes.size() > 2 && file.bytes[0] == '\x80' && file.bytes[1] >= 2 &&
        file.bytes[1] <= 5) {
        throw InputError({file.name, "", "is a Python pickle, which is never loaded",
                          "save the data with numpy.savez, or as CSV"});
    }
    if (is_zip(file.bytes)) return parse_npz(file, purpose);
    if (is_npy(file.bytes)) return ArchivedArrays{parse_npy(std::move(file))};
    if (is_idx(file.bytes)) return ArchivedArrays{parse_idx(std::move(file))};
    return std::nullopt;
}

Dataset parse_dataset(FileContents file, std::optional<FileContents> labels,
                      const ReadRules& rules) {
    const std::string name = file.name;
    Table table = read_table(std::move(file), rules, labels ? Content::features : Content::both);
    if (labels) {
        attach_targets(table,
                       read_targets(*std::move(labels), rules_for_targets(rules), table.rows));
    }
    if (allows_missing(rules)) drop_incomplete_rows(table, rules.missing);
    if (table.rows == 0) {
        throw InputError({name, "", "has no complete row of data", "check the file"});
    }
    if (rules.task == Task::classification && table.target_count > 1) decode_one_hot(table);
    return Dataset(std::move(table)).with_words(rules.text);
}

Dataset read_dataset(const DataFile& source, const ReadRules& rules) {
    if (std::error_code ignored; std::filesystem::is_directory(source.file, ignored)) {
        if (source.labels.empty()) return Dataset(read_image_folder(source.file, rules));
        throw InputError({source.labels.string(), "", "cannot label a folder of images",
                          "leave it out, and put each image in a folder named after its class"});
    }
    FileContents file = contents_of(source.file);
    if (source.labels.empty()) return parse_dataset(std::move(file), std::nullopt, rules);
    return parse_dataset(std::move(file), contents_of(source.labels), rules);
}

}  // namespace fedling
