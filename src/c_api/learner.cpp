#include "c_api/learner.hpp"

#include <memory>
#include <utility>

#include "c_api/model.hpp"
#include "c_api/status.hpp"
#include "c_api/summary.hpp"

namespace fedling::c_api {
namespace {

using State = WorkerProtocol::State;

/// A slice ends at either limit, so that a radio's small buffer is emptied in time.
constexpr Milliseconds slice_time = 2;
constexpr int slice_samples = 16;

}  // namespace

Learner::Learner(std::string_view name, const fedling_data& data, Board& board, Memory memory,
                 Turns* turns) noexcept
    : data_(data),
      board_(board),
      turns_(turns),
      memory_(memory),
      job_start_(memory.used()),
      most_used_(memory.used()),
      protocol_(name, memory.size(), *this) {}

void Learner::restart() noexcept {
    const Name name = protocol_.name();
    std::construct_at(&protocol_, name.text(), memory_.size(), static_cast<WorkerHost&>(*this));
    training_.reset();
    failure_ = FEDLING_OK;
    if (!whole_) memory_.rewind(job_start_);
}

MutableBytes Learner::provide(Use use, std::size_t bytes) noexcept {
    if (use == Use::recipe) return {};
    if (use == Use::codec) return take_for_codec(bytes);
    whole_ = false;
    if (use == Use::parameters) return std::as_writable_bytes(parameters_);
    memory_.rewind(use == Use::layers ? job_start_ : layers_end_);
    const MutableBytes piece = memory_.take(bytes);
    if (use == Use::layers) {
        layers_end_ = memory_.used();
    } else {
        model_ = model_of(protocol_.architecture(), nullptr, piece);
        parameters_ = memory_.take<float>(plan_.parameters);
        cache_ = nullptr;
    }
    check_memory();
    return piece;
}

MutableBytes Learner::take_for_codec(std::size_t bytes) noexcept {
    Memory trial = memory_;
    trial.take(bytes);
    trial.take(plan_.arena_bytes);
    if (!trial.fits()) return {};
    most_used_ = std::max(most_used_, trial.used());
    return memory_.take(bytes);
}

void Learner::on_event(WorkerEvent event) noexcept {
    switch (event) {
        case WorkerEvent::job_received:
        case WorkerEvent::scoring_due:
        case WorkerEvent::gradient_received:
        case WorkerEvent::training_due: break;  // `work` sees these in the state.
        case WorkerEvent::schema_received: return prepare();
        case WorkerEvent::task_dropped:
            training_.reset();
            if (turns_ != nullptr) turns_->drop();
            if (const auto rejection = protocol_.rejection()) problem_ = status_of(*rejection);
            break;
        case WorkerEvent::interrupted: problem_ = FEDLING_CONNECTION_LOST; break;
        case WorkerEvent::ended:
            has_finished_ = status() == FEDLING_OK;
            whole_ |= has_finished_ && !is_split();
            problem_ = status();
            break;
    }
}

bool Learner::check_memory() noexcept {
    most_used_ = std::max(most_used_, memory_.used());
    if (!memory_.fits())
        protocol_.leave({Parting::model_too_large, memory_.used(), memory_.size()});
    return memory_.fits();
}

void Learner::fail(fedling_status status) noexcept {
    failure_ = status;
    protocol_.leave({.reason = Parting::unusable_data});
}

void Learner::describe() noexcept {
    // A model that cannot fit is refused now, before the leader counts on this worker.
    const auto plan = is_split()
                          ? turns_->plan(protocol_)
                          : plan_training(protocol_.architecture(), protocol_.job().training);
    if (plan) {
        plan_ = *plan;
        memory_.take<float>(plan_.parameters);
    }
    memory_.take(plan ? plan_.arena_bytes : SIZE_MAX);
    if (!check_memory()) return;
    memory_.rewind(layers_end_);
    const Bytes summary = summarize(data_, protocol_.job().needs_moments, memory_);
    if (check_memory()) protocol_.describe(summary);
}

void Learner::prepare() noexcept {
    fedling_sizes sizes;
    if (fedling_measure(&model_, &sizes) != FEDLING_OK) return fail(FEDLING_BAD_MODEL);
    const SchemaView schema = protocol_.schema();
    source_ = DataSource(data_, schema);
    if (source_.bind(schema.layout, plan_, memory_) == FEDLING_DATA_MISMATCH) {
        return fail(FEDLING_DATA_MISMATCH);
    }
    model_.parameters = parameters_.data();
    // The arena is the start of the rest, and is lent out between trainings.
    const std::size_t before_arena = memory_.used();
    memory_.take(plan_.arena_bytes);
    has_joined_ = check_memory();
    memory_.rewind(before_arena);
}

bool Learner::has_work() const noexcept {
    return protocol_.state() == State::describing ||
           (protocol_.state() == State::training && !(is_split() && turns_->is_waiting()));
}

void Learner::work() noexcept {
    report_news();
    if (protocol_.state() == State::describing) describe();
    if (protocol_.state() == State::training) is_split() ? take_turn() : train();
}

void Learner::report_news() noexcept {
    if (std::exchange(has_joined_, false)) {
        board_.report({.type = FEDLING_EVENT_JOINED}, protocol_.name());
    }
    if (problem_ != FEDLING_OK) board_.report_problem(std::exchange(problem_, FEDLING_OK));
    if (std::exchange(has_finished_, false)) {
        store();
        const message::Task& task = protocol_.task();
        board_.report({.type = FEDLING_EVENT_FINISHED, .round = task.round, .rounds = task.rounds});
    }
}

/// Stores the federation's model, as it has just arrived.
void Learner::store() noexcept {
    if (is_split()) return;
    const message::Task& task = protocol_.task();
    const std::uint32_t rounds_done = task.round - (task.is_final ? 0 : 1);
    if (board_.saves_after(rounds_done, task.is_final)) board_.store({model_, rounds_done});
}

/// Takes only memory that nothing else needs. A sensor's rows differ each time, so they get none.
void Learner::make_cache() noexcept {
    const std::uint64_t bytes = FrozenCache::memory_bytes(plan_, data_.rows, data_.targets == 0);
    if (data_.read != nullptr || bytes == 0 || bytes > memory_.size()) return;
    const std::size_t before = memory_.used();
    const auto place = memory_.take<FrozenCache>(1);
    const MutableBytes rows = memory_.take(static_cast<std::size_t>(bytes));
    if (!memory_.fits() || memory_.rest().size() < plan_.arena_bytes) return memory_.rewind(before);
    cache_ = std::construct_at(place.data(), plan_, data_.rows, data_.targets == 0, rows);
    most_used_ = std::max(most_used_, aligned(memory_.used()) + plan_.arena_bytes);
}

bool Learner::fill_cache() noexcept {
    if (cache_ == nullptr) make_cache();
    if (cache_ == nullptr || cache_->is_full()) return true;
    cache_->fill(source_, parameters_, memory_.rest(), 1);
    protocol_.report_activity();
    return false;
}

void Learner::train() noexcept {
    if (!training_) {
        if (!fill_cache()) return;
        store();
        const bool cached = cache_ != nullptr;
        training_.emplace(protocol_.assignment(), cached ? cache_->plan() : plan_,
                          cached ? cache_->trainable(parameters_) : parameters_, memory_.rest(),
                          cached ? cache_->samples() : source_);
    }
    const Instant end = board_.now() + slice_time;
    Trainer::State state = Trainer::State::running;
    for (int sample = 0; sample < slice_samples; ++sample) {
        state = training_->advance(1);
        if (state != Trainer::State::running || board_.now() >= end) break;
    }
    if (source_.met_bad_row()) return fail(FEDLING_BAD_DATA);
    protocol_.report_progress(training_->samples_done());
    if (state == Trainer::State::running) return;

    const Score score = training_->score();
    training_.reset();
    whole_ = state == Trainer::State::finished;
    end_training(state, score);
}

void Learner::take_turn() noexcept {
    Score score;
    const Trainer::State state = turns_->advance(protocol_, memory_.rest(), source_, score);
    if (source_.met_bad_row()) return fail(FEDLING_BAD_DATA);
    if (state != Trainer::State::running) end_training(state, score);
}

void Learner::end_training(Trainer::State state, const Score& score) noexcept {
    protocol_.finish_training(state, score);
    if (state != Trainer::State::finished) return;
    board_.report({.type = FEDLING_EVENT_ROUND,
                   .round = protocol_.task().round,
                   .rounds = protocol_.task().rounds,
                   .score = score_of(score)});
}

fedling_status Learner::status() const noexcept {
    if (!protocol_.ended()) return FEDLING_BUSY;
    if (protocol_.state() == State::finished) return FEDLING_OK;
    return failure_ != FEDLING_OK ? failure_ : status_of(protocol_.parting().reason);
}

MutableBytes Learner::spare() const noexcept {
    Memory free = memory_;
    if (protocol_.ended() && !whole_) free.rewind(job_start_);
    if (training_ || (is_split() && protocol_.state() == State::training))
        free.take(plan_.arena_bytes);
    return free.rest();
}

}  // namespace fedling::c_api
