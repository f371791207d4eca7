#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <fedling/federation/leader_protocol.hpp>
#include <fedling/federation/split_leader.hpp>
#include <fedling/federation/split_worker.hpp>
#include <fedling/federation/strategies.hpp>
#include <fedling/federation/worker_protocol.hpp>

/// The core's leader and worker with the least around them, much as firmware would have.
namespace fedling::rig {

using ByteVector = std::vector<std::byte>;

/// A small classifier of four features and three classes.
struct Scenario {
    std::vector<Layer> layers{dense(6, Activation::relu), dense(3, Activation::softmax)};
    FederationSettings federation{.workers = 2, .rounds = 3};
    std::uint64_t seed = 7;
    bool send_at_once = true;

    [[nodiscard]] Architecture architecture() const { return {Shape(4), layers}; }
    [[nodiscard]] std::vector<float> initial_model() const;
};

/// Rows that follow from a worker's name.
struct Rows {
    explicit Rows(std::string_view name);

    [[nodiscard]] ArraySource source() const { return {features, labels}; }

    std::vector<float> features;
    std::vector<std::uint32_t> labels;
};

/// What the named worker makes of `model` in a round, with no protocol in between.
[[nodiscard]] std::vector<float> train_alone(const Scenario& scenario, std::string_view name,
                                             std::uint32_t round, std::span<const float> model);

[[nodiscard]] ByteVector summary_bytes(std::uint32_t rows,
                                       const std::vector<std::string>& classes = {"0", "1", "2"},
                                       const std::vector<std::string>& columns = {},
                                       const std::vector<Moments>& moments = {});

/// A message with its header.
template <typename Message>
ByteVector framed(const Message& message) {
    MessageWriter writer;
    writer.send(message);
    ByteVector bytes(message_header_bytes + message::max_bytes);
    bytes.resize(writer.transmit(bytes, [] { return false; }));
    return bytes;
}

/// `data` messages, and an `end`.
[[nodiscard]] ByteVector framed_body(Bytes body);

class Store final : public UploadStore {
public:
    bool reserve(Key key, std::size_t bytes, bool urgent) noexcept override;
    void write(Key key, std::size_t offset, Bytes piece) noexcept override;
    Bytes load(Key key, std::size_t bytes) noexcept override;
    void release(Key key) noexcept override;

    std::map<Key, ByteVector> entries;
    std::size_t room = SIZE_MAX;  ///< For updates that are not urgent.
};

/// What outlives a leader.
struct Saved {
    struct Member {
        std::string name;
        std::uint32_t rows;
        bool lapsed;
        std::uint32_t counted_in;
    };

    std::uint32_t rounds_done = 0;
    ByteVector schema;
    std::vector<Member> roster;
    std::vector<float> model;
    ByteVector codec_state;
};

class Leader final : LeaderObserver {
public:
    struct Event {
        LeaderEvent::Type type;
        std::string worker;
        message::Goodbye parting;
        Rejection rejection;
    };

    /// Without a `strategy`, it uses that of the scenario's settings.
    explicit Leader(Scenario settings, Strategy* strategy = nullptr, const Saved& from = {});

    /// Does what the protocol's phase asks of the application.
    void follow();
    [[nodiscard]] std::vector<Event> events_of(LeaderEvent::Type type) const;

    Scenario scenario;
    std::vector<float> model;
    std::vector<std::int64_t> sums;
    FedAvg fedavg;
    Replace replace;
    ByteVector split_memory;
    std::optional<SplitLeader> split;
    Store store;
    ByteVector memory;
    LeaderProtocol protocol;
    ByteVector pooled;  ///< An encoded summary.
    std::optional<message::Goodbye> pool_fault;
    Saved saved;
    std::vector<Event> events;
    std::vector<RoundResult> results;

private:
    void on_event(const LeaderEvent& event) noexcept override;
    [[nodiscard]] LeaderConfig config();
    [[nodiscard]] std::optional<SplitLeader> make_split();
    void settle_schema();
};

class Worker final : WorkerHost {
public:
    explicit Worker(const std::string& name, std::size_t memory_bytes = 1U << 20);

    /// Trains on about `samples` more, if it has a task.
    void work(std::uint32_t samples = UINT32_MAX);

    Rows rows;
    ByteVector summary;
    WorkerProtocol protocol;
    std::uint32_t trainings_begun = 0;
    bool has_codec_memory = true;
    bool can_split = true;
    SplitWorker split;

private:
    MutableBytes provide(Use use, std::size_t bytes) noexcept override;
    void on_event(WorkerEvent event) noexcept override;
    BatchSender* batches() noexcept override { return can_split ? &split : nullptr; }
    void plan();
    void plan_turns(std::size_t model_bytes);

    std::size_t memory_bytes_;
    std::map<Use, ByteVector> memory_;
    ByteVector arena_;
    Plan plan_;
    std::optional<SplitPlan> split_plan_;
    ArraySource samples_;
    std::optional<LocalTraining> training_;
};

}  // namespace fedling::rig
