// When a worker of split learning sends a batch, and which gradients it takes.

#include <fedling/federation/worker_protocol.hpp>

namespace fedling {

bool can_cut(const Architecture& whole, const SplitSettings& split) noexcept {
    if (split.cut == 0 || split.cut >= whole.layers.size() || split.codec > CodecType::int8) {
        return false;
    }
    const auto front = measure(workers_part(whole, split));
    const auto all = measure(whole);
    return front && all && front->frozen_parameters < front->parameters &&
           front->parameters < all->parameters;
}

BatchSender* WorkerProtocol::batches() noexcept {
    const bool is_on = job_.split.cut != 0 && state_ == State::training;
    return is_on && connection_.task_confirmed ? host_.batches() : nullptr;
}

bool WorkerProtocol::queue_batch() noexcept {
    BatchSender* const sender = batches();
    auto batch = sender != nullptr ? sender->take_batch() : std::nullopt;
    if (!batch) return false;
    batch->message.task = task_.id;
    connection_.writer.send(batch->message);
    connection_.writer.send_data(batch->body);
    connection_.sending_body = true;
    return true;
}

bool WorkerProtocol::on_message(const message::Gradient& gradient) noexcept {
    if (state_ < State::idle || job_.split.cut == 0) return false;
    // It may have crossed with this worker's dropping its task.
    const bool wanted = gradient.task == task_.id && batches() != nullptr;
    has_learnt_ = has_learnt_ || wanted;
    connection_.incoming = wanted ? Body::gradient : Body::unreadable;
    return !wanted || (!connection_.sending_body && batches()->begin_gradient(gradient));
}

}  // namespace fedling
