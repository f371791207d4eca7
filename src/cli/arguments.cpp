// The only file that compiles CLI11, which takes long.
#include <iostream>
#include <memory>

#include <CLI/CLI.hpp>

#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

#include "cli/commands.hpp"

namespace fedling::cli {
namespace {

template <typename Command>
struct Subcommand {
    CLI::App& app;
    Command& command;
};

template <typename Command>
Subcommand<Command> add_command(CLI::App& program, const char* name, const char* description,
                                const std::string& examples) {
    const auto command = std::make_shared<Command>();
    CLI::App& app = *program.add_subcommand(name, description);
    app.footer("Examples:" + examples);
    app.callback([command] { run(*command); });
    return {app, *command};
}

void add_overrides(CLI::App& app, std::vector<std::string>& overrides, const char* description) {
    app.add_option("--set", overrides, description)
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

void add_job(CLI::App& app, JobArguments& job) {
    app.add_option("JOB", job.file, "The job file")->type_name("")->required();
    add_overrides(app, job.overrides, "Change a key of the job; may be repeated");
}

void add_reading_overrides(CLI::App& app, std::vector<std::string>& overrides) {
    add_overrides(app, overrides, "Say how this data file differs, as in data.decimal=,");
}

CLI::Option* add_data_file(CLI::App& app, std::string& file) {
    return app
        .add_option("--data", file, "CSV, IDX, NPY or NPZ, gzipped or not; or a folder of images")
        ->type_name("FILE");
}

/// Returns --data, which is optional until the caller requires it.
CLI::Option* add_data(CLI::App& app, DataArguments& data) {
    CLI::Option* const file = add_data_file(app, data.file);
    app.add_option("--labels", data.labels, "The labels, if they have a file of their own")
        ->type_name("FILE")
        ->needs(file);
    return file;
}

void add_threads(CLI::App& app, std::size_t& threads) {
    app.add_option("--threads", threads, "Threads to train with; by default, one on each core")
        ->type_name("N")
        ->check(CLI::Range(1, 1024).description(""));
}

void add_run(CLI::App& app, RunArguments& run) {
    app.add_option("--out", run.out, "The directory for the model, its metrics and a summary")
        ->type_name("DIR")
        ->check([](const std::string& path) { return path.empty() ? "is empty" : ""; })
        ->required();
    app.add_flag("--overwrite", run.overwrite, "Replace the results of an earlier run in DIR");
    add_threads(app, run.threads);
}

void add_model(CLI::App& app, std::string& model) {
    app.add_option("MODEL", model, "A model.safetensors, or the directory of its run")
        ->type_name("")
        ->required();
}

void add_task(CLI::App& app, std::string& task) {
    app.add_option("--task", task, "classification or regression; by default, judged")
        ->type_name("NAME")
        ->check(CLI::IsMember({"classification", "regression"}).description(""));
}

void add_train(CLI::App& program) {
    const auto [app, command] =
        add_command<TrainCommand>(program, "train", "Train on this machine, with no federation", R"(
  fedling train digits.json --out runs/digits
  fedling train digits.json --out runs/wide --set training.epochs=5 --set model.layers.0.filters=32)");
    add_job(app, command.job);
    add_run(app, command.run);
}

void add_finetune(CLI::App& program) {
    const auto [app, command] = add_command<FinetuneCommand>(
        program, "finetune", "Train a finished model further on local data", R"(
  fedling finetune shared.safetensors --data kitchen.csv --out runs/kitchen
  fedling finetune runs/fleet --data kitchen.csv --test-fraction 0.2 --out runs/kitchen --set training.epochs=3)");
    add_model(app, command.model);
    add_data(app, command.data)->required();
    app.add_option("--test-fraction", command.test_fraction,
                   "Test on this share of the rows, the last, before and after")
        ->type_name("SHARE")
        ->check(CLI::Range(0.0, 0.99).description(""));
    app.add_option("--validation-fraction", command.validation_fraction,
                   "Validate on this share of the rest, the last, as early stopping needs")
        ->type_name("SHARE")
        ->check(CLI::Range(0.0, 0.99).description(""));
    add_overrides(app, command.overrides,
                  "Set a key of training, or say how the data file differs");
    add_run(app, command.run);
}

void add_urls(CLI::App& app, const char* name, std::vector<std::string>& urls,
              const std::string& description) {
    app.add_option(name, urls, description + "; may be repeated")
        ->type_name("URL")
        ->allow_extra_args(false);
}

void add_link(CLI::App& app, LinkArguments& link, const char* key_description) {
    add_urls(app, "--listen", link.listen, "Wait for peers here");
    add_urls(app, "--connect", link.connect, "Dial a peer until it answers");
    app.add_option("--key", link.key, key_description)->type_name("FILE");
}

void add_web(CLI::App& app, std::optional<std::uint16_t>& port) {
    app.add_option("--web", port, "Serve a live page on 127.0.0.1; 0 takes any free port")
        ->type_name("PORT")
        ->check(CLI::Range(0, 65535).description(""));
}

void add_simulate(CLI::App& program) {
    const auto [app, command] = add_command<SimulateCommand>(
        program, "simulate", "Run a federation's leader and workers in one process", R"(
  fedling simulate digits.json --out runs/digits
  fedling simulate digits.json --out runs/skewed --set federation.partition=dirichlet)");
    add_job(app, command.job);
    add_run(app, command.run);
    add_web(app, command.web_port);
}

void add_compare(CLI::App& program) {
    const auto [app, command] = add_command<CompareCommand>(
        program, "compare", "Compare central, federated and split learning over a radio", R"(
  fedling compare digits.json --out runs/radio
  fedling compare digits.json --out runs/arq --snr 10,20 --repeats 5 --set channel.mode=retransmit)");
    add_job(app, command.job);
    add_run(app, command.run);
    app.get_option("--out")->description("The directory for the tables and the plots");
    app.get_option("--threads")->description("Runs at a time; by default, one on each core");
    app.add_option("--snr", command.snrs_db, "In dB; by default the job's, or 0,10,20,30")
        ->type_name("A,B,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_option("--repeats", command.repeats, "Seeds for each mode and SNR; by default 3")
        ->type_name("N");
    app.add_flag("--job-codecs", command.job_codecs, "Use the job's codecs in place of int8");
}

void add_leader(CLI::App& program) {
    const auto [app, command] = add_command<LeaderCommand>(
        program, "leader", "Lead a federation, or resume an unfinished one", R"(
  fedling leader digits.json --out runs/digits --listen tcp://127.0.0.1:7070
  fedling leader digits.json --out runs/fleet --listen tcp://0.0.0.0:7070 --key fleet.key
  fedling leader digits.json --out runs/pair --connect serial:///dev/ttyACM0 --data mine.csv

With --data the leader trains too, and counts as one of federation.workers.)");
    add_job(app, command.job);
    add_run(app, command.run);
    add_link(app, command.link, "The fleet's key; needed but for loopback and serial");
    add_data(app, command.data);
    add_web(app, command.web_port);
}

void add_worker(CLI::App& program) {
    const auto [app, command] =
        add_command<WorkerCommand>(program, "worker", "Train on local data for a leader", R"(
  fedling worker --connect tcp://127.0.0.1:7070 --data digits.csv --shard 0/3
  fedling worker --connect tcp://leader.local:7070 --data kitchen.csv --key kitchen.key)");
    add_link(app, command.link, "This worker's key; needed but for loopback and serial");
    add_data(app, command.data)->required();
    CLI::Option* const held_out =
        app.add_option("--held-out", command.held_out.file, "Other rows, to score each model on")
            ->type_name("FILE");
    app.add_option("--held-out-labels", command.held_out.labels, "Their labels, if apart")
        ->type_name("FILE")
        ->needs(held_out);
    app.add_option("--shard", command.shard, "Take only the rows that simulate gives worker-I")
        ->type_name("I/N");
    app.add_option("--name", command.name, "By default the key's, the shard's or the host's")
        ->type_name("NAME");
    add_reading_overrides(app, command.overrides);
    add_threads(app, command.threads);
    app.add_option("--memory", command.memory_bytes, "The most to train in, such as 64MiB")
        ->type_name("SIZE")
        ->transform(CLI::AsSizeValue(true).description(""));
    app.add_option("--out", command.out, "Save the final model here")->type_name("FILE");
    app.add_flag("--overwrite", command.overwrite, "Replace that file if it exists");
}

void add_relay(CLI::App& program) {
    const auto [app, command] = add_command<RelayCommand>(
        program, "relay", "Lead some workers, as one worker of a leader above", R"(
  fedling relay --workers 3 --connect tcp://127.0.0.1:7070 --listen tcp://127.0.0.1:7071
  fedling relay --workers 8 --connect mqtt://broker.local:1883/farm --key barn.key \
                --connect-below ble:// --fleet-key barn-fleet.key

The leader's federation.workers counts each relay as one.)");
    app.add_option("--workers", command.workers, "Join the leader once this many are here")
        ->type_name("N")
        ->required();
    add_urls(app, "--connect", command.above.connect, "Dial the leader");
    add_urls(app, "--listen-above", command.above.listen, "Wait for the leader here");
    app.add_option("--key", command.above.key, "This relay's key as a worker of the leader")
        ->type_name("FILE");
    app.add_option("--name", command.name, "By default the key's, or the host's")
        ->type_name("NAME");
    add_urls(app, "--listen", command.below.listen, "Wait for workers here");
    add_urls(app, "--connect-below", command.below.connect, "Dial workers");
    app.add_option("--fleet-key", command.below.key, "The key of this relay's own fleet")
        ->type_name("FILE");
}

void add_report(CLI::App& program) {
    const auto [app, command] =
        add_command<ReportCommand>(program, "report", "Overlay several runs on one page", R"(
  fedling report runs/adam runs/sgd
  fedling report runs/* --out comparison.html)");
    app.add_option("DIR", command.runs, "The directories of runs, finished or not")
        ->type_name("")
        ->required();
    app.add_option("--out", command.out, "The page to write; by default report.html")
        ->type_name("FILE");
    app.add_flag("--overwrite", command.overwrite, "Replace that file if it exists");
}

void add_init(CLI::App& program) {
    const auto [app, command] =
        add_command<InitCommand>(program, "init", "Write a first job for a data file", R"(
  fedling init plants.csv --target species --out plants.json
  fedling init images.npy --labels labels.npy --out images.json)");
    app.add_option("DATA", command.data.file, "CSV, IDX, NPY or NPZ, or a folder of images")
        ->type_name("")
        ->required();
    app.add_option("--target", command.target,
                   "The column to learn: its name, or its number from 1")
        ->type_name("COLUMN");
    app.add_option("--labels", command.data.labels, "The labels, if they have a file of their own")
        ->type_name("FILE");
    add_task(app, command.task);
    add_overrides(app, command.overrides, "Say how to read the file, as in data.decimal=,");
    app.add_option("--out", command.out, "The job to write; by default job.json")
        ->type_name("FILE");
    app.add_flag("--overwrite", command.overwrite, "Replace that file if it exists");
}

void add_sweep(CLI::App& program) {
    const auto [app, command] = add_command<SweepCommand>(
        program, "sweep", "Try every combination of some keys, and save the best job", R"(
  fedling sweep digits.json --out runs/rates --vary training.learning_rate=0.1,0.01 --repeats 3
  fedling sweep robot.json --out runs/shapes --vary model.hidden=2,10,10-20 --vary training.optimizer=sgd,adam
  fedling sweep digits.json --out runs/codecs --vary federation.codec=float32,int8,compact

The same command resumes a sweep, and may add values or repeats.)");
    add_job(app, command.job);
    app.add_option("--vary", command.vary, "A key of the job and its values; may be repeated")
        ->type_name("KEY=A,B,C")
        ->allow_extra_args(false)
        ->required();
    app.add_option("--repeats", command.repeats, "Runs of each setting, with different seeds")
        ->type_name("N");
    app.add_option("--with", command.with, "train or simulate; by default, as the keys suggest")
        ->type_name("COMMAND")
        ->check(CLI::IsMember({"train", "simulate"}).description(""));
    add_run(app, command.run);
    app.get_option("--out")->description(
        "The directory for the table, the report and the best job");
}

void add_evaluate(CLI::App& program) {
    const auto [app, command] =
        add_command<EvaluateCommand>(program, "evaluate", "Score a model on labelled data", R"(
  fedling evaluate runs/digits/model.safetensors --data test.csv
  fedling evaluate runs/mnist --data t10k-images.gz --labels t10k-labels.gz --json)");
    add_model(app, command.model);
    add_data(app, command.data)->required();
    add_reading_overrides(app, command.overrides);
    app.add_flag("--json", command.json, "Print the scores as JSON");
}

void add_predict(CLI::App& program) {
    const auto [app, command] =
        add_command<PredictCommand>(program, "predict", "Write a model's outputs for each row", R"(
  fedling predict runs/digits/model.safetensors --data new.csv --out outputs.csv
  fedling predict runs/digits --data images.npy --out outputs.npy)");
    add_model(app, command.model);
    add_data_file(app, command.data)->required();
    app.add_option("--out", command.out, "A .csv or .npy file")->type_name("FILE")->required();
    app.add_flag("--overwrite", command.overwrite, "Replace that file if it exists");
    add_reading_overrides(app, command.overrides);
}

void add_inspect(CLI::App& program) {
    const auto [app, command] = add_command<InspectCommand>(
        program, "inspect", "Show the shapes and memory of a job or a model, or a file's columns",
        R"(
  fedling inspect digits.json --device cortex-m4
  fedling inspect runs/digits/model.safetensors
  fedling inspect readings.csv --json)");
    app.add_option("FILE", command.file, "A job, a model or a data file")
        ->type_name("")
        ->required();
    add_overrides(app, command.overrides, "Change a key of the job, or how the data is read");
    app.add_option("--device", command.device, "Plan memory for a microcontroller")
        ->type_name("NAME")
        ->check(CLI::IsMember({"cortex-m0", "cortex-m3", "cortex-m4", "cortex-m7", "cortex-m33"}));
    app.add_flag("--json", command.json, "Print JSON");
}

void add_header(CLI::App& app, HeaderArguments& header) {
    app.add_option("--out", header.out, "The header to write")->type_name("FILE")->required();
    app.add_option("--name", header.name, "The constant's name in C; by default the file's")
        ->type_name("NAME");
    app.add_flag("--overwrite", header.overwrite, "Replace that file if it exists");
}

void add_import(CLI::App& program) {
    const auto [app, command] = add_command<ImportCommand>(
        program, "import", "Convert a model from Keras, or from PyTorch's ONNX", R"(
  fedling import backbone.keras --out backbone.safetensors
  fedling import net.onnx --softmax --classes cat,dog --divide-by 255 --out net.safetensors)");
    app.add_option("FILE", command.file, "A .keras or an .onnx file")->type_name("")->required();
    app.add_option("--out", command.out, "The model to write")->type_name("FILE")->required();
    app.add_flag("--overwrite", command.overwrite, "Replace that file if it exists");
    app.add_flag("--softmax", command.softmax, "Add a softmax, to a model that ends in logits");
    app.add_option("--classes", command.classes, "The outputs' names; by default 0, 1 and so on")
        ->type_name("A,B,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_option("--divide-by", command.divide_by, "What raw values were divided by in training")
        ->type_name("N");
}

void add_fixed_point(CLI::App& app, ExportCommand& command) {
    CLI::Option* const bits = app.add_option("--bits", command.bits, "Fixed point, for c and mem")
                                  ->type_name("N")
                                  ->check(CLI::Range(2, 16).description(""));
    add_data(app, command.data)
        ->description("Training rows to calibrate on; by default those of the model's run")
        ->needs(bits);
    CLI::Option* const test =
        app.add_option("--test", command.test.file, "Other rows, to compare with float32 on")
            ->type_name("FILE")
            ->needs(bits);
    app.add_option("--test-labels", command.test.labels, "Their labels, if apart")
        ->type_name("FILE")
        ->needs(test);
    app.add_option("--epochs", command.epochs, "First fine-tune the model in fixed point")
        ->type_name("N")
        ->needs(bits);
}

void add_export(CLI::App& program) {
    const auto [app, command] = add_command<ExportCommand>(
        program, "export", "Write a model for firmware, another runtime or an FPGA", R"(
  fedling export runs/digits --format c --out board/model.h
  fedling export runs/digits --format c --bits 8 --out board/model.h
  fedling export runs/digits --format onnx --out digits.onnx
  fedling export runs/digits --format tflite --out digits.tflite
  fedling export digits.safetensors --format mem --bits 4 --data digits.csv --epochs 5 --out fpga
  fedling export digits.json --format c --out board/job.h
  fedling export kitchen.key --format c --out board/key.h

With --format tflite, an --out that ends in .h gives a C array for TFLite Micro.)");
    app.add_option("FILE", command.file, "A model or, for c, a job or a key")
        ->type_name("")
        ->required();
    app.add_option("--format", command.format, "c (a header for the C API), onnx, tflite or mem")
        ->type_name("NAME")
        ->check(CLI::IsMember({"c", "onnx", "tflite", "mem"}).description(""))
        ->required();
    add_header(app, command.header);
    app.get_option("--out")->description("The file or, for mem, the directory")->type_name("PATH");
    add_fixed_point(app, command);
    add_overrides(app, command.overrides,
                  "Change a key of a job or, with --bits, of training or data");
}

void add_export_data(CLI::App& program) {
    const auto [app, command] = add_command<ExportDataCommand>(
        program, "export-data", "Write rows as a header for firmware, read as a job reads them", R"(
  fedling export-data digits.json --shard 0/3 --out board/rows.h
  fedling export-data digits.json --data kitchen.csv --rows 500 --out board/rows.h
  fedling export-data digits.json --test --out board/test_rows.h)");
    add_job(app, command.job);
    add_header(app, command.header);
    CLI::Option* const data = add_data(app, command.data);
    CLI::Option* const shard =
        app.add_option("--shard", command.shard, "Take only the rows that simulate gives worker-I")
            ->type_name("I/N");
    app.add_flag("--test", command.test, "Take the job's test set")->excludes(data, shard);
    app.add_option("--rows", command.rows, "Take at most this many, evenly spaced")
        ->type_name("N")
        ->check(CLI::Range(1, 1 << 30).description(""));
}

void add_scan(CLI::App& program) {
    const auto [app, command] = add_command<ScanCommand>(
        program, "scan", "List the workers in Bluetooth range, and the serial ports", R"(
  fedling scan
  fedling scan --adapter hci1 --seconds 10 --json)");
    app.add_option("--adapter", command.adapter, "The Bluetooth adapter; by default the first")
        ->type_name("NAME");
    app.add_option("--seconds", command.seconds, "How long to listen; by default 5")
        ->type_name("N")
        ->check(CLI::Range(1, 600).description(""));
    app.add_flag("--json", command.json, "Print JSON");
}

void add_features(CLI::App& program) {
    const auto [app, command] = add_command<FeaturesCommand>(
        program, "features", "Write a backbone's outputs for each row", R"(
  fedling features runs/backbone --data photos --out features.csv
  fedling features runs/backbone --data kitchen.csv --drop 2 --out rows.h)");
    add_model(app, command.model);
    add_data(app, command.data)->required();
    app.add_option("--out", command.header.out, "A .csv, .npy or .h file")
        ->type_name("FILE")
        ->required();
    app.add_option("--drop", command.drop,
                   "Last layers to leave out; by default those not frozen, or 1")
        ->type_name("N");
    app.add_flag("--no-labels", command.no_labels, "Read and write no labels")
        ->excludes("--labels");
    add_task(app, command.task);
    app.add_option("--name", command.header.name,
                   "The constant in a header; by default, its file's name")
        ->type_name("NAME");
    app.add_flag("--overwrite", command.header.overwrite, "Replace an existing file");
    add_reading_overrides(app, command.overrides);
}

void add_capture(CLI::App& program) {
    const auto [app, command] = add_command<CaptureCommand>(
        program, "capture", "Save the camera frames or sensor rows that a board sends", R"(
  fedling capture --connect serial:///dev/ttyACM0 --out photos --label cat --count 50
  fedling capture --connect serial:///dev/ttyACM0 --out moves.csv --label wave --columns x,y,z --window 64)");
    app.add_option("--connect", command.url, "The board's serial port")
        ->type_name("URL")
        ->required();
    app.add_option("--out", command.out, "A folder for frames, or a .csv file for rows, to add to")
        ->type_name("PATH")
        ->required();
    app.add_option("--label", command.label, "The class of what the board is sensing")
        ->type_name("NAME")
        ->required();
    app.add_option("--count", command.count, "Stop after so many; by default, at Ctrl-C")
        ->type_name("N")
        ->check(CLI::Range(1, 1'000'000'000).description(""));
    app.add_option("--columns", command.columns, "The names of the numbers on a line")
        ->type_name("A,B,C")
        ->delimiter(',');
    app.add_option("--window", command.window, "Join so many lines into one row")
        ->type_name("N")
        ->check(CLI::Range(1, 65'536).description(""));
}

void add_swarm(CLI::App& program) {
    const auto [app, command] = add_command<SwarmCommand>(
        program, "swarm", "Show a class of micro:bits, a neuron on each, on a live page", R"(
  fedling swarm
  fedling swarm --groups 10 --lesson 3 --loss 0.3
  fedling swarm --monitor /dev/ttyACM0

Without --monitor the class is simulated, and its micro:bits can be clicked.)");
    const auto add_number = [&options = app](const char* name, auto& value, const char* type,
                                             const char* description, auto least, auto most) {
        return options.add_option(name, value, description)
            ->type_name(type)
            ->check(CLI::Range(least, most).description(""));
    };
    add_number("--web", command.web, "PORT", "The page's port; by default 8080", 0, 65535);
    app.add_option("--monitor", command.monitor, "The serial port of a micro:bit with role M")
        ->type_name("PATH")
        ->check([](const std::string& path) { return path.empty() ? "is empty" : ""; })
        ->excludes(
            add_number("--groups", command.groups, "N", "Simulated groups; by default 4", 1, 10),
            add_number("--lesson", command.lesson, "N", "The lesson to start in", 1, 3),
            add_number("--loss", command.loss, "SHARE", "Packets lost; by default 0.1", 0.0, 1.0),
            add_number("--hub", command.hub, "PORT", "Be the radio of boards under QEMU", 0, 65535),
            app.add_option("--seed", command.seed, "For the radio and the first weights")
                ->type_name("N"));
}

void add_keygen(CLI::App& program) {
    const auto [app, command] = add_command<KeygenCommand>(
        program, "keygen", "Make a fleet's key or a worker's, or revoke a worker", R"(
  fedling keygen --out fleet.key
  fedling keygen --fleet fleet.key --name kitchen --out kitchen.key
  fedling keygen --fleet fleet.key --revoke kitchen)");
    CLI::Option* const out =
        app.add_option("--out", command.out, "The new key file, which must not exist")
            ->type_name("FILE");
    CLI::Option* const fleet =
        app.add_option("--fleet", command.fleet, "The fleet's key file")->type_name("FILE");
    CLI::Option* const name = app.add_option("--name", command.name, "Make this worker's key")
                                  ->type_name("NAME")
                                  ->needs(fleet);
    app.add_option("--revoke", command.revoke, "Shut this worker out, even of a running leader")
        ->type_name("NAME")
        ->needs(fleet)
        ->excludes(out, name);
}

/// Words CLI11's complaint. A misspelt name comes first, since it explains any other.
InputError usage_error(const CLI::App& program, const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = program.get_subcommands();
    const CLI::App& app = chosen.empty() ? program : *chosen.front();
    const std::string name = chosen.empty() ? "fedling" : "fedling " + app.get_name();
    for (const std::string& extra : app.remaining()) {
        const bool is_option = extra.starts_with('-');
        if (!is_option && !chosen.empty()) continue;
        std::vector<std::string> known;
        for (const CLI::Option* option : app.get_options()) {
            if (is_option && option->nonpositional()) known.push_back(option->get_name());
        }
        for (const CLI::App* command : app.get_subcommands({})) {
            if (!is_option) known.push_back(command->get_name());
        }
        const std::string given = extra.substr(0, extra.find('='));
        return InputError({.cause = in_quotes(given) + " is not " +
                                    (is_option ? "an option" : "a command") + " of " + name,
                           .fix = suggestion(given, known)});
    }
    return InputError({.cause = error.what(), .fix = "see " + name + " --help"});
}

}  // namespace

void dispatch(int argc, const char* const* argv) {
    CLI::App program("Federated learning on PCs, Raspberry Pis and microcontrollers.", "fedling");
    program.set_version_flag("--version", "fedling " FEDLING_VERSION);
    program.require_subcommand(0, 1);
    program.footer(
        "Run fedling COMMAND --help for its options and examples.\n"
        "Exit status: 0 done, 1 the run failed, 2 bad input.");

    add_init(program);
    add_train(program);
    add_simulate(program);
    add_compare(program);
    add_leader(program);
    add_worker(program);
    add_relay(program);
    add_finetune(program);
    add_sweep(program);
    add_report(program);
    add_evaluate(program);
    add_predict(program);
    add_inspect(program);
    add_import(program);
    add_export(program);
    add_export_data(program);
    add_features(program);
    add_capture(program);
    add_keygen(program);
    add_scan(program);
    add_swarm(program);

    try {
        program.parse(argc, argv);
    } catch (const CLI::Success& request) {
        program.exit(request);
        return;
    } catch (const CLI::ParseError& error) {
        throw usage_error(program, error);
    }
    if (program.get_subcommands().empty()) {
        std::cerr << program.help();
        throw InputError({.cause = "no command was given"});
    }
}

}  // namespace fedling::cli
