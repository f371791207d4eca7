#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// Each command is a plain structure of its arguments, which arguments.cpp fills, and a `run` in a
/// file of its own. `run` returns when it is done, or throws.
namespace fedling::cli {

/// JOB and --set.
struct JobArguments {
    std::string file;
    std::vector<std::string> overrides;
};

/// --data and --labels.
struct DataArguments {
    std::string file;
    std::string labels;
};

/// --out DIR, --overwrite and --threads.
struct RunArguments {
    std::string out;
    bool overwrite = false;
    std::size_t threads = 0;
};

struct TrainCommand {
    JobArguments job;
    RunArguments run;
};
void run(const TrainCommand& command);

struct FinetuneCommand {
    std::string model;
    DataArguments data;
    double test_fraction = 0;
    double validation_fraction = 0;
    std::vector<std::string> overrides;
    RunArguments run;
};
void run(const FinetuneCommand& command);

/// --listen, --connect and --key.
struct LinkArguments {
    std::vector<std::string> listen;
    std::vector<std::string> connect;
    std::string key;
};

struct SimulateCommand {
    JobArguments job;
    RunArguments run;
    std::optional<std::uint16_t> web_port;
};
void run(const SimulateCommand& command);

struct CompareCommand {
    JobArguments job;
    RunArguments run;
    std::vector<double> snrs_db;
    std::uint32_t repeats = 3;
    bool job_codecs = false;
};
void run(const CompareCommand& command);

struct LeaderCommand {
    JobArguments job;
    RunArguments run;
    LinkArguments link;
    DataArguments data;
    std::optional<std::uint16_t> web_port;
};
void run(const LeaderCommand& command);

struct WorkerCommand {
    LinkArguments link;
    DataArguments data;
    DataArguments held_out;
    std::string shard;
    std::string name;
    std::vector<std::string> overrides;
    std::size_t threads = 0;
    std::size_t memory_bytes = 0;
    std::string out;
    bool overwrite = false;
};
void run(const WorkerCommand& command);

struct RelayCommand {
    LinkArguments above;
    LinkArguments below;
    std::uint32_t workers = 0;
    std::string name;
};
void run(const RelayCommand& command);

struct ReportCommand {
    std::vector<std::string> runs;
    std::string out = "report.html";
    bool overwrite = false;
};
void run(const ReportCommand& command);

struct SweepCommand {
    JobArguments job;
    RunArguments run;
    std::vector<std::string> vary;
    std::uint32_t repeats = 1;
    std::string with;
};
void run(const SweepCommand& command);

struct InitCommand {
    DataArguments data;
    std::string target;
    std::string task;
    std::vector<std::string> overrides;
    std::string out = "job.json";
    bool overwrite = false;
};
void run(const InitCommand& command);

struct EvaluateCommand {
    std::string model;
    DataArguments data;
    std::vector<std::string> overrides;
    bool json = false;
};
void run(const EvaluateCommand& command);

struct PredictCommand {
    std::string model;
    std::string data;
    std::string out;
    std::vector<std::string> overrides;
    bool overwrite = false;
};
void run(const PredictCommand& command);

struct InspectCommand {
    std::string file;
    std::vector<std::string> overrides;
    std::string device;
    bool json = false;
};
void run(const InspectCommand& command);

/// --out FILE, --name and --overwrite.
struct HeaderArguments {
    std::string out;
    std::string name;
    bool overwrite = false;
};
/// What the header calls its constant.
[[nodiscard]] std::string constant_name(const HeaderArguments& header);

struct ExportCommand {
    std::string file;
    std::string format;
    std::vector<std::string> overrides;
    HeaderArguments header;
    int bits = 0;  ///< 0 for float32. The members below are for fixed point.
    DataArguments data;
    DataArguments test;
    std::uint32_t epochs = 0;
};
void run(const ExportCommand& command);

struct ImportCommand {
    std::string file;
    std::string out;
    bool overwrite = false;
    std::vector<std::string> classes;
    bool softmax = false;
    float divide_by = 1;
};
void run(const ImportCommand& command);

struct ExportDataCommand {
    JobArguments job;
    DataArguments data;
    std::string shard;
    bool test = false;
    std::size_t rows = 0;
    HeaderArguments header;
};
void run(const ExportDataCommand& command);

struct FeaturesCommand {
    std::string model;
    DataArguments data;
    std::optional<std::uint32_t> drop;
    bool no_labels = false;
    std::string task;
    std::vector<std::string> overrides;
    HeaderArguments header;
};
void run(const FeaturesCommand& command);

struct CaptureCommand {
    std::string url;
    std::string out;
    std::string label;
    std::uint32_t count = 0;
    std::vector<std::string> columns;
    std::uint32_t window = 1;
};
void run(const CaptureCommand& command);

struct KeygenCommand {
    std::string out;
    std::string fleet;
    std::optional<std::string> name;
    std::optional<std::string> revoke;
};
void run(const KeygenCommand& command);

struct ScanCommand {
    std::string adapter;
    std::uint32_t seconds = 5;
    bool json = false;
};
void run(const ScanCommand& command);

struct SwarmCommand {
    std::uint16_t web = 8080;
    std::string monitor;
    std::optional<std::uint16_t> hub;
    std::optional<std::uint32_t> groups;
    std::uint32_t lesson = 1;
    float loss = 0.1F;
    std::uint64_t seed = 0;
};
void run(const SwarmCommand& command);

/// Runs the command that the arguments name, or prints help. Throws InputError for bad arguments.
void dispatch(int argc, const char* const* argv);

}  // namespace fedling::cli
