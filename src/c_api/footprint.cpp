#include <fedling/c_api/footprint.hpp>

#include <algorithm>

#include <fedling/federation/worker_codec.hpp>
#include <fedling/spec/scaling.hpp>

namespace fedling::c_api {
namespace {

std::size_t training_bytes(const Plan& plan) noexcept {
    return plan.parameters * sizeof(float) + plan.arena_bytes;
}

}  // namespace

std::size_t predictor_bytes(const Plan& plan, const StateBytes& state) noexcept {
    return state.predictor + plan.arena_bytes;
}

std::size_t trainer_bytes(const Plan& plan, const StateBytes& state) noexcept {
    return state.trainer + training_bytes(plan);
}

std::size_t worker_bytes(const Plan& plan, const WorkerNeeds& needs,
                         const StateBytes& state) noexcept {
    // The summary has been sent by the time that the schema comes.
    const std::size_t joining = needs.moment_columns * sizeof(Moments) +
                                aligned(needs.moment_columns * sizeof(float)) + needs.summary_bytes;
    const std::size_t shared = plan.parameters - measure(plan.architecture)->frozen_parameters;
    const std::size_t working =
        aligned(needs.schema_bytes) + aligned(plan.parameters * sizeof(float)) +
        aligned(WorkerCodec::memory_bytes(needs.codec, shared)) + plan.arena_bytes;
    return state.worker + needs.link_bytes + aligned(plan.architecture.layers.size_bytes()) +
           std::max(joining, working);
}

}  // namespace fedling::c_api
