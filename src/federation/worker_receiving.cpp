// What a worker does with each message from its leader.

#include <fedling/federation/worker_protocol.hpp>

#include <algorithm>
#include <memory>
#include <utility>

#include <fedling/nn/frozen.hpp>

#include "federation/dispatch.hpp"
#include "federation/model_id.hpp"

namespace fedling {
namespace {

bool is_duration(Milliseconds time) noexcept {
    return time > 0 && time <= limits::duration;
}

}  // namespace

void WorkerProtocol::receive(Bytes input) noexcept {
    while (connection_.stage == Connection::Stage::open) {
        if (!input.empty()) connection_.liveness.since_heard = 0;
        const auto piece = connection_.reader.next(input);
        if (!piece) return;
        if (piece->too_long || !handle(piece->type, piece->payload)) {
            // Start afresh next time, so that the same misunderstanding cannot recur.
            codec_.forget_held();
            drop_task();
            part({.reason = Parting::malformed, .found = static_cast<std::uint64_t>(piece->type)},
                 true);
        } else if (piece->type != MessageType::goodbye) {
            without_leader_ = 0;
        }
    }
}

MutableBytes WorkerProtocol::input_in_place() const noexcept {
    if (state_ != State::downloading || connection_.incoming != Body::model) return {};
    return connection_.reader.input_in_place(codec_.room());
}

bool WorkerProtocol::handle(MessageType type, Bytes payload) noexcept {
    if (type == MessageType::heartbeat) return true;
    if (type == MessageType::data) return on_data(payload);
    if (type == MessageType::end) return on_end();
    return dispatch<message::Goodbye, message::Job, message::Layer, message::Schema, message::Task,
                    message::Proceed, message::Dismiss, message::Gradient>(
        type, payload, [&](const auto& message) { return on_message(message); });
}

bool WorkerProtocol::on_message(const message::Goodbye& goodbye) noexcept {
    // What the leader could not make sense of is not offered to it again.
    if (goodbye.reason == Parting::malformed) drop_task();
    part(goodbye, false);
    return true;
}

std::optional<MutableBytes> WorkerProtocol::require(WorkerHost::Use use,
                                                    std::size_t bytes) noexcept {
    const MutableBytes memory = host_.provide(use, bytes);
    if (memory.size() >= bytes) return memory.first(bytes);
    leave({.reason = Parting::model_too_large, .found = bytes, .limit = memory_bytes_});
    return std::nullopt;
}

void WorkerProtocol::expect_document(Body body, MutableBytes memory, std::uint32_t bytes) noexcept {
    connection_.incoming = body;
    connection_.document = memory.size() >= bytes ? memory.first(bytes) : MutableBytes();
    connection_.document_bytes = bytes;
    connection_.document_received = 0;
}

bool WorkerProtocol::on_message(const message::Job& job) noexcept {
    if (job.recipe_bytes > limits::document_bytes || job.local_epochs == 0 ||
        !is_duration(job.worker_timeout) || !is_duration(job.abandon_after)) {
        return false;
    }
    drop_task();
    if (ended()) return true;
    stop_sending();
    state_ = State::joining;
    agreement_ = 0;
    standing_by_ = false;
    connection_.rows_due = false;
    job_ = job;
    layers_ = {};
    parameters_ = {};
    codec_ = {};
    const auto memory = require(WorkerHost::Use::layers, job.layers * sizeof(Layer));
    if (!memory) return true;
    layers_ = {reinterpret_cast<Layer*>(memory->data()), job.layers};
    connection_.layers_received = 0;
    expect_document(Body::recipe, host_.provide(WorkerHost::Use::recipe, job.recipe_bytes),
                    job.recipe_bytes);
    return true;
}

bool WorkerProtocol::on_message(const message::Layer& layer) noexcept {
    if (connection_.incoming != Body::recipe || connection_.layers_received == layers_.size()) {
        return false;
    }
    std::construct_at(&layers_[connection_.layers_received++], layer.layer);
    return true;
}

void WorkerProtocol::accept_job() noexcept {
    const auto sizes = measure(architecture());
    const bool is_split = job_.split.cut != 0;
    if (is_split && host_.batches() == nullptr) return leave({.reason = Parting::cannot_split});
    if (!sizes || check(job_.training, architecture()) || !is_known(job_.codec) ||
        (is_split && !can_cut(architecture(), job_.split))) {
        leave({.reason = Parting::unsupported_job});
        return;
    }
    parameter_count_ = measure(own_layers())->parameters;
    state_ = State::describing;
    host_.on_event(WorkerEvent::job_received);
}

bool WorkerProtocol::on_message(const message::Schema& schema) noexcept {
    if (state_ != State::admitting || schema.agreement == 0 ||
        schema.bytes > limits::document_bytes) {
        return false;
    }
    if (const auto memory = require(WorkerHost::Use::schema, schema.bytes)) {
        connection_.offered_agreement = schema.agreement;
        expect_document(Body::schema, *memory, schema.bytes);
    }
    return true;
}

bool WorkerProtocol::take_parameters() noexcept {
    const auto memory = require(WorkerHost::Use::parameters, parameter_count_ * sizeof(float));
    if (memory) parameters_ = {reinterpret_cast<float*>(memory->data()), parameter_count_};
    return memory.has_value();
}

bool WorkerProtocol::accept_schema() noexcept {
    if (!parse_schema(connection_.document)) return false;
    schema_ = connection_.document;
    const std::uint32_t frozen = measure(architecture())->frozen_parameters;
    if (frozen == 0) {
        become_idle();
    } else if (take_parameters()) {
        expect_document(Body::frozen, std::as_writable_bytes(parameters_),
                        static_cast<std::uint32_t>(frozen * sizeof(float)));
    }
    return true;
}

void WorkerProtocol::become_idle() noexcept {
    agreement_ = connection_.offered_agreement;
    state_ = State::idle;
    host_.on_event(WorkerEvent::schema_received);
    adopt_codec();
}

void WorkerProtocol::adopt_codec() noexcept {
    const Architecture shared = trainable_part(own_layers());
    const std::size_t count = measure(shared)->parameters;
    const std::size_t bytes = WorkerCodec::memory_bytes(job_.codec.type, count);
    if (bytes == 0 || ended()) return;
    const MutableBytes memory = host_.provide(WorkerHost::Use::codec, bytes);
    connection_.fallback_due = memory.size() < bytes;
    if (!connection_.fallback_due) codec_ = {job_.codec, shared, count, memory};
}

bool WorkerProtocol::begin_task(const message::Task& task) noexcept {
    drop_task();
    if (ended() || !take_parameters()) return true;
    const auto shared = parameters_.subspan(measure(architecture())->frozen_parameters);
    if (!codec_.begin_download(task.codec, task.from_held, shared)) return false;
    // The leader hands out a task only once it has saved the round before.
    codec_.settle(task.counted_in);
    state_ = State::downloading;
    task_ = task;
    connection_.incoming = Body::model;
    return true;
}

bool WorkerProtocol::on_message(const message::Task& task) noexcept {
    if (state_ < State::idle || task.id == 0) return false;
    const bool has_rate = task.rate_share > 0 && task.rate_share <= 1;
    if (!has_rate) return false;
    if (task.codec != CodecType::float32 && task.codec != codec_.type()) {
        // It crossed with this worker's `Fallback`, and will come again as float32.
        connection_.incoming = Body::unreadable;
        return task.codec == job_.codec.type;
    }
    if (task.offset == 0) return begin_task(task);
    const bool same_body = task.codec == task_.codec && task.from_held == task_.from_held;
    if (task.id != task_.id || task.offset != model_bytes_ ||
        (state_ == State::downloading && !same_body)) {
        return false;
    }
    connection_.heartbeat_due = true;  // The leader has heard nothing of this task for a while.
    task_ = task;
    connection_.incoming = Body::model;
    return true;
}

bool WorkerProtocol::accept_model() noexcept {
    if (state_ == State::downloading) {
        if (!codec_.end_download()) return false;
        if (sends_deltas(task_.codec) && task_id(agreement_, task_, codec_.held()) != task_.id) {
            return false;
        }
        // A body of no deltas is whole too, and an offset of 0 would start its task afresh.
        if (model_bytes_ == 0) model_bytes_ = 1;
    }
    connection_.task_confirmed = true;
    if (state_ == State::answering) {
        answer();
    } else if (state_ == State::downloading && task_.is_final) {
        state_ = State::scoring;
        host_.scores_final_model() ? host_.on_event(WorkerEvent::scoring_due) : finish();
    } else if (state_ == State::downloading) {
        state_ = State::training;
        host_.on_event(WorkerEvent::training_due);
    } else if (BatchSender* const sender = batches()) {
        sender->repeat();
    }
    return true;
}

bool WorkerProtocol::on_message(const message::Proceed& proceed) noexcept {
    if (state_ != State::answering || proceed.task != task_.id ||
        update_.form == message::Update::Form::diverged) {
        return true;
    }
    stop_sending();
    update_.form = message::Update::Form::weights;
    update_.offset = proceed.offset;
    connection_.update_due = true;
    return true;
}

bool WorkerProtocol::on_message(const message::Dismiss& dismiss) noexcept {
    if (dismiss.task == task_.id) drop_task(dismiss.reason);
    return true;
}

bool WorkerProtocol::on_data(Bytes piece) noexcept {
    Connection& link = connection_;
    if (link.incoming == Body::unreadable) return true;
    if (link.incoming == Body::gradient) return host_.batches()->write(piece);
    if (link.incoming == Body::model) {
        // No download is longer than the whole model.
        if (state_ != State::downloading ||
            piece.size() > parameters_.size_bytes() - model_bytes_ || !codec_.write(piece)) {
            return false;
        }
        if (sends_deltas(task_.codec)) host_.on_deltas(piece);
        model_bytes_ += static_cast<std::uint32_t>(piece.size());
        return true;
    }
    if (link.incoming == Body::none ||
        piece.size() > link.document_bytes - link.document_received) {
        return false;
    }
    if (!link.document.empty()) {
        std::copy(piece.begin(), piece.end(), link.document.begin() + link.document_received);
    }
    link.document_received += static_cast<std::uint32_t>(piece.size());
    return true;
}

bool WorkerProtocol::on_end() noexcept {
    Connection& link = connection_;
    const bool document_whole = link.document_received == link.document_bytes;
    switch (std::exchange(link.incoming, Body::none)) {
        case Body::none: return false;
        case Body::recipe:
            if (!document_whole || link.layers_received != layers_.size()) return false;
            accept_job();
            return true;
        case Body::schema: return document_whole && accept_schema();
        case Body::frozen:
            if (!document_whole) return false;
            link.heartbeat_due = link.has_frozen = true;
            become_idle();
            return true;
        case Body::model: return accept_model();
        case Body::gradient:
            if (!host_.batches()->end_gradient()) return false;
            host_.on_event(WorkerEvent::gradient_received);
            return true;
        case Body::unreadable: return true;
    }
    return false;
}

}  // namespace fedling
