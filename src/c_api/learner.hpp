#pragma once

#include <optional>

#include <fedling/federation/worker_protocol.hpp>
#include <fedling/nn/frozen.hpp>

#include "c_api/board.hpp"
#include "c_api/data_source.hpp"
#include "c_api/turns.hpp"

namespace fedling::c_api {

/// A worker's protocol and its training, in one block of memory. It has no link of its own, so a
/// leader that trains has one too. Only `work` does anything slow, or calls the application.
class Learner final : WorkerHost {
public:
    /// Borrows all but `name`. What `memory` has already given out counts towards its size.
    Learner(std::string_view name, const fedling_data& data, Board& board, Memory memory,
            Turns* turns = nullptr) noexcept;

    [[nodiscard]] WorkerProtocol& protocol() noexcept { return protocol_; }
    [[nodiscard]] const WorkerProtocol& protocol() const noexcept { return protocol_; }

    /// Does what the leader's messages have made due, or trains for a short slice.
    void work() noexcept;
    [[nodiscard]] bool has_work() const noexcept;
    /// Forgets the run, but keeps its model. The protocol must have no connection.
    void restart() noexcept;

    /// FEDLING_BUSY until the protocol has ended.
    [[nodiscard]] fedling_status status() const noexcept;
    /// The model in memory, if it is whole and not being trained.
    [[nodiscard]] const fedling_model* model() const noexcept { return whole_ ? &model_ : nullptr; }
    /// Memory that is free until the protocol or `work` is next called.
    [[nodiscard]] MutableBytes spare() const noexcept;
    [[nodiscard]] std::size_t most_used() const noexcept { return most_used_; }

private:
    MutableBytes provide(Use use, std::size_t bytes) noexcept override;
    void on_event(WorkerEvent event) noexcept override;
    BatchSender* batches() noexcept override {
        return turns_ == nullptr ? nullptr : &turns_->batches();
    }
    [[nodiscard]] bool is_split() const noexcept { return protocol_.job().split.cut != 0; }

    /// Gives none if that would leave too little to train.
    MutableBytes take_for_codec(std::size_t bytes) noexcept;
    /// Notes the memory in use. If it is too much, leaves and returns false.
    bool check_memory() noexcept;
    void fail(fedling_status status) noexcept;
    void describe() noexcept;
    void prepare() noexcept;
    void report_news() noexcept;
    void store() noexcept;
    void make_cache() noexcept;
    /// Returns whether training can begin.
    bool fill_cache() noexcept;
    void train() noexcept;
    void take_turn() noexcept;
    void end_training(Trainer::State state, const Score& score) noexcept;

    const fedling_data& data_;
    Board& board_;
    Turns* turns_;
    // The layers; then the summary or, later, the schema, the parameters, the codec's state,
    // any cache and the arena.
    Memory memory_;
    std::size_t job_start_;
    std::size_t layers_end_ = 0;
    std::size_t most_used_;
    WorkerProtocol protocol_;

    fedling_model model_{};
    std::span<float> parameters_;
    Plan plan_;
    DataSource source_;
    FrozenCache* cache_ = nullptr;
    std::optional<LocalTraining> training_;
    bool whole_ = false;
    bool has_joined_ = false;  // These three have yet to be reported.
    bool has_finished_ = false;
    fedling_status problem_ = FEDLING_OK;
    fedling_status failure_ = FEDLING_OK;
};

}  // namespace fedling::c_api
