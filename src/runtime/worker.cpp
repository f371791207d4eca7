#include <fedling/runtime/worker.hpp>

#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include <fedling/runtime/network.hpp>
#include <fedling/spec/digest.hpp>
#include <fedling/support/text.hpp>
#include <fedling/support/thread_pool.hpp>

#include "runtime/shutdown.hpp"
#include "runtime/worker_driver.hpp"
#include "runtime/worker_name.hpp"
#include "runtime/worker_stream.hpp"

namespace fedling {
namespace {

std::uint64_t digest_of(const DataFile& source) {
    return digest(bytes_of(std::filesystem::absolute(source.file).lexically_normal().string()));
}

std::uint64_t digest_of(const Dataset& data) {
    std::vector<float> features(data.feature_count());
    std::uint64_t result = 0;
    for (std::uint32_t row = 0; row < data.size(); ++row) {
        data.read_features(row, features);
        result = digest(std::as_bytes(std::span(features)), result);
    }
    for (const std::string& sentence : data.table().sentences) {
        result = digest(bytes_of(sentence), result);
    }
    return result;
}

/// The leader may be long in coming, and a slip in a path should not wait for it.
void check_exists(const DataFile& source) {
    for (const std::filesystem::path& path : {source.file, source.labels}) {
        if (std::error_code error; path.empty() || std::filesystem::exists(path, error)) continue;
        throw InputError(
            {.file = path.string(), .cause = "does not exist", .fix = "check the path"});
    }
}

/// Also checks the options.
std::string choose_name(const WorkerOptions& options, const auto& data) {
    if (options.listen.empty() && options.connect.empty()) {
        throw InputError({.cause = "the worker has no way to reach its leader",
                          .fix = "give it a URL, such as --connect tcp://127.0.0.1:7070"});
    }
    if (const auto* const file = std::get_if<DataFile>(&options.held_out)) check_exists(*file);
    if (std::string name = given_name(options.name, options.key); !name.empty()) return name;
    if (options.shard) return fmt::format("worker-{}", options.shard->index);
    return default_name(digest_of(data));
}

}  // namespace

class Worker::State {
public:
    State(std::string name, std::function<Split(const std::string&)> load,
          const TransportRegistry& transports, const WorkerOptions& options)
        : pool_(options.threads),
          driver_(loop_, {.name = std::move(name),
                          .memory_bytes = options.memory_bytes,
                          .load = std::move(load),
                          .executor = &pool_,
                          .on_round = options.on_round,
                          .log = options.log,
                          .changed = [this] { serve(); }}),
          network_(loop_, transports,
                   {Role::worker, options.listen, options.connect, options.key, options.log},
                   stream_.acceptor()) {
        if (options.stop_on_signal) loop_.on_interrupt([this] { leave(); });
        for (const std::string& url : network_.listening()) {
            if (options.log) options.log(printable("listening on " + url));
        }
    }

    [[nodiscard]] std::string name() { return std::string(protocol().name()); }
    [[nodiscard]] std::vector<std::string> listening() const { return network_.listening(); }
    [[nodiscard]] std::optional<Evaluation> final_score() const { return driver_.final_score(); }

    Model run() {
        std::exception_ptr error;
        try {
            loop_.run();
        } catch (...) {
            error = std::current_exception();
        }
        running_ = false;
        leave();
        flush_and_close(loop_, network_);
        if (error) std::rethrow_exception(error);
        return driver_.outcome();
    }

    void stop() {
        loop_.post([this] { leave(); });
    }

private:
    WorkerProtocol& protocol() { return driver_.protocol(); }

    void stop_if_ended() {
        if (protocol().ended() && std::exchange(running_, false)) loop_.stop();
    }

    void serve() {
        stream_.serve();
        stop_if_ended();
    }

    void leave() {
        protocol().leave({.reason = Parting::stopped});
        serve();
    }

    EventLoop loop_;
    ThreadPool pool_;
    WorkerDriver driver_;
    WorkerStream stream_{protocol(), [this] { stop_if_ended(); }};
    bool running_ = true;
    Network network_;
};

Worker::Worker(Dataset data, const TransportRegistry& transports, const WorkerOptions& options) {
    std::string name = choose_name(options, data);
    auto load = [data = std::move(data), options](const std::string& recipe) {
        return select_worker_data(recipe, data, options.shard, options.held_out);
    };
    state_ = std::make_unique<State>(std::move(name), std::move(load), transports, options);
}

Worker::Worker(DataFile source, const TransportRegistry& transports, const WorkerOptions& options) {
    check_exists(source);
    std::string name = choose_name(options, source);
    auto load = [source = std::move(source), options](const std::string& recipe) {
        return load_worker_data(recipe, source, options.shard, options.overrides, options.held_out);
    };
    state_ = std::make_unique<State>(std::move(name), std::move(load), transports, options);
}

Worker::~Worker() = default;

std::string Worker::name() const {
    return state_->name();
}

std::vector<std::string> Worker::listening() const {
    return state_->listening();
}

Model Worker::run() {
    return state_->run();
}

std::optional<Evaluation> Worker::final_score() const {
    return state_->final_score();
}

void Worker::stop() {
    state_->stop();
}

}  // namespace fedling
