// Reads the input as a job, as an override of one, and as a leader's data recipe.

#include <cstddef>
#include <cstdint>

#include <fedling/job/job_data.hpp>
#include <fedling/spec/assert.hpp>

namespace fedling {
namespace {

void read_job(const std::string& text) {
    const Job job = parse_job(text, "fuzz.json");
    // Whatever is accepted must survive being written out.
    Job again;
    try {
        again = parse_job(to_json(job), "fuzz.json");
        static_cast<void>(recipe_rules(data_recipe(job)));
    } catch (const InputError&) {
        FEDLING_ASSERT(false);
    }
    FEDLING_ASSERT(again.model == job.model && again.federation == job.federation);
}

void read_override(const std::string& text) {
    static_cast<void>(parse_job(
        R"({"model": {"input": 1, "layers": [{"type": "dense", "units": 2, "activation": "softmax"}]}})",
        "fuzz.json", {text}));
}

void read_recipe(const std::string& text) {
    const Dataset data = parse_dataset({"rows.csv", "site,a,y\n1,0.5,0\n2,1,1\n1,2,0\n3,4,1\n"},
                                       std::nullopt, recipe_rules(text));
    FEDLING_ASSERT(!select_worker_data(text, data, Shard{1, 2}).train.empty());
}

}  // namespace
}  // namespace fedling

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace fedling;
    for (const auto read : {read_job, read_override, read_recipe}) {
        try {
            read({data, data + size});
        } catch (const InputError&) {
            continue;
        }
    }
    return 0;
}
