#pragma once

#include <fedling/c_api/worker.h>
#include <fedling/federation/worker_protocol.hpp>

#include "c_api/memory.hpp"

namespace fedling::c_api {

/// A worker's split learning, behind an interface so that only `fedling_split` links it.
class Turns {
public:
    /// Returns the sizes of the worker's parameters and memory, and of a row.
    virtual Result<Plan, ModelFault> plan(const WorkerProtocol& protocol) noexcept = 0;
    /// Begins the protocol's task if need be, and goes on with it. `score` is its latest epoch's.
    [[nodiscard]] virtual Trainer::State advance(const WorkerProtocol& protocol,
                                                 MutableBytes memory, const SampleSource& samples,
                                                 Score& score) noexcept = 0;
    virtual void drop() noexcept = 0;
    [[nodiscard]] virtual bool is_waiting() const noexcept = 0;
    [[nodiscard]] virtual BatchSender& batches() noexcept = 0;

protected:
    ~Turns() = default;
};

}  // namespace fedling::c_api

struct fedling_splitter {  // NOLINT(readability-identifier-naming): C's name for it.
    /// Null if `memory` is too little.
    fedling::c_api::Turns* (*make)(fedling::c_api::Memory& memory) noexcept;
};
