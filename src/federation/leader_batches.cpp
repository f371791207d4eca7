// Which batches a leader of split learning takes, and what follows from each.

#include <fedling/federation/leader_protocol.hpp>

namespace fedling {
namespace {

/// Batches come after any amount of receiving the model, and before the update.
constexpr std::uint64_t batch_progress = std::uint64_t{1} << 62;

}  // namespace

/// Half a turn is of use only if both ends still have theirs. Returns the task's offset, which
/// takes the worker back to the start too if it is 0.
std::uint32_t LeaderProtocol::align_turn(WorkerId worker, std::uint32_t offset,
                                         bool has_learnt) noexcept {
    BatchReceiver& split = *config_.split;
    if (offset > 0 && has_learnt && split.is_turn_of(worker, handouts_.task.id) &&
        split.has_learnt()) {
        return offset;
    }
    split.begin_turn(worker, handouts_.job, handouts_.task);
    return has_learnt ? 0 : offset;
}

bool LeaderProtocol::on_message(ConnectionId connection, const message::Batch& batch) noexcept {
    WorkerConnection& peer = peers_[connection];
    if (peer.stage != Stage::admitted || config_.split == nullptr) return false;
    // A batch may cross with the end of its turn.
    const bool wanted = phase_ == Phase::training && batch.task == handouts_.task.id &&
                        round_.standing(peer.worker) == Round::Standing::working &&
                        config_.split->is_turn_of(peer.worker, batch.task);
    peer.incoming = wanted ? Body::batch : Body::unwanted;
    return !wanted || config_.split->begin_batch(batch, roster_[peer.worker].rows);
}

bool LeaderProtocol::on_batch_data(WorkerId worker, Bytes piece) noexcept {
    note_batch_bytes(worker, piece.size());
    return config_.split->write(piece);
}

bool LeaderProtocol::on_batch_end(ConnectionId connection) noexcept {
    using Outcome = BatchReceiver::Outcome;
    const Outcome outcome = config_.split->end_batch();
    if (outcome == Outcome::answered) outbox(connection).send_gradient();
    if (outcome == Outcome::diverged) reject(peers_[connection].worker, Rejection::diverged);
    return outcome != Outcome::malformed;
}

/// A busy link carries no heartbeats, so the batches themselves must show progress.
void LeaderProtocol::note_batch_bytes(WorkerId worker, std::size_t bytes) noexcept {
    round_.note_progress(worker, batch_progress + config_.split->progress_after(bytes));
}

}  // namespace fedling
