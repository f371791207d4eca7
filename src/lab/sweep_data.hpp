#pragma once

#include <cstdint>
#include <deque>

#include <fedling/job/job.hpp>

namespace fedling {

/// The rows of many jobs, read once for all those that read them alike.
class SweepData {
public:
    struct Rows {
        Split split;
        std::uint64_t digest = 0;  ///< It changes if the files' contents do.
    };

    /// The result lasts as long as this object. Throws InputError.
    [[nodiscard]] const Rows& load(const Job& job);

private:
    struct Entry {
        std::vector<DataFile> train;
        JobTest test;
        ReadRules rules;
        Rows rows;
    };

    std::deque<Entry> entries_;
};

}  // namespace fedling
