#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <fedling/federation/split_worker.hpp>
#include <fedling/federation/worker_protocol.hpp>
#include <fedling/runtime/event_loop.hpp>
#include <fedling/runtime/worker.hpp>
#include <fedling/support/arena.hpp>

#include "runtime/background.hpp"
#include "runtime/buffer.hpp"
#include "runtime/feature_store.hpp"

namespace fedling {

/// A worker without its connection: the protocol, its memory and its timer, with the data loaded
/// and the model trained off the loop's thread.
class WorkerDriver final : WorkerHost {
public:
    struct Setup {
        std::string name;
        std::size_t memory_bytes = 0;
        /// Gives the rows for a recipe. It is called off the loop's thread.
        std::function<Split(const std::string& recipe)> load;
        Executor* executor = nullptr;
        std::function<void(const WorkerReport&)> on_round;
        Log log;
        /// Called when the protocol may have changed of its own accord, and not through
        /// `protocol()`.
        std::function<void()> changed;
    };

    WorkerDriver(EventLoop& loop, Setup setup);

    [[nodiscard]] WorkerProtocol& protocol() noexcept { return protocol_; }

    /// Once the protocol has ended: returns the final model, or throws the reason that there is
    /// none.
    [[nodiscard]] Model outcome() const;
    [[nodiscard]] std::optional<Evaluation> final_score() const { return final_score_; }

private:
    /// The rows for one recipe, and what the leader is told about them.
    struct Rows {
        std::string recipe;
        Split data;
        std::vector<std::byte> summary;
    };

    [[nodiscard]] MutableBytes provide(Use use, std::size_t bytes) noexcept override;
    void on_event(WorkerEvent event) noexcept override;
    [[nodiscard]] bool scores_final_model() const noexcept override {
        return held_out_.has_value();
    }
    [[nodiscard]] BatchSender* batches() noexcept override { return &split_; }

    void plan();
    /// Returns the bytes of the arena.
    [[nodiscard]] Result<std::size_t, ModelFault> plan_within(std::size_t budget_bytes);
    void describe_data();
    void prepare_samples();
    void train();
    void begin_turn();
    void continue_turn();
    void score_final_model();
    [[nodiscard]] std::optional<Evaluation> score(std::span<const float> parameters);
    void report(const Score& score, const std::optional<Evaluation>& held_out) const;
    void tick();
    void fail(const std::exception_ptr& error) noexcept;
    void log(const std::string& line) const;

    EventLoop& loop_;
    Setup setup_;
    WorkerProtocol protocol_;
    Buffer layers_;
    std::string recipe_;
    Buffer schema_;
    Buffer codec_;
    bool codec_fits_ = false;
    Buffer parameters_;
    Arena arena_;
    Plan plan_;
    std::optional<SplitPlan> split_plan_;  // In place of that.
    SplitWorker split_;
    std::optional<Rows> rows_;
    Schema decoded_schema_;
    std::optional<DatasetSource> samples_;
    std::optional<DatasetSource> held_out_;
    std::size_t spare_bytes_ = 0;
    std::optional<FeatureStore> features_;
    std::optional<Evaluation> final_score_;
    std::atomic<bool> is_active_ = false;  // In work that counts no samples.
    std::atomic<std::uint32_t> unreported_samples_ = 0;
    std::uint64_t samples_done_ = 0;
    std::exception_ptr error_;
    Timer timer_;
    Background loader_;  // Last, so that their threads end before what they use.
    Background trainer_;
};

}  // namespace fedling
