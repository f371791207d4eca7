#include "runtime/worker_driver.hpp"

#include <memory>
#include <new>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

#include "runtime/held_out.hpp"
#include "runtime/parting_words.hpp"
#include "runtime/schema_bytes.hpp"

namespace fedling {
namespace {

struct Outcome {
    Trainer::State state = Trainer::State::running;
    Score score;
    std::optional<Evaluation> held_out;
};

/// Trains in slices of a few milliseconds, however large the model, so that it can be stopped.
Trainer::State train_in_slices(LocalTraining& training, const std::stop_token& stop,
                               std::atomic<std::uint32_t>& samples) {
    constexpr Milliseconds slice_time = 4;
    Trainer::State state = Trainer::State::running;
    for (std::uint32_t budget = 16; state == Trainer::State::running && !stop.stop_requested();) {
        const Instant start = EventLoop::now();
        const std::uint64_t before = training.samples_done();
        state = training.advance(budget);
        samples += static_cast<std::uint32_t>(training.samples_done() - before);
        if (EventLoop::now() - start < slice_time && budget < 1U << 16) budget *= 2;
    }
    return state;
}

}  // namespace

WorkerDriver::WorkerDriver(EventLoop& loop, Setup setup)
    : loop_(loop),
      setup_(std::move(setup)),
      protocol_(setup_.name, setup_.memory_bytes, *this),
      timer_(loop, [this] { tick(); }),
      loader_(loop),
      trainer_(loop) {
    timer_.set(protocol_.deadline());
}

void WorkerDriver::tick() {
    samples_done_ += unreported_samples_.exchange(0);
    protocol_.report_progress(samples_done_);
    if (is_active_) protocol_.report_activity();
    protocol_.advance(EventLoop::now());
    timer_.set(protocol_.deadline());
    setup_.changed();
}

MutableBytes WorkerDriver::provide(Use use, std::size_t bytes) noexcept {
    try {
        switch (use) {
            case Use::layers: return layers_.resize(bytes);
            case Use::recipe:
                recipe_.resize(bytes);
                return std::as_writable_bytes(std::span(recipe_));
            case Use::schema: return schema_.resize(bytes);
            case Use::codec: return codec_.resize(codec_fits_ ? bytes : 0);
            case Use::parameters: return parameters_.resize(bytes);
        }
    } catch (const std::bad_alloc&) {
        error_ = std::current_exception();
    }
    return {};
}

void WorkerDriver::on_event(WorkerEvent event) noexcept {
    try {
        switch (event) {
            case WorkerEvent::job_received:
                timer_.set(protocol_.deadline());  // The job sets the pace of the heartbeats.
                plan();
                return describe_data();
            case WorkerEvent::schema_received: return prepare_samples();
            case WorkerEvent::training_due: return split_plan_ ? begin_turn() : train();
            case WorkerEvent::gradient_received: return continue_turn();
            case WorkerEvent::scoring_due: return score_final_model();
            case WorkerEvent::task_dropped:
                trainer_.cancel();
                if (!protocol_.rejection()) return;
                return log(fmt::format("round {}: the leader did not use this worker's update: {}",
                                       protocol_.task().round, describe(*protocol_.rejection())));
            case WorkerEvent::interrupted:
                return log(fmt::format("lost the leader, and waiting for it: {}",
                                       describe(protocol_.parting()).cause));
            case WorkerEvent::ended: return trainer_.cancel();
        }
    } catch (...) {
        fail(std::current_exception());
    }
}

void WorkerDriver::fail(const std::exception_ptr& error) noexcept {
    if (protocol_.ended()) return;
    error_ = error;
    protocol_.leave({.reason = Parting::unusable_data});
}

Result<std::size_t, ModelFault> WorkerDriver::plan_within(std::size_t budget_bytes) {
    const message::Job& job = protocol_.job();
    const PlanOptions options{.budget_bytes = budget_bytes};
    split_plan_.reset();
    if (job.split.cut != 0) {
        const auto plan =
            plan_split(Role::worker, protocol_.architecture(), job.training, job.split, options);
        if (!plan) return plan.fault();
        return split_plan_.emplace(*plan).memory_bytes;
    }
    const auto plan = plan_training(protocol_.architecture(), job.training, options);
    if (!plan) return plan.fault();
    plan_ = *plan;
    return plan_.arena_bytes;
}

void WorkerDriver::plan() {
    const ModelSizes sizes = *measure(protocol_.own_layers());
    const std::size_t model_bytes = sizes.parameters * sizeof(float);
    const std::size_t codec_bytes = WorkerCodec::memory_bytes(
        protocol_.job().codec.type, sizes.parameters - sizes.frozen_parameters);
    const std::size_t limit = setup_.memory_bytes == 0 ? SIZE_MAX : setup_.memory_bytes;
    const auto plan_beside = [&](std::size_t bytes) {
        return plan_within(limit - std::min(limit, bytes));
    };
    const auto with_codec = plan_beside(model_bytes + codec_bytes);
    codec_fits_ = static_cast<bool>(with_codec);
    const auto plan = codec_fits_ ? with_codec : plan_beside(model_bytes);
    if (!plan) {
        return protocol_.leave(
            {Parting::model_too_large, model_bytes + plan.fault().found, setup_.memory_bytes});
    }
    if (!codec_fits_) {
        log(fmt::format(
            "the job's codec needs {} more than this worker has; using float32",
            counted(model_bytes + codec_bytes + with_codec.fault().found - limit, "byte")));
    }
    arena_ = Arena(*plan);
    spare_bytes_ = setup_.memory_bytes == 0
                       ? FeatureStore::usual_limit_bytes()
                       : limit - model_bytes - (codec_fits_ ? codec_bytes : 0) - *plan;
}

void WorkerDriver::describe_data() {
    if (protocol_.state() != WorkerProtocol::State::describing || loader_.busy()) return;
    const message::Job& job = protocol_.job();
    // A worker that reconnects is sent the job again, but need not read its file again.
    const bool loaded = rows_ && rows_->recipe == recipe_;
    const auto rows = std::make_shared<Rows>(loaded ? *rows_ : Rows{.recipe = recipe_});
    const auto load = [this, rows, loaded, job](const std::stop_token&) {
        if (!loaded) rows->data = setup_.load(rows->recipe);
        rows->summary = encode_summary(rows->data, job.input, job.needs_moments);
    };
    loader_.start(load, [this, rows, loaded, job](const std::exception_ptr& error) {
        const message::Job& latest = protocol_.job();
        if (error) {
            fail(error);
        } else {
            rows_ = std::move(*rows);
            for (const std::string& note : notes_of(rows_->data)) {
                if (!loaded) log(note);
            }
            const bool current = rows_->recipe == recipe_ && job.input == latest.input &&
                                 job.needs_moments == latest.needs_moments;
            current ? protocol_.describe(rows_->summary) : describe_data();
        }
        setup_.changed();
    });
}

void WorkerDriver::prepare_samples() {
    decoded_schema_ = decode_schema(protocol_.schema());
    const std::uint32_t outputs = split_plan_ ? split_plan_->outputs : plan_.outputs;
    samples_.emplace(rows_->data.train, decoded_schema_, protocol_.architecture(), outputs);
    features_.emplace(rows_->data.train.has_labels(), spare_bytes_);
    std::string rows = counted(samples_->size(), "row");
    held_out_.reset();
    if (split_plan_) {
        rows += fmt::format(", to train the first {}", counted(protocol_.job().split.cut, "layer"));
    } else if (!rows_->data.test.empty()) {
        held_out_.emplace(rows_->data.test, decoded_schema_, protocol_.architecture(),
                          plan_.outputs);
        rows += fmt::format(", and {} held out", held_out_->size());
    }
    log(fmt::format("joined as {} with {}", in_quotes(setup_.name), rows));
    if (split_plan_)
        log("the leader keeps the other layers, so this worker can score no rows, and its model "
            "will end at the cut");
}

void WorkerDriver::train() {
    samples_done_ = 0;
    unreported_samples_ = 0;
    const auto outcome = std::make_shared<Outcome>();
    const auto work = [this, outcome, assignment = protocol_.assignment(),
                       parameters = protocol_.parameters()](const std::stop_token& stop) {
        outcome->held_out = score(parameters);
        is_active_ = true;
        const Lesson lesson =
            features_->shorten({plan_, parameters, *samples_}, arena_.bytes(), setup_.executor,
                               [&stop] { return !stop.stop_requested(); });
        is_active_ = false;
        LocalTraining training(assignment, lesson.plan, lesson.parameters, arena_.bytes(),
                               lesson.samples, setup_.executor);
        outcome->state = train_in_slices(training, stop, unreported_samples_);
        outcome->score = training.score();
    };
    trainer_.start(work, [this, outcome](const std::exception_ptr& error) {
        if (error) fail(error);
        if (outcome->state == Trainer::State::finished) report(outcome->score, outcome->held_out);
        if (outcome->held_out) protocol_.report_score(message_of(*outcome->held_out));
        protocol_.finish_training(outcome->state, outcome->score);
        setup_.changed();
    });
}

void WorkerDriver::score_final_model() {
    const auto work = [this, parameters = protocol_.parameters()](const std::stop_token&) {
        final_score_ = score(parameters);
    };
    trainer_.start(work, [this](const std::exception_ptr& error) {
        if (!error) protocol_.report_score(message_of(*final_score_));
        protocol_.finish();
        setup_.changed();
    });
}

/// Runs off the loop's thread.
std::optional<Evaluation> WorkerDriver::score(std::span<const float> parameters) {
    if (!held_out_) return std::nullopt;
    is_active_ = true;
    const Evaluation result = score_held_out(plan_, parameters, arena_.bytes(), *held_out_,
                                             decoded_schema_, setup_.executor);
    is_active_ = false;
    return result;
}

void WorkerDriver::report(const Score& score, const std::optional<Evaluation>& held_out) const {
    if (!setup_.on_round) return;
    WorkerReport report{.round = protocol_.task().round,
                        .rounds = protocol_.task().rounds,
                        .examples = score.samples,
                        .train_loss = score.loss(),
                        .held_out = held_out};
    if (rows_->data.train.has_labels()) report.train_accuracy = score.accuracy();
    setup_.on_round(report);
}

void WorkerDriver::log(const std::string& line) const {
    if (setup_.log) setup_.log(printable(line));
}

Model WorkerDriver::outcome() const {
    if (error_) std::rethrow_exception(error_);
    if (protocol_.state() != WorkerProtocol::State::finished) {
        throw_parting(protocol_.parting(), "worker " + in_quotes(setup_.name));
    }
    const Architecture architecture = protocol_.own_layers();
    const std::span<const float> parameters = protocol_.parameters();
    const ReadRules reading = recipe_rules(recipe_);
    Job job{.model = {architecture.input, {architecture.layers.begin(), architecture.layers.end()}},
            .data = {.target = reading.target,
                     .ignore = reading.ignore,
                     .missing = reading.missing,
                     .csv = reading.csv,
                     .text = reading.text,
                     .image = reading.image},
            .training = {.loss = protocol_.job().training.loss}};
    Schema schema = decode_schema(protocol_.schema());
    if (split_plan_) {  // Its outputs are activations, and stand for no class or target.
        job.training.loss = Loss::mean_squared_error;
        if (!schema.targets.empty()) job.data.target = std::exchange(schema.targets, {});
        schema.classes.clear();
        schema.target_scalings.clear();
    }
    return {job, std::move(schema), {parameters.begin(), parameters.end()}};
}

}  // namespace fedling
