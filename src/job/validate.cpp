#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include <fedling/federation/batches.hpp>
#include <fedling/job/job.hpp>
#include <fedling/link/settings.hpp>
#include <fedling/spec/limits.hpp>
#include <fedling/support/model_fault.hpp>
#include <fedling/support/text.hpp>

#include "job/fields.hpp"

namespace fedling {
namespace {

[[noreturn]] void refuse(const ModelFault& fault, const std::string& file) {
    Diagnosis diagnosis = describe(fault);
    diagnosis.file = file;
    throw InputError(diagnosis);
}

class JobChecker {
public:
    explicit JobChecker(const Job& job) : job_(job) {}

    void check_training() const {
        if (const auto fault = check(worker_settings(job_), job_.model.architecture())) {
            refuse(*fault, job_.source);
        }
        within("training.epochs", job_.training.epochs, 1, most_passes);
        const Schedule& schedule = job_.training.schedule;
        share("training.schedule.factor", schedule.factor);
        within("training.schedule.every", schedule.every, 1, most_passes);
        within("training.schedule.floor", schedule.floor, 0, 1);
        within("training.schedule.warmup", schedule.warmup, 0, most_passes);
        within("training.early_stopping.min_delta", job_.training.early_stopping.min_delta, 0, 1e9);
    }

    /// A lone value less its own mean is zero, so nothing of the row would get through.
    void check_batch_norm() const {
        if (job_.training.batch_size > 1) return;
        const Architecture model = job_.model.architecture();
        for (std::size_t index = frozen_layers(model); index < model.layers.size(); ++index) {
            if (model.layers[index].type != LayerType::batch_norm) continue;
            const Shape shape = measure_first(model, index).output;
            require(shape.values() > shape.axes().back(), "training.batch_size",
                    fmt::format("is 1, which leaves the batch_norm of model.layers[{}] one value "
                                "to normalise",
                                index),
                    "raise it, or remove that layer");
        }
    }

    void check_strategy() const {
        const JobFederation& federation = job_.federation;
        within("federation.server_learning_rate", federation.server_learning_rate.value_or(1), 1e-9,
               1000);
        within("federation.server_momentum", federation.server_momentum, 0, 0.9999);
        within("federation.trim", federation.trim, 0, 0.5);
        within("federation.clip_norm", federation.clip_norm, 0, 1e9);
    }

    void check_files() const {
        for (const DataFile& source : job_.data.train) {
            require(!source.file.empty(), "data.train", "names no file", R"(add "file")");
        }
        check_set_apart("data.test", job_.data.test);
        check_set_apart("data.validation", job_.data.validation);
        const JobTest& validation = job_.data.validation;
        require(validation.file.empty() || validation != job_.data.test, "data.validation",
                "is the test set, whose score would then flatter the model",
                R"(take it from the training rows, as in {"random_fraction": 0.2})");
        validate(job_.data.csv, job_.source);
        const float factor = 1 / job_.data.divide_by;
        require(std::isfinite(factor) && factor > 0, "data.divide_by", "must be above 0",
                "use 255 for 8-bit images");
    }

    void check_base() const {
        const auto& base = job_.base;
        require(
            !base || (base->layers > 0 && base->layers <= job_.model.layers.size() &&
                      base->parameters.size() <= measure(job_.model.architecture())->parameters),
            "base", "does not match the model's first layers", "set it with start_from");
    }

    void check_text() const {
        const JobData& data = job_.data;
        const auto text = text_rules(job_);
        if (!text) return;
        require(!text->column.empty(), "data.text", "names no column", R"(add "column")");
        require(data.features.empty() && data.categories.empty(), "data.text",
                "is the model's only input", "remove data.features and data.categories");
        require(data.divide_by == 1, "data.divide_by", "would spoil the indices of words",
                "remove it");
        const Shape input = job_.model.input;
        require(input.rank == 1 && text->length.value_or(input.values()) == input.values(),
                "model.input", "must be the length of a sentence",
                fmt::format("set it to [{}]", text->length.value_or(input.sizes[0])));
        const Layer& first = job_.model.layers[0];
        require(first.type == LayerType::embedding, "model.layers[0]", "cannot take words",
                R"(begin with {"type": "embedding", "vocabulary": 10001, "dimensions": 8})");
        within("data.text.words", *text->words, 1, limits::layer_values - 1);
        require(
            *text->words < first.vocabulary, "data.text.words",
            "is more than the embedding has room for, beside the padding",
            fmt::format("leave it out, or set model.layers.0.vocabulary to {}", *text->words + 1));
        within("data.text.min_rows_to_share", text->min_rows_to_share, 1, limits::rows);
    }

    void check_categories() const {
        for (const auto& [column, values] : job_.data.categories) {
            require(!column.empty(), "data.categories", "names no column", R"(add "column")");
            require(job_.model.input.rank == 1, "model.input", "has several axes",
                    "give it one, since data.categories adds inputs to a row");
            check_names("data.categories", values);
        }
    }

    void check_classes(std::uint32_t outputs) const {
        const SchemaRules rules = schema_rules(job_);
        require(rules.task == Task::regression || outputs <= limits::classes, "model.layers",
                fmt::format("ends in more than {} classes", limits::classes), "use fewer");
        if (rules.classes.empty()) return;
        require(rules.classes.size() == class_count(outputs), "data.classes",
                fmt::format("lists {}, but the model's last layer is for {}",
                            counted(rules.classes.size(), "class"), class_count(outputs)),
                "give the last layer a unit for each class");
        check_names("data.classes", rules.classes);
    }

    void check_federation() const {
        const JobFederation& federation = job_.federation;
        within("federation.workers", federation.workers, 1, limits::workers);
        within("federation.rounds", federation.rounds, 1, most_passes);
        within("federation.local_epochs", federation.local_epochs, 1, most_passes);
        share("federation.fraction", federation.fraction);
        within("federation.compact_step", federation.compact_step, CodecSettings::finest_step,
               CodecSettings::coarsest_step);
        share("federation.quorum", federation.quorum);
        within("federation.round_deadline", federation.round_deadline, 0, most_seconds);
        within("federation.worker_timeout", federation.worker_timeout, 0.001, most_seconds);
        within("federation.abandon_after", federation.abandon_after, 0.001, most_seconds);
        require(federation.held_out >= 0 && federation.held_out < 1, "federation.held_out",
                "must be at least 0 and below 1", "use 0.2 for a fifth of each worker's rows");

        const Partition& partition = federation.partition;
        within("federation.partition.per_worker", partition.per_worker, 1, limits::rows);
        require(partition.alpha > 0 && partition.alpha <= largest_alpha,
                "federation.partition.alpha",
                fmt::format("must be above 0, and at most {}", largest_alpha), "try 0.5");
        require(partition.type != PartitionType::column || !partition.name.empty(),
                "federation.partition", "names no column",
                R"(write it as in {"type": "column", "name": "subject"})");
    }

    void check_split() const {
        const JobFederation& federation = job_.federation;
        const SplitSettings& split = federation.split;
        require(split.codec != CodecType::compact, "federation.split.codec",
                "is compact, which is for changes of weights", "use float32, float16 or int8");
        if (split.cut == 0) return;
        require(can_cut(job_.model.architecture(), split), "federation.split.cut",
                fmt::format("is {}, which leaves the workers or the leader no layer that learns",
                            split.cut),
                fmt::format("give the number of the model's {} that the workers hold",
                            counted(job_.model.layers.size(), "layer")));
        require(federation.strategy == StrategyType::fedavg ||
                    federation.strategy == StrategyType::replace,
                "federation.strategy", "combines updates, and split learning takes turns",
                "leave out the strategy, or federation.split.cut");
        require(!federation.balance_classes, "federation.balance_classes",
                "works on the last layer, which split learning keeps on the leader",
                "leave it out, or federation.split.cut");
        require(federation.held_out == 0, "federation.held_out",
                "needs the whole model on each worker, and split learning keeps part of it back",
                "leave it out, and give the leader a data.test");
    }

    void check_channel() const {
        within("channel.snr_db", job_.channel.snr_db.value_or(0), -30, 100);
        within("channel.packet_bytes", job_.channel.packet_bytes, min_packet_bytes,
               max_packet_bytes);
        within("energy.transmit_watts", job_.energy.transmit_watts, 1e-12, 1e6);
        within("energy.bandwidth_hz", job_.energy.bandwidth_hz, 1, 1e12);
        within("energy.cpu_watts", job_.energy.cpu_watts, 1e-9, 1e6);
    }

private:
    static constexpr double most_passes = 1e9;
    static constexpr double most_seconds = 1e9;

    void require(bool condition, const std::string& key, const std::string& cause,
                 const std::string& fix) const {
        if (!condition) throw InputError({job_.source, key, cause, fix});
    }

    void check_names(const char* key, const std::vector<std::string>& names) const {
        std::set<std::string> seen;
        for (const std::string& spelling : names) {
            const std::string name = canonical_label(spelling);
            require(seen.insert(name).second, key, fmt::format("lists {} twice", in_quotes(name)),
                    "remove one");
            require(!name.empty() && name.size() <= limits::label_bytes && is_utf8(name), key,
                    fmt::format("{} cannot name a class", in_quotes(name)),
                    fmt::format("use 1 to {} bytes of UTF-8", limits::label_bytes));
        }
    }

    void check_set_apart(const std::string& key, const JobTest& rows) const {
        const std::array kinds{!rows.file.empty(), !rows.column.empty(), rows.last_fraction != 0,
                               rows.random_fraction != 0};
        require(std::ranges::count(kinds, true) <= 1, key,
                "asks for more than one " + key.substr(key.find('.') + 1) + " set",
                R"(keep one of "file", "column", "last_fraction" and "random_fraction")");
        require(rows.labels.empty() || !rows.file.empty(), key, "has labels but no file",
                R"(add "file")");
        require(rows.column.empty() == rows.values.empty(), key,
                R"(needs "column" and "values" together)",
                R"(write it as in {"column": "subject", "values": [2, 4]})");
        require(rows.last_fraction >= 0 && rows.last_fraction < 1, key + ".last_fraction",
                "must be at least 0 and below 1", "use 0.2 for the last fifth");
        require(rows.random_fraction >= 0 && rows.random_fraction < 1, key + ".random_fraction",
                "must be at least 0 and below 1", "use 0.2 for a fifth");
    }

    void within(const char* key, double value, double least, double most) const {
        require(value >= least && value <= most, key, fmt::format("is {}", value),
                fmt::format("use a value from {} to {}", least, most));
    }

    void share(const char* key, float value) const {
        require(value > 0 && value <= 1, key, fmt::format("is {}", value),
                "use a share above 0, and at most 1");
    }

    const Job& job_;
};

}  // namespace

ModelSizes validate(const JobModel& model, Loss loss, const std::string& file) {
    const auto sizes = measure(model.architecture());
    if (!sizes) refuse(sizes.fault(), file);
    if (const auto fault = check(loss, model.architecture())) refuse(*fault, file);
    return *sizes;
}

ModelSizes validate(const Job& job) {
    const ModelSizes sizes = validate(job.model, job.training.loss, job.source);
    const JobChecker checker(job);
    checker.check_training();
    checker.check_batch_norm();
    checker.check_files();
    checker.check_base();
    checker.check_text();
    checker.check_categories();
    checker.check_classes(sizes.output.values());
    checker.check_federation();
    checker.check_strategy();
    checker.check_split();
    checker.check_channel();
    return sizes;
}

}  // namespace fedling
