#include "runtime/parting_words.hpp"

#include <fmt/core.h>

#include <fedling/runtime/federation.hpp>
#include <fedling/support/text.hpp>

namespace fedling {
namespace {

struct RejectionWords {
    std::string_view name;
    std::string_view cause;
};

RejectionWords words_for(Rejection reason) noexcept {
    static_assert(limits::weight == 65'536);
    switch (reason) {
        case Rejection::round_over: return {"round_over", "the round reached its deadline first"};
        case Rejection::diverged: return {"diverged", "its training diverged"};
        case Rejection::not_finite: return {"not_finite", "it has a value that is not finite"};
        case Rejection::out_of_range: return {"out_of_range", "it has a weight beyond +/-65536"};
        case Rejection::wrong_size: return {"wrong_size", "it has the wrong number of weights"};
        case Rejection::wrong_round: return {"wrong_round", "it belongs to another round"};
        case Rejection::wrong_job: return {"wrong_job", "it belongs to another job"};
        case Rejection::duplicate: return {"duplicate", "it arrived twice"};
        case Rejection::impossible_examples:
            return {"impossible_examples", "it claims an impossible number of examples"};
    }
    return {"unknown", "for a reason that this release does not know"};
}

Diagnosis words(std::string cause, std::string fix = {}) {
    return {.cause = std::move(cause), .fix = std::move(fix)};
}

}  // namespace

Diagnosis describe(const message::Goodbye& why) {
    const std::string label = in_quotes(why.label.text());
    const std::string time = in_seconds(static_cast<Milliseconds>(why.limit));
    const std::string same_columns = "give every worker the same columns, or use data.ignore";
    switch (why.reason) {
        case Parting::finished:
            return words("the run was already over", "ask the leader's operator for the model");
        case Parting::stopped: return words("it was stopped");
        case Parting::run_failed: return words("the leader's run failed", "see the leader's log");
        case Parting::wrong_version:
            return words(fmt::format("the worker speaks version {} of the protocol, and the leader "
                                     "version {}",
                                     why.found, why.limit),
                         fmt::format("update Fedling on the {}",
                                     why.found < why.limit ? "worker" : "leader"));
        case Parting::malformed:
            return words(fmt::format("a message of type {} was damaged or out of turn", why.found));
        case Parting::wrong_name:
            return words("the worker's key was made for the name " + label, "use that name");
        case Parting::replaced:
            return words("another connection came under the worker's name",
                         "give each worker a --name or a --key of its own");
        case Parting::no_room:
            return words(why.limit == 0
                             ? "the leader has no room for the worker's summary"
                             : "the leader has room for " + counted(why.limit, "worker"));
        case Parting::stalled: return words("the worker made no progress for " + time);
        case Parting::unsupported_job:
            return words("the job has a layer or a setting that the worker does not know",
                         "update Fedling on the worker");
        case Parting::model_too_large:
            return words(
                fmt::format(
                    "the model does not fit: it needs {} bytes, and the worker {}", why.found,
                    why.limit == 0 ? "could not get them" : fmt::format("has {}", why.limit)),
                "use a smaller model, SGD without momentum, or a worker with more memory");
        case Parting::unusable_data:
            return words("the worker cannot use its data for this job", "see the worker's log");
        case Parting::wrong_features:
            return words(fmt::format("the worker's rows have {}, and the model takes {}",
                                     counted(why.found, "feature"), why.limit),
                         "check the worker's file, model.input and data.ignore");
        case Parting::wrong_targets:
            return words(fmt::format("the worker's rows have {}, and the job needs {}",
                                     counted(why.found, "regression target"), why.limit),
                         "check the worker's data, data.target and training.loss");
        case Parting::unknown_column:
            return words("the worker has the column " + label + ", and the federation has not",
                         same_columns);
        case Parting::missing_column:
            return words("the worker lacks the column " + label, same_columns);
        case Parting::unknown_class:
            return words("the worker has the class " + label + ", and the federation has not",
                         "remove those rows, or begin a run that lists it in data.classes");
        case Parting::cannot_split:
            return words(
                "the job is split learning, which a relay cannot pass on, and firmware "
                "does only if it asks to",
                "leave out federation.split, or use a worker that can");
        case Parting::connection_lost: return words("the connection was lost");
        case Parting::silent: return words("the connection was silent for " + time);
        case Parting::too_many_classes:
            return words(fmt::format("the workers have more classes than the {} that the model "
                                     "tells apart; one of them is {}",
                                     why.limit, label),
                         "give the last layer a unit for each class, and check data.target");
        case Parting::leader_gone:
            return words("the leader has been gone for " + time,
                         "start the leader again, and then this worker");
    }
    return words(
        fmt::format("reason {}, which this release does not know", static_cast<int>(why.reason)));
}

bool is_bad_input(Parting reason) noexcept {
    return reason == Parting::wrong_version || reason == Parting::wrong_name ||
           reason == Parting::replaced ||
           (reason >= Parting::unsupported_job && reason <= Parting::cannot_split);
}

void throw_parting(const message::Goodbye& why, const std::string& who) {
    Diagnosis diagnosis = describe(why);
    diagnosis.place = who;
    if (why.reason == Parting::stopped) throw Stopped(diagnosis);
    if (is_bad_input(why.reason)) throw InputError(diagnosis);
    throw RunError(diagnosis);
}

std::string describe(Rejection reason) {
    return std::string(words_for(reason).cause);
}

std::string_view name_of(Rejection reason) noexcept {
    return words_for(reason).name;
}

std::string in_seconds(Milliseconds time) {
    return fmt::format("{:g} s", static_cast<double>(time) / 1000);
}

}  // namespace fedling
