#include <fedling/federation/worker_connection.hpp>

#include <algorithm>
#include <utility>

namespace fedling {

bool Outbox::fall_back() noexcept {
    assume(CodecType::float32, 0);
    return std::exchange(last_form_, CodecType::float32) != CodecType::float32;
}

void Outbox::send_task(std::uint32_t offset, bool send_at_once, std::uint32_t counted_in) noexcept {
    withdraw_task();
    task_from_ = offset;
    send_at_once_ = send_at_once;
    counted_in_ = counted_in;
}

void Outbox::withdraw_task() noexcept {
    task_from_.reset();
    proceed_from_.reset();
    gradient_due_ = false;
    if (body_ != Body::model && body_ != Body::gradient) return;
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
    } else if (body_ == Body::schema) {
        writer_.send(message::End{});
        body_ = handouts.frozen.empty() ? Body::none : Body::frozen_due;
    } else if (body_ == Body::frozen_due) {
        writer_.send_data(handouts.frozen);
        body_ = Body::document;
    } else {
        if (body_ == Body::model) held_ = handouts.model->shared_id();
        writer_.send(message::End{});
        body_ = Body::none;
    }
    return true;
}

void Outbox::queue_task(const Handouts& handouts, std::uint32_t offset) noexcept {
    const LeaderCodec::Download model = handouts.model->download(codec_, held_);
    message::Task task = handouts.task;
    task.send_at_once = send_at_once_;
    task.offset = offset;
    task.codec = last_form_ = model.form;
    task.from_held = model.from_held;
    task.counted_in = counted_in_;
    writer_.send(task);
    writer_.send_data(model.bytes.subspan(std::min<std::size_t>(offset, model.bytes.size())));
    body_ = Body::model;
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
        body_ = Body::schema;
    } else if (const auto dismiss = std::exchange(dismiss_, std::nullopt)) {
        writer_.send(*dismiss);
    } else if (const auto offset = std::exchange(task_from_, std::nullopt)) {
        queue_task(handouts, *offset);
    } else if (std::exchange(gradient_due_, false)) {
        const auto [gradient, body] = handouts.batches->answer();
        writer_.send(gradient);
        writer_.send_data(body);
        body_ = Body::gradient;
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
