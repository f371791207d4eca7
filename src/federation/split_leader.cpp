#include <fedling/federation/split_leader.hpp>

#include <algorithm>

#include <fedling/codec/activations.hpp>
#include <fedling/federation/carver.hpp>
#include <fedling/federation/uploads.hpp>

namespace fedling {

SplitLeader::SplitLeader(const SplitPlan& plan, std::span<float> model, MutableBytes memory,
                         bool is_regression, Executor* executor) noexcept
    : plan_(plan),
      is_regression_(is_regression),
      executor_(executor),
      kept_(model.last(plan.stage.parameters)) {
    const std::size_t rows = plan.stage.micro_batch;
    Carver carver(memory);
    arena_ = carver.take<std::byte>(plan.stage.arena_bytes);
    trained_ = carver.take<float>(kept_.size());
    buffer_ = carver.take<float>(plan.batch_floats());
    labels_ = carver.take<std::uint32_t>(is_regression ? 0 : rows);
    targets_ = carver.take<float>(is_regression ? rows * plan.outputs : 0);
}

void SplitLeader::begin_turn(WorkerId worker, const message::Job& job,
                             const message::Task& task) noexcept {
    worker_ = worker;
    turn_ = {job, task};
    step_ = Step::waiting;
    answer_ = {.task = task.id};
    batches_ = 0;
    progress_ = 0;
    std::copy(kept_.begin(), kept_.end(), trained_.begin());
    stage_.emplace(plan_.stage, trained_, arena_, executor_);
    stage_->set_learning_rate(turn_.learning_rate);
    stage_->begin_epoch(turn_.seed_of(0));
}

std::size_t SplitLeader::value_bytes() const noexcept {
    return values().size() * bytes_per_value(plan_.codec);
}

std::size_t SplitLeader::body_bytes() const noexcept {
    return value_bytes() +
           batch_.rows * (is_regression_ ? plan_.outputs * sizeof(float) : sizeof(BatchLabel));
}

bool SplitLeader::begin_batch(const message::Batch& batch, std::uint32_t rows) noexcept {
    received_bytes_ = 0;
    if (step_ >= Step::answered && batch.epoch == answer_.epoch && batch.first == answer_.first) {
        step_ = Step::asked_again;
        return true;
    }
    const std::uint32_t done = stage_->score().samples;
    const bool goes_on = batch.epoch == answer_.epoch && batch.first == done;
    const bool starts_epoch = batch.epoch == answer_.epoch + 1 && batch.epoch < turn_.epochs &&
                              batch.first == 0 && done > 0;
    if (!(goes_on || starts_epoch) || batch.rows == 0 || batch.rows > plan_.stage.micro_batch ||
        batch.first + batch.rows > rows) {
        return false;
    }
    step_ = Step::receiving;
    batch_ = batch;
    return true;
}

bool SplitLeader::write(Bytes piece) noexcept {
    if (step_ == Step::waiting || piece.size() > body_bytes() - received_bytes_) return false;
    if (step_ == Step::receiving) {
        std::copy(piece.begin(), piece.end(),
                  std::as_writable_bytes(buffer_).data() + received_bytes_);
    }
    received_bytes_ += piece.size();
    return true;
}

std::optional<BatchTargets> SplitLeader::read_targets() noexcept {
    ByteReader reader(std::as_bytes(buffer_).subspan(value_bytes()));
    if (is_regression_) {
        const std::span<float> targets = targets_.first(std::size_t{batch_.rows} * plan_.outputs);
        for (float& target : targets) target = reader.read<float>();
        return BatchTargets{.values = targets};
    }
    const std::span<std::uint32_t> labels = labels_.first(batch_.rows);
    for (std::uint32_t& label : labels) {
        label = reader.read<BatchLabel>();
        if (label >= std::max<std::uint32_t>(plan_.outputs, 2)) return std::nullopt;
    }
    return BatchTargets{.labels = labels};
}

bool SplitLeader::learn(const BatchTargets& targets) noexcept {
    if (batch_.epoch != answer_.epoch) {
        if (!stage_->write_parameters()) return false;
        stage_->begin_epoch(turn_.seed_of(batch_.epoch));
    }
    const Score before = stage_->score();
    if (!decode_values(plan_.codec, {batch_.step, batch_.zero}, values()) ||
        !stage_->learn(values(), targets, values())) {
        return false;
    }
    const auto rounding = encode_values(plan_.codec, values());
    if (!rounding) return false;
    answer_ = {.task = answer_.task,
               .epoch = batch_.epoch,
               .first = batch_.first,
               .step = rounding->step,
               .zero = rounding->zero,
               .correct = stage_->score().correct - before.correct,
               .loss_sum = static_cast<float>(stage_->score().loss_sum - before.loss_sum)};
    return true;
}

BatchReceiver::Outcome SplitLeader::end_batch() noexcept {
    if (step_ == Step::receiving) {
        const auto targets = received_bytes_ == body_bytes() ? read_targets() : std::nullopt;
        if (!targets) return Outcome::malformed;
        if (!learn(*targets)) {
            stage_.reset();
            return Outcome::diverged;
        }
        ++batches_;
    } else if (step_ != Step::asked_again) {
        return Outcome::malformed;
    }
    step_ = Step::answered;
    return Outcome::answered;
}

WithBody<message::Gradient> SplitLeader::answer() const noexcept {
    return {answer_, std::as_bytes(buffer_).first(value_bytes())};
}

std::uint64_t SplitLeader::progress_after(std::size_t bytes) noexcept {
    // Enough for each batch to go twice each way. Asking again and again must not hold the round.
    const std::uint64_t per_batch = 4 * (std::uint64_t{buffer_.size_bytes()} + message::max_bytes);
    progress_ = std::min(progress_ + bytes, (batches_ + 1) * per_batch);
    return progress_;
}

std::optional<Rejection> SplitLeader::check_turn(const message::Update& update) noexcept {
    if (!stage_ || answer_.epoch + 1 != turn_.epochs ||
        stage_->score().samples != update.examples) {
        return Rejection::impossible_examples;
    }
    return stage_->write_parameters() ? check_weights(trained_) : Rejection::not_finite;
}

void SplitLeader::fold(const WorkerUpdate& update, std::span<float> model) noexcept {
    std::copy(update.weights.begin(), update.weights.end(), model.begin());
    std::copy(trained_.begin(), trained_.end(), kept_.begin());
    stage_.reset();
}

}  // namespace fedling
