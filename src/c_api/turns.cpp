#include "c_api/turns.hpp"

#include <new>
#include <utility>

#include <fedling/federation/split_worker.hpp>

namespace fedling::c_api {
namespace {

class SplitTurns final : public Turns {
public:
    Result<Plan, ModelFault> plan(const WorkerProtocol& protocol) noexcept override {
        const message::Job& job = protocol.job();
        const auto plan =
            plan_split(Role::worker, protocol.architecture(), job.training, job.split);
        if (!plan) return plan.fault();
        plan_ = *plan;
        return plan_.footprint();
    }

    Trainer::State advance(const WorkerProtocol& protocol, MutableBytes memory,
                           const SampleSource& samples, Score& score) noexcept override {
        if (!std::exchange(has_begun_, true)) {
            worker_.begin(plan_, {protocol.job(), protocol.task()}, protocol.parameters(), memory,
                          samples);
        }
        const Trainer::State state = worker_.advance();
        score = worker_.score();
        return state;
    }

    void drop() noexcept override {
        has_begun_ = false;
        new (&worker_) SplitWorker;  // Or its last batch might go out for the next task.
    }
    [[nodiscard]] bool is_waiting() const noexcept override { return worker_.is_waiting(); }
    BatchSender& batches() noexcept override { return worker_; }

private:
    SplitPlan plan_;
    SplitWorker worker_;
    bool has_begun_ = false;
};

static_assert(sizeof(SplitTurns) <= native_split_bytes);

Turns* make_turns(Memory& memory) noexcept {
    const MutableBytes place = memory.take(native_split_bytes);
    return place.empty() ? nullptr : new (place.data()) SplitTurns;
}

}  // namespace
}  // namespace fedling::c_api

const fedling_splitter fedling_split{fedling::c_api::make_turns};
