#include "lab/sweep_data.hpp"

#include <fedling/job/job_data.hpp>
#include <fedling/spec/digest.hpp>

namespace fedling {
namespace {

struct Digester {
    std::uint64_t value = 0;

    void add(const auto& numbers) { value = digest(std::as_bytes(std::span(numbers)), value); }

    void add(const std::vector<std::string>& texts) {
        for (const std::string& text : texts) add(text);
    }

    void add(const Categories& column) {
        add(column.names);
        add(column.codes);
    }

    void add(const Table& table) {
        std::visit([this](const auto& features) { add(features); }, table.features);
        add(table.targets);
        add(table.labels);
        add(table.sentences);
        for (const Categories& column : table.categories) add(column);
        for (const Categories& column : table.groups) add(column);
    }
};

}  // namespace

const SweepData::Rows& SweepData::load(const Job& job) {
    // A sweep's jobs all have the same validation set.
    const JobData& data = job.data;
    const ReadRules rules = read_rules(job);
    for (const Entry& entry : entries_) {
        if (entry.train == data.train && entry.test == data.test && entry.rules == rules) {
            return entry.rows;
        }
    }
    const Split split = load_data(job);
    Digester digester;
    digester.add(split.train.table());
    for (const Dataset& rows : {split.validation, split.test}) {
        if (&rows.table() != &split.train.table()) digester.add(rows.table());
    }
    return entries_.emplace_back(Entry{data.train, data.test, rules, {split, digester.value}}).rows;
}

}  // namespace fedling
