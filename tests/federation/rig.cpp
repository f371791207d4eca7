#include "federation/rig.hpp"

#include <algorithm>
#include <utility>

#include <fedling/nn/initialize.hpp>

#include "runtime/schema_bytes.hpp"

namespace fedling::rig {
namespace {

constexpr TrainingSettings training{.learning_rate = 0.1F, .batch_size = 4};
constexpr std::string_view recipe = "a recipe that firmware skips";

ByteVector label_entries(const std::vector<std::string>& labels) {
    return written_by([&](ByteWriter& writer) {
        for (const std::string& label : labels) write_label(writer, label);
    });
}

}  // namespace

std::vector<float> Scenario::initial_model() const {
    std::vector<float> model(measure(architecture())->parameters);
    initialize_parameters(architecture(), seed, model);
    return model;
}

Rows::Rows(std::string_view name) {
    Random random(derive_seed(1, name));
    for (std::uint32_t count = 12 + random.below(12); labels.size() < count;) {
        labels.push_back(random.below(3));
        for (std::uint32_t column = 0; column < 4; ++column) {
            features.push_back(random.uniform() + (column == labels.back() ? 1.0F : 0.0F));
        }
    }
}

std::vector<float> train_alone(const Scenario& scenario, std::string_view name, std::uint32_t round,
                               std::span<const float> model) {
    const Rows rows(name);
    const ArraySource samples = rows.source();
    const Plan plan = *plan_training(scenario.architecture(), training);
    std::vector<float> weights(model.begin(), model.end());
    ByteVector arena(plan.arena_bytes);
    const message::Job job{.seed = scenario.seed,
                           .training = training,
                           .local_epochs = scenario.federation.local_epochs};
    LocalTraining local({job, {.round = round}, name}, plan, weights, arena, samples);
    while (local.advance(UINT32_MAX) == Trainer::State::running) {
    }
    return weights;
}

ByteVector summary_bytes(std::uint32_t rows, const std::vector<std::string>& classes,
                         const std::vector<std::string>& columns,
                         const std::vector<Moments>& moments) {
    const ByteVector class_entries = label_entries(classes);
    const ByteVector column_entries = label_entries(columns);
    const SummaryView summary{
        .rows = rows,
        .layout = {.features = columns.empty() ? 4 : static_cast<std::uint32_t>(columns.size()),
                   .columns = {static_cast<std::uint32_t>(columns.size()), column_entries},
                   .classes = {static_cast<std::uint32_t>(classes.size()), class_entries}},
        .moments = PackedArray<Moments>(std::span(moments))};
    return written_by([&](ByteWriter& writer) { encode(writer, summary); });
}

ByteVector framed_body(Bytes body) {
    MessageWriter writer;
    writer.send_data(body);
    ByteVector bytes(2 * body.size() + 2 * message_header_bytes);
    bool ended = false;
    bytes.resize(writer.transmit(bytes, [&] {
        if (!ended) writer.send(message::End{});
        return !std::exchange(ended, true);
    }));
    return bytes;
}

bool Store::reserve(Key key, std::size_t bytes, bool urgent) noexcept {
    FEDLING_ASSERT(!entries.contains(key));
    if (entries.size() >= room && !urgent) return false;
    entries[key].resize(bytes);
    return true;
}

void Store::write(Key key, std::size_t offset, Bytes piece) noexcept {
    FEDLING_ASSERT(offset + piece.size() <= entries[key].size());
    std::copy(piece.begin(), piece.end(), entries[key].data() + offset);
}

Bytes Store::load(Key key, std::size_t bytes) noexcept {
    FEDLING_ASSERT(entries.contains(key) && bytes <= entries[key].size());
    return std::span(entries[key]).first(bytes);
}

void Store::release(Key key) noexcept {
    FEDLING_ASSERT(entries.erase(key) == 1);
}

Leader::Leader(Scenario settings, Strategy* strategy, const Saved& from)
    : scenario(std::move(settings)),
      model(from.model.empty() ? scenario.initial_model() : from.model),
      sums(model.size() - measure(scenario.architecture())->frozen_parameters),
      fedavg(scenario.federation.weighting, sums),
      split(make_split()),
      memory(LeaderProtocol::memory_bytes(config()), std::byte{0xAA}),
      protocol(config(), model,
               split                 ? *split
               : strategy != nullptr ? *strategy
               : scenario.federation.strategy == StrategyType::replace
                   ? static_cast<Strategy&>(replace)
                   : fedavg,
               store, *this, memory),
      saved(from) {
    if (saved.schema.empty()) return;
    for (const Saved::Member& member : saved.roster) {
        protocol.restore(member.name, member.rows, member.lapsed, member.counted_in);
    }
    FEDLING_ASSERT(saved.model.empty() || protocol.restore_codec(saved.codec_state));
    protocol.begin(saved.schema, saved.rounds_done);
    protocol.next_round();
}

std::optional<SplitLeader> Leader::make_split() {
    if (scenario.federation.split.cut == 0) return std::nullopt;
    const SplitPlan plan =
        *plan_split(Role::leader, scenario.architecture(), training, scenario.federation.split);
    split_memory.resize(plan.memory_bytes);
    return SplitLeader(plan, model, split_memory, false);
}

LeaderConfig Leader::config() {
    return {.seed = scenario.seed,
            .architecture = scenario.architecture(),
            .training = training,
            .federation = scenario.federation,
            .recipe = bytes_of(recipe),
            .expected = {.features = 4},
            .max_workers = scenario.federation.workers + 2,
            .max_connections = scenario.federation.workers + 4,
            .send_at_once = scenario.send_at_once,
            .random_start = true,
            .split = split ? &*split : nullptr};
}

void Leader::settle_schema() {
    ByteVector scratch(protocol.pool_bytes());
    const auto summary = protocol.pool(scratch);
    if (!summary) {
        pool_fault = summary.fault();
        return protocol.stop(Parting::run_failed);
    }
    if (protocol.phase() != LeaderProtocol::Phase::pooling) return;
    pooled = written_by([&](ByteWriter& writer) { encode(writer, *summary); });
    saved.schema =
        written_by([&](ByteWriter& writer) { encode(writer, SchemaView{summary->layout}); });
    protocol.begin(saved.schema);
}

void Leader::follow() {
    if (protocol.phase() == LeaderProtocol::Phase::pooling) settle_schema();
    if (protocol.phase() != LeaderProtocol::Phase::between_rounds) return;
    if (protocol.rounds_done() > 0) results.push_back(protocol.result());
    saved.rounds_done = protocol.rounds_done();
    saved.model = model;
    saved.codec_state = written_by([&](ByteWriter& writer) { protocol.codec().save(writer); });
    saved.roster.clear();
    for (const WorkerId worker : protocol.roster().by_name()) {
        const Member& member = protocol.roster()[worker];
        if (member.status == Member::Status::applying) continue;
        saved.roster.push_back({std::string(member.name.text()), member.rows,
                                member.status == Member::Status::lapsed, member.counted_in});
    }
    protocol.next_round();
}

void Leader::on_event(const LeaderEvent& event) noexcept {
    events.push_back({event.type, std::string(event.worker), event.parting, event.rejection});
}

std::vector<Leader::Event> Leader::events_of(LeaderEvent::Type type) const {
    std::vector<Event> found;
    std::copy_if(events.begin(), events.end(), std::back_inserter(found),
                 [&](const Event& event) { return event.type == type; });
    return found;
}

Worker::Worker(const std::string& name, std::size_t memory_bytes)
    : rows(name),
      summary(summary_bytes(static_cast<std::uint32_t>(rows.labels.size()))),
      protocol(name, memory_bytes, *this),
      memory_bytes_(memory_bytes),
      samples_(rows.source()) {}

MutableBytes Worker::provide(Use use, std::size_t bytes) noexcept {
    if (use == Use::recipe || bytes > memory_bytes_) return {};
    if (use == Use::codec && !has_codec_memory) return {};
    ByteVector fresh(bytes);
    if (use == Use::parameters && memory_[use].size() == bytes) {
        const std::size_t frozen = measure(protocol.architecture())->frozen_parameters;
        std::copy_n(memory_[use].begin(), frozen * sizeof(float), fresh.begin());
    }
    return memory_[use] = std::move(fresh);
}

void Worker::plan_turns(std::size_t model_bytes) {
    const auto plan = plan_split(
        Role::worker, protocol.architecture(), protocol.job().training, protocol.job().split,
        {.budget_bytes = memory_bytes_ - std::min(memory_bytes_, model_bytes)});
    if (!plan || plan->stage.inputs != 4 || plan->outputs != 3) {
        return protocol.leave({.reason = Parting::unusable_data});
    }
    arena_.resize(split_plan_.emplace(*plan).memory_bytes);
    protocol.describe(summary);
}

void Worker::plan() {
    const std::size_t model_bytes = measure(protocol.own_layers())->parameters * sizeof(float);
    split_plan_.reset();
    if (protocol.job().split.cut != 0) return plan_turns(model_bytes);
    const auto plan =
        plan_training(protocol.architecture(), protocol.job().training,
                      {.budget_bytes = memory_bytes_ - std::min(memory_bytes_, model_bytes)});
    if (!plan) {
        protocol.leave({Parting::model_too_large, model_bytes + plan.fault().found, memory_bytes_});
    } else if (plan->inputs != 4 || plan->outputs != 3) {
        protocol.leave({.reason = Parting::unusable_data});
    } else {
        plan_ = *plan;
        arena_.resize(plan_.arena_bytes);
        protocol.describe(summary);
    }
}

void Worker::on_event(WorkerEvent event) noexcept {
    if (event == WorkerEvent::job_received) plan();
    if (event == WorkerEvent::task_dropped) training_.reset();
    if (event == WorkerEvent::training_due && split_plan_) {
        split.begin(*split_plan_, {protocol.job(), protocol.task()}, protocol.parameters(), arena_,
                    samples_);
    } else if (event == WorkerEvent::training_due) {
        ++trainings_begun;
        training_.emplace(protocol.assignment(), plan_, protocol.parameters(), arena_, samples_);
    }
}

void Worker::work(std::uint32_t samples) {
    if (protocol.state() != WorkerProtocol::State::training) return;
    if (split_plan_) {
        const Trainer::State state = split.advance();
        if (state != Trainer::State::running) protocol.finish_training(state, split.score());
        return;
    }
    const Trainer::State state = training_->advance(samples);
    protocol.report_progress(training_->samples_done());
    if (state != Trainer::State::running) protocol.finish_training(state, training_->score());
}

}  // namespace fedling::rig
