#pragma once

#include <cstddef>

#include <fedling/c_api/port.h>
#include <fedling/nn/plan.hpp>
#include <fedling/spec/federation.hpp>

/// The memory that the C API's objects take, in a form that a PC can work out for a board.
namespace fedling::c_api {

/// Every piece of the caller's memory starts on a multiple of this.
inline constexpr std::size_t alignment = 8;

constexpr std::size_t aligned(std::size_t bytes) noexcept {
    return (bytes + alignment - 1) / alignment * alignment;
}

/// What is set aside for each object itself. Fixed numbers keep it the same with any compiler.
struct StateBytes {
    std::size_t predictor;
    std::size_t trainer;
    std::size_t worker;
};

inline constexpr StateBytes board_state{.predictor = 208, .trainer = 224, .worker = 2440};
inline constexpr StateBytes native_state =
    sizeof(void*) == 4 ? board_state : StateBytes{.predictor = 384, .trainer = 384, .worker = 4096};

/// What `fedling_split` adds to a worker itself.
inline constexpr std::size_t board_split_bytes = 448;
inline constexpr std::size_t native_split_bytes = sizeof(void*) == 4 ? board_split_bytes : 640;

/// What a worker's memory depends on, apart from the plan.
struct WorkerNeeds {
    std::size_t link_bytes = 0;
    std::size_t summary_bytes = 0;
    std::size_t moment_columns = 0;  ///< Features and targets, if the job needs their moments.
    std::size_t schema_bytes = 0;
    CodecType codec = CodecType::float32;
};

/// The buffers of one port, whose callbacks do not matter here.
[[nodiscard]] std::size_t link_bytes(const fedling_port& port, bool keyed) noexcept;

[[nodiscard]] std::size_t predictor_bytes(const Plan& plan, const StateBytes& state) noexcept;
[[nodiscard]] std::size_t trainer_bytes(const Plan& plan, const StateBytes& state) noexcept;
[[nodiscard]] std::size_t worker_bytes(const Plan& plan, const WorkerNeeds& needs,
                                       const StateBytes& state) noexcept;

}  // namespace fedling::c_api
