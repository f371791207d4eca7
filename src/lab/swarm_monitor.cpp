#include <fedling/lab/swarm_monitor.hpp>

#include <algorithm>
#include <cmath>
#include <string>

namespace fedling::swarm {
namespace {

constexpr Milliseconds listing_time = 60'000;
/// A network that has not learnt by then is stuck.
constexpr std::size_t max_charted_epochs = 250;

/// The report that says which lesson a group is in: Z's or, without Z, anyone's.
const Report& guide_of(const Team& team, Instant now) {
    if (team.presence(Role::z, now) != Presence::missing) return team[Role::z];
    for (const Role role : neuron_roles) {
        if (team.presence(role, now) != Presence::missing) return team[role];
    }
    return team[Role::z];
}

Presence presence_in(const Report& guide, const Team& team, Role role, Instant now) {
    const Presence presence = team.presence(role, now);
    const bool has_joined = team[role].shares_run_with(guide);
    return presence == Presence::here && !has_joined ? Presence::missing : presence;
}

Record describe_neuron(Role role, Presence presence, const Report& report) {
    constexpr std::array names{"missing", "clash", "here"};
    Record record{{"role", std::string(1, letter_of(role))},
                  {"presence", names[static_cast<std::size_t>(presence)]}};
    if (presence != Presence::here) return record;
    const auto weights = std::span(report.weights).first(lesson(report.lesson).sinks(role).size());
    return record.add({{"value", report.value},
                       {"bias", report.bias},
                       {"weights", std::vector(weights.begin(), weights.end())}});
}

/// Z's state, and what the network would say to each example.
Record describe_answers(const Team& team) {
    const Report& output = team[Role::z];
    const Lesson& plan = lesson(output.lesson);
    std::vector<Record> answers;
    for (std::uint32_t number = 0; number < plan.example_count(); ++number) {
        const Report said = predict(team.reports(), plan.example(number));
        answers.push_back({{"value", said.value}, {"yes", says_yes(said)}});
        if (plan.teacher == Teacher::examples) answers.back().add("goal", plan.answer_to(number));
    }
    return {{"counts", std::vector<int>{output.counts[0], output.counts[1]}},
            {"sum", output.sum},
            {"yes", says_yes(output)},
            {"step", output.step},
            {"taught", std::vector<int>{output.taught[0], output.taught[1]}},
            {"nudge", output.nudge},
            {"training", output.training},
            {"learnt", has_learnt(output)},
            {"answers", answers}};
}

Record describe_team(const Team& team, Instant now) {
    const Report& guide = guide_of(team, now);
    const Lesson& plan = lesson(guide.lesson);
    std::vector<Record> neurons;
    bool is_whole = true;
    for (const Role role : plan.roles()) {
        const Presence presence = presence_in(guide, team, role, now);
        neurons.push_back(describe_neuron(role, presence, team[role]));
        is_whole = is_whole && presence == Presence::here;
    }
    Record record{{"lesson", guide.lesson}, {"top_count", plan.top_count}, {"neurons", neurons}};
    if (is_whole) record.add("output", describe_answers(team));
    return record;
}

}  // namespace

void Monitor::hear(Bytes packet, Instant now) {
    const std::optional<Report> report = decode(packet);
    if (!report || report->reminder) return;
    Group& group = groups_[report->group];
    const Report before = group.team[Role::z];
    if (!group.team.hear(*report, now)) return;
    group.listed_until = now + listing_time;
    if (report->role == Role::z) note_error(group, before);
}

void Monitor::note_error(Group& group, const Report& before) {
    const Report& output = group.team[Role::z];
    if (!output.shares_run_with(before)) group.epochs.clear();
    const Lesson& plan = lesson(output.lesson);
    if (plan.teacher != Teacher::examples || output.step <= before.step) return;

    const std::size_t epoch = (output.step - 1U) / plan.example_count();
    if (epoch >= max_charted_epochs) return;
    group.epochs.resize(epoch + 1);
    group.epochs.back().total_error += std::fabs(output.nudge) / plan.learning_rate;
    ++group.epochs.back().examples;
}

std::vector<Record> Monitor::describe(Instant now) const {
    std::vector<Record> records;
    for (std::uint8_t number = 0; number < group_count; ++number) {
        const Group& group = groups_[number];
        if (now >= group.listed_until) continue;
        std::vector<float> errors;
        errors.reserve(group.epochs.size());
        for (const Epoch& epoch : group.epochs) {
            errors.push_back(
                epoch.examples == 0 ? NAN : epoch.total_error / static_cast<float>(epoch.examples));
        }
        records.push_back(
            Record{{"group", number}}.add(describe_team(group.team, now)).add("errors", errors));
    }
    return records;
}

}  // namespace fedling::swarm
