// Reads the input as a data file, in any format, and takes what it gives as far as a model's input.

#include <cmath>
#include <cstddef>
#include <cstdint>

#include <fedling/data/outline.hpp>
#include <fedling/data/partition.hpp>
#include <fedling/data/schema.hpp>
#include <fedling/spec/assert.hpp>

namespace fedling {
namespace {

ReadRules rules_for(std::size_t choice) {
    switch (choice % 6) {
        case 0: return {};
        case 1:
            return {.target = {"y"}, .ignore = {"1"}, .missing = Missing::drop, .groups = {"1"}};
        case 2: return {.task = Task::regression, .target = {"2", "1"}, .missing = Missing::mean};
        case 3: return {.target = {"2", "3"}, .csv = {.columns = {"a", "b", "y"}, .skip_lines = 1}};
        case 4: return {.csv = {.header = true, .decimal = ',', .encoding = Encoding::windows1252}};
        default: return {.features = {"b", "a"}, .inputs = 2, .purpose = Purpose::predicting};
    }
}

void use(const Dataset& data, const ReadRules& rules) {
    FEDLING_ASSERT(concatenate(std::vector{data, data}).size() == 2 * data.size());
    const DataSummary summary = summarize(data, true);
    const std::uint32_t outputs =
        data.table().target_count + static_cast<std::uint32_t>(summary.classes.size());
    const Schema schema =
        make_schema(summary, {.task = data.has_labels() ? Task::classification : Task::regression,
                              .outputs = outputs,
                              .fill_missing = rules.missing == Missing::mean});
    const DatasetSource source(data, schema, data.feature_count(), outputs);
    std::vector<float> scratch(data.feature_count() + outputs);
    for (std::uint32_t row = 0; row < source.size(); ++row) {
        for (const float value : source.read(row, scratch).features)
            FEDLING_ASSERT(std::isfinite(value));
    }
    static_cast<void>(partition(data, {.type = PartitionType::column, .name = "1"}, 2, 1));
}

}  // namespace
}  // namespace fedling

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace fedling;
    const FileContents file{"fuzz", {data, data + size}};
    const ReadRules rules = rules_for(size);
    try {
        // The length picks the variation, so that the seeds can be ordinary files.
        if (size % 11 == 0) static_cast<void>(outline(file, rules));
        use(parse_dataset(file, size % 7 == 0 ? std::optional(file) : std::nullopt, rules), rules);
    } catch (const InputError&) {
        return 0;
    }
    return 0;
}
