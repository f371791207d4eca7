#include "lab/sweep_grid.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include <fedling/spec/limits.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "data/numbers.hpp"
#include "job/fields.hpp"

namespace fedling {
namespace {

constexpr std::string_view hidden_key = "model.hidden";
constexpr std::uint64_t most_runs = 100'000;

[[noreturn]] void refuse(std::string_view key, std::string cause, std::string fix) {
    throw InputError({"--vary", std::string(key), std::move(cause), std::move(fix)});
}

bool is_of_federation(std::string_view key) {
    return key.starts_with("federation") || key.starts_with("channel");
}

SweepMode usual_mode(const std::string& text, const std::string& file,
                     const SweepOptions& options) {
    const auto& axes = options.axes;
    if (std::ranges::any_of(axes, is_of_federation, &SweepAxis::key) ||
        std::ranges::any_of(options.overrides, is_of_federation)) {
        return SweepMode::simulate;
    }
    const JsonValue job = JsonValue::parse(text, file, options.overrides);
    const auto training = job.find("training");
    const bool has_epochs = (training && training->find("epochs")) ||
                            std::ranges::count(axes, "training.epochs", &SweepAxis::key) > 0;
    return job.find("federation") && !has_epochs ? SweepMode::simulate : SweepMode::train;
}

/// Returns the number of settings.
std::size_t check_axes(const SweepOptions& options, SweepMode mode) {
    std::set<std::string_view> keys;
    std::uint64_t runs = options.repeats;
    if (runs == 0)
        throw InputError({.place = "--repeats", .cause = "is 0", .fix = "use 1 or more"});
    for (const auto& [key, values] : options.axes) {
        if (!keys.insert(key).second) refuse(key, "is given twice", "list its values together");
        if (values.empty()) refuse(key, "has no values", "list some");
        if (std::set(values.begin(), values.end()).size() < values.size()) {
            refuse(key, "has a value twice", "remove one; --repeats runs each setting again");
        }
        if (mode == SweepMode::train && is_of_federation(key)) {
            refuse(key, "has no effect on one machine", "use --with simulate");
        }
        if (mode == SweepMode::simulate && key == "training.epochs") {
            refuse(key, "has no effect on a federation",
                   "vary federation.local_epochs or federation.rounds");
        }
        runs = std::min(runs * values.size(), most_runs + 1);
    }
    if (runs > most_runs) {
        refuse("", fmt::format("asks for over {} runs", most_runs), "use fewer values or repeats");
    }
    return static_cast<std::size_t>(runs / options.repeats);
}

/// Replaces the job's own layers, from its first dense one up to the last. Each new one is like
/// that first one, and is followed by what followed it, such as dropout.
void set_hidden_widths(Job& job, std::string_view widths) {
    std::vector<Layer>& layers = job.model.layers;
    const auto own = layers.begin() + (job.base ? job.base->layers : 0);
    const auto last = layers.end() - 1;
    if (own > last || last->type != LayerType::dense) {
        refuse(hidden_key, "needs model.layers to end in a dense layer",
               "vary model.layers instead");
    }
    const auto first = std::ranges::find(own, last, LayerType::dense, &Layer::type);
    std::vector<Layer> block{dense(1, Activation::relu)};
    if (first != last) {
        block.assign(first, std::ranges::find(first + 1, last, LayerType::dense, &Layer::type));
    }
    std::vector<Layer> result(layers.begin(), first);
    for (std::size_t start = 0; widths != "none" && start <= widths.size();) {
        const std::size_t end = std::min(widths.find('-', start), widths.size());
        block.front().units = parse_count(widths.substr(start, end - start)).value_or(0);
        if (block.front().units == 0) {
            refuse(hidden_key, in_quotes(widths) + " is not a list of widths",
                   "write it as in 10-20-20, or none");
        }
        result.insert(result.end(), block.begin(), block.end());
        start = end + 1;
    }
    result.push_back(*last);
    layers = std::move(result);
}

/// Rows that are tested by their place are probably in order of time, where a random share leaks.
JobTest usual_validation(const Job& job) {
    return job.data.test.last_fraction > 0 ? JobTest{.last_fraction = 0.2}
                                           : JobTest{.random_fraction = 0.2};
}

Job job_of(const std::string& text, const std::filesystem::path& file, const SweepOptions& options,
           const SweepSetting& setting) try {
    std::vector<std::string> overrides = options.overrides;
    std::optional<std::string> widths;
    for (std::size_t axis = 0; axis < options.axes.size(); ++axis) {
        if (options.axes[axis].key == hidden_key) {
            widths = setting.values[axis];
        } else {
            overrides.push_back(options.axes[axis].key + '=' + setting.values[axis]);
        }
    }
    Job job = parse_job(text, file, overrides);
    if (widths) set_hidden_widths(job, *widths);
    if (job.data.validation.empty()) job.data.validation = usual_validation(job);
    validate(job);
    return job;
} catch (const InputError& error) {
    Diagnosis why = error.diagnosis();
    why.file = "--vary " + describe(options.axes, setting);
    throw InputError(why);
}

void check_comparable(const Job& first, const Job& other) {
    const JobData& one = first.data;
    const JobData& two = other.data;
    if (one.validation == two.validation && one.target == two.target &&
        read_rules(first).task == read_rules(other).task &&
        (!one.validation.is_slice() || (one.test == two.test && one.train == two.train))) {
        return;
    }
    refuse("", "changes the validation rows or the target, so the scores could not be compared",
           "run a sweep for each, and choose it with --set");
}

}  // namespace

SweepAxis parse_axis(std::string_view text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos || equals == 0) {
        refuse(text, "is not KEY=A,B,C", "write it as in training.learning_rate=0.1,0.01");
    }
    SweepAxis axis{std::string(trim(text.substr(0, equals))), {""}};
    int depth = 0;
    bool is_quoted = false;
    bool is_escaped = false;
    for (const char letter : text.substr(equals + 1)) {
        if (letter == '"' && !is_escaped) is_quoted = !is_quoted;
        is_escaped = is_quoted && letter == '\\' && !is_escaped;
        if (!is_quoted && (letter == '[' || letter == '{')) ++depth;
        if (!is_quoted && (letter == ']' || letter == '}')) --depth;
        if (letter == ',' && depth == 0 && !is_quoted) {
            axis.values.emplace_back();
        } else {
            axis.values.back() += letter;
        }
    }
    for (std::string& value : axis.values) {
        value = std::string(trim(value));
        if (value.empty()) refuse(axis.key, "has an empty value", "remove the spare comma");
    }
    return axis;
}

std::string describe(const std::vector<SweepAxis>& axes, const SweepSetting& setting) {
    std::string text;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        text += (axis == 0 ? "" : ", ") + axes[axis].key + '=' + setting.values[axis];
    }
    return text.empty() ? "the job as it is" : text;
}

SweepResult make_grid(const std::filesystem::path& job_file, const SweepOptions& options) {
    const std::string file = job_file.string();
    const std::string text = to_utf8(read_file(job_file, largest_job_bytes), Encoding::utf8, file);
    // A fault of the job itself is not to be blamed on a setting.
    const Job plain = parse_job(text, job_file, options.overrides);
    SweepResult grid{.mode = options.mode.value_or(usual_mode(text, file, options))};
    grid.settings.resize(check_axes(options, grid.mode));
    for (std::size_t index = 0; index < grid.settings.size(); ++index) {
        SweepSetting& setting = grid.settings[index];
        std::size_t stride = grid.settings.size();
        for (const SweepAxis& axis : options.axes) {
            stride /= axis.values.size();
            setting.values.push_back(axis.values[index / stride % axis.values.size()]);
        }
        setting.job = job_of(text, job_file, options, setting);
        check_comparable(grid.settings.front().job, setting.job);
    }
    const Job& first = grid.settings.front().job;
    grid.classifies = read_rules(first).task == Task::classification;
    if (plain.data.validation.empty() && options.log) {
        options.log(
            fmt::format("note: the job has no data.validation, so {} fifth of its training "
                        "rows is set apart to choose on",
                        first.data.validation.last_fraction > 0 ? "the last" : "a random"));
    }
    return grid;
}

}  // namespace fedling
