#include <fedling/federation/split_worker.hpp>

#include <algorithm>

#include <fedling/codec/activations.hpp>
#include <fedling/federation/carver.hpp>

namespace fedling {

void SplitWorker::begin(const SplitPlan& plan, const Turn& turn, std::span<float> parameters,
                        MutableBytes memory, const SampleSource& samples,
                        Executor* executor) noexcept {
    Carver carver(memory);
    stage_.emplace(plan.stage, parameters, carver.take<std::byte>(plan.stage.arena_bytes),
                   executor);
    stage_->set_learning_rate(turn.learning_rate);
    inputs_ = carver.take<float>(plan.input_floats());
    buffer_ = carver.take<float>(plan.batch_floats());
    turn_ = turn;
    codec_ = plan.codec;
    samples_ = &samples;
    step_ = Step::starting;
    begin_epoch(0);
}

void SplitWorker::begin_epoch(std::uint32_t epoch) noexcept {
    stage_->begin_epoch(turn_.seed_of(epoch));
    order_ = Permutation(samples_->size(), turn_.seed_of(epoch));
    batch_.epoch = epoch;
    score_ = {};
}

Trainer::State SplitWorker::advance() noexcept {
    using State = Trainer::State;
    if (is_waiting()) return State::running;
    if (step_ == Step::answered && !learn()) return State::diverged;
    step_ = Step::starting;
    if (score_.samples == order_.size()) {
        if (!stage_->write_parameters()) return State::diverged;
        if (batch_.epoch + 1 == turn_.epochs) return State::finished;
        begin_epoch(batch_.epoch + 1);
    }
    return prepare_batch() ? State::running : State::diverged;
}

bool SplitWorker::learn() noexcept {
    score_.samples += batch_.rows;
    score_.correct += gradient_.correct;
    score_.loss_sum += static_cast<double>(gradient_.loss_sum);
    if (!decode_values(codec_, {gradient_.step, gradient_.zero}, values())) return false;
    stage_->backward(values(), {});
    return true;
}

/// Returns their labels or targets, which it puts where the activations will not reach.
Bytes SplitWorker::read_rows() noexcept {
    const std::size_t width = stage_->plan().inputs;
    const MutableBytes answers = std::as_writable_bytes(buffer_.subspan(values().size()));
    ByteWriter writer(answers);
    for (std::uint32_t row = 0; row < batch_.rows; ++row) {
        const std::span<float> place = inputs_.subspan(row * width);
        const Sample sample = samples_->read(order_[batch_.first + row], place);
        if (sample.targets.empty()) writer.write(static_cast<BatchLabel>(sample.label));
        writer.write_bytes(std::as_bytes(sample.targets));
        std::memmove(place.data(), sample.features.data(), width * sizeof(float));
    }
    return answers.first(writer.size());
}

bool SplitWorker::prepare_batch() noexcept {
    const Plan& plan = stage_->plan();
    batch_.first = score_.samples;
    batch_.rows = std::min(plan.settings.batch_size, order_.size() - batch_.first);
    const Bytes answers = read_rows();
    stage_->forward(inputs_.first(std::size_t{batch_.rows} * plan.inputs), values());
    const auto rounding = encode_values(codec_, values());
    if (!rounding) return false;
    batch_.step = rounding->step;
    batch_.zero = rounding->zero;
    std::memmove(&std::as_writable_bytes(buffer_)[value_bytes()], answers.data(), answers.size());
    body_bytes_ = value_bytes() + answers.size();
    step_ = Step::due;
    return true;
}

std::optional<WithBody<message::Batch>> SplitWorker::take_batch() noexcept {
    if (step_ != Step::due) return std::nullopt;
    step_ = Step::sent;
    return {{batch_, std::as_bytes(buffer_).first(body_bytes_)}};
}

void SplitWorker::repeat() noexcept {
    if (is_waiting()) step_ = Step::due;
}

std::size_t SplitWorker::value_bytes() const noexcept {
    return values().size() * bytes_per_value(codec_);
}

bool SplitWorker::begin_gradient(const message::Gradient& gradient) noexcept {
    if (step_ != Step::sent || gradient.epoch != batch_.epoch || gradient.first != batch_.first ||
        gradient.correct > batch_.rows) {
        return false;
    }
    step_ = Step::receiving;
    gradient_ = gradient;
    received_bytes_ = 0;
    body_bytes_ = 0;  // The gradient overwrites it, and the leader will not need it again.
    return true;
}

bool SplitWorker::write(Bytes piece) noexcept {
    if (piece.size() > value_bytes() - received_bytes_) return false;
    std::copy(piece.begin(), piece.end(), std::as_writable_bytes(buffer_).data() + received_bytes_);
    received_bytes_ += piece.size();
    return true;
}

bool SplitWorker::end_gradient() noexcept {
    step_ = Step::answered;
    return received_bytes_ == value_bytes();
}

}  // namespace fedling
