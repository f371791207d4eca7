#include <fedling/job/base.hpp>

#include <algorithm>

#include <fedling/nn/initialize.hpp>

namespace fedling {

void starting_parameters(const Job& job, std::span<float> parameters) noexcept {
    initialize_parameters(job.model.architecture(), job.seed, parameters);
    if (job.base) std::ranges::copy(job.base->parameters, parameters.begin());
}

void check_spares_base(const Job& job, const std::filesystem::path& out) {
    std::error_code ignored;
    if (job.base && !out.empty() &&
        std::filesystem::equivalent(out / "model.safetensors", job.base->file, ignored)) {
        throw InputError({out.string(), "", "holds the model that the job starts from",
                          "give --out another directory"});
    }
}

}  // namespace fedling
