#include <fedling/federation/worker_connection.hpp>

#include <utility>

namespace fedling {

void Outbox::send_task(std::uint32_t offset, bool send_at_once) noexcept {
    withdraw_task();
    task_from_ = offset;
    send_at_once_ = send_at_once;
}

void Outbox::withdraw_task() noexcept {
    task_from_.reset();
    proceed_from_.reset();
    if (body_ != Body::model) return;
    writer_.withdraw_data();
    body_ = Body::none;
}

void Outbox::send_goodbye(const message::Goodbye& goodbye) noexcept {
    writer_.withdraw_data();
    goodbye_ = goodbye;
}

void Outbox::abandon() noexcept {
    writer_ = {};
    over_ = true;
}

std::size_t Outbox::transmit(MutableBytes output, const Handouts& handouts) noexcept {
    return writer_.transmit(output, [&] { return queue_next(handouts); });
}

bool Outbox::queue_body(const Handouts& handouts) noexcept {
    if (body_ == Body::none) return false;
    if (body_ == Body::layers && next_layer_ < handouts.layers.size()) {
        writer_.send(message::Layer{handouts.layers[next_layer_++]});
    } else if (body_ == Body::layers) {
        writer_.send_data(handouts.recipe);
        body_ = Body::document;
    } else if (const Bytes run = body_ == Body::model ? encoder_.next() : Bytes(); !run.empty()) {
        writer_.send_data(run);
    } else {
        writer_.send(message::End{});
        body_ = Body::none;
    }
    return true;
}

bool Outbox::queue_next(const Handouts& handouts) noexcept {
    if (over_) return false;
    if (goodbye_) {
        writer_.send(*goodbye_);
        over_ = true;
    } else if (queue_body(handouts)) {
        heartbeat_due_ = false;
    } else if (std::exchange(job_due_, false)) {
        writer_.send(handouts.job);
        body_ = Body::layers;
    } else if (std::exchange(schema_due_, false)) {
        const auto bytes = static_cast<std::uint32_t>(handouts.schema.size());
        writer_.send(message::Schema{handouts.agreement, bytes});
        writer_.send_data(handouts.schema);
        body_ = Body::document;
    } else if (const auto dismiss = std::exchange(dismiss_, std::nullopt)) {
        writer_.send(*dismiss);
    } else if (const auto offset = std::exchange(task_from_, std::nullopt)) {
        message::Task task = handouts.task;
        task.offset = *offset;
        task.send_at_once = send_at_once_;
        writer_.send(task);
        encoder_ = WeightEncoder(handouts.model, *offset);
        body_ = Body::model;
    } else if (const auto from = std::exchange(proceed_from_, std::nullopt)) {
        writer_.send(message::Proceed{handouts.task.id, *from});
    } else if (std::exchange(heartbeat_due_, false)) {
        writer_.send(message::Heartbeat{});
    } else {
        return false;
    }
    return true;
}

}  // namespace fedling
