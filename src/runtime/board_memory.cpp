#include <fedling/c_api/footprint.hpp>
#include <fedling/federation/split_plan.hpp>
#include <fedling/runtime/firmware.hpp>
#include <fedling/support/model_fault.hpp>

#include "runtime/schema_bytes.hpp"

namespace fedling {
namespace {

Plan checked(const Result<Plan, ModelFault>& plan) {
    if (!plan) throw InputError(describe(plan.fault()));
    return *plan;
}

Plan training_plan(const Job& job, const TrainingSettings& settings, bool rows_in_place = false) {
    return checked(plan_training(job.model.architecture(), settings,
                                 {.kernels = &scalar_kernels(), .rows_in_place = rows_in_place}));
}

Plan worker_plan(const Job& job) {
    if (job.federation.split.cut == 0) return training_plan(job, worker_settings(job));
    Plan plan = or_throw(plan_split(Role::worker, job.model.architecture(), worker_settings(job),
                                    job.federation.split, {.kernels = &scalar_kernels()}))
                    .footprint();
    plan.architecture = job.model.architecture();  // It is sent every layer.
    return plan;
}

/// One row of zeros for each class, which makes a summary and a schema of the right sizes.
Dataset stand_in_rows(const Plan& plan, const SchemaRules& rules) {
    Table table{.rows = 1, .shape = {plan.inputs}};
    if (rules.task == Task::regression) {
        table.target_count = plan.outputs;
        table.targets.resize(plan.outputs);
    } else {
        table.labels.names = rules.classes;
        table.rows = class_count(plan.outputs);
        for (std::uint32_t code = 0; code < table.rows; ++code) {
            table.labels.codes.push_back(code);
            if (rules.classes.empty()) table.labels.names.push_back(std::to_string(code));
        }
    }
    table.features = std::vector<std::uint8_t>(std::size_t{table.rows} * plan.inputs);
    return Dataset(std::move(table));
}

}  // namespace

std::size_t board_predictor_bytes(const JobModel& model) {
    const Plan plan =
        checked(plan_inference(model.architecture(), 1, {.kernels = &scalar_kernels()}));
    return c_api::predictor_bytes(plan, c_api::board_state);
}

std::size_t board_trainer_bytes(const Job& job, bool rows_in_place) {
    const Plan plan = training_plan(job, job.training.settings(), rows_in_place);
    return c_api::trainer_bytes(plan, c_api::board_state);
}

std::size_t board_worker_bytes(const Job& job, const Dataset& train) {
    const Plan plan = worker_plan(job);
    SchemaRules rules = schema_rules(job);
    if (train.empty()) {
        rules.text.reset();
        rules.categories.clear();
    }
    const std::vector<std::byte> encoded =
        encode_summary({train.empty() ? stand_in_rows(plan, rules) : train}, job.model.input,
                       rules.needs_moments());
    const SummaryView summary = *parse_summary(encoded);
    const Schema schema = make_schema(decode_summary(summary), rules);
    const c_api::WorkerNeeds needs{.link_bytes = c_api::link_bytes({}, true),
                                   .summary_bytes = encoded.size(),
                                   .moment_columns = summary.moments.size(),
                                   .schema_bytes = encode_schema(schema, summary.layout).size(),
                                   .codec = job.federation.codec};
    return c_api::worker_bytes(plan, needs, c_api::board_state) +
           (job.federation.split.cut == 0 ? 0 : c_api::board_split_bytes);
}

}  // namespace fedling
