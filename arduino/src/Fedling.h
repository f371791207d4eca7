// Fedling for Arduino, in C++11. It wraps the C API, all of which a sketch may call as well.
#pragma once

#include <Arduino.h>

#include <fedling/fedling.h>

/// Fills `bytes` from the board's hardware generator, which keys require. The library's own knows
/// the nRF52840's, and fails on any other board; a sketch may define this function in its place.
bool fedling_board_entropy(uint8_t* bytes, size_t size);

/// Writes an event as one line.
void fedling_print(Print& output, const fedling_event& event);

/// Sends a camera's frame to `fedling capture`. Returns false if the frame is not valid.
bool fedling_send_frame(Print& output, const fedling_frame& frame);

/// The way to one peer. Derive from it for a new medium. `fedling_port` has the full contract.
class FedlingLink {
public:
    /// Returns the bytes taken, which for a packet are all or none.
    virtual size_t send(const uint8_t* bytes, size_t size) = 0;
    /// Returns the size of one packet or, on a line, of as much as has come; 0 if nothing has.
    virtual size_t receive(uint8_t* buffer, size_t capacity) = 0;
    /// 0 while there is no connection, and otherwise the largest packet that it carries. It is
    /// called first in each poll.
    virtual size_t connection() { return SIZE_MAX; }

    /// Its sizes may be changed before `begin`.
    fedling_port port{};

    FedlingLink(const FedlingLink&) = delete;
    FedlingLink& operator=(const FedlingLink&) = delete;

protected:
    /// `packet_bytes` is 0 for a line. `buffer_bytes` is what the board holds between two polls.
    FedlingLink(uint16_t packet_bytes, uint16_t buffer_bytes);
    ~FedlingLink() = default;
};

/// A UART or a USB serial port. The sketch may print on it too: a PC shows the text in its log.
class FedlingSerialLink final : public FedlingLink {
public:
    /// `buffer_bytes` is the size of the stream's receive buffer. Every core has at least 64.
    explicit FedlingSerialLink(Stream& stream, uint16_t buffer_bytes = 64)
        : FedlingLink(0, buffer_bytes), stream_(stream) {}

    size_t send(const uint8_t* bytes, size_t size) override { return stream_.write(bytes, size); }
    size_t receive(uint8_t* buffer, size_t capacity) override;

private:
    Stream& stream_;
};

/// What a worker and a leader share. Set their options before `begin`.
class FedlingNode {
public:
    /// Prints each event, and any failure of `begin`.
    void log_to(Print& output) { log_ = &output; }
    void on_event(void (*handler)(const fedling_event&)) { handler_ = handler; }
    /// Keeps the model across a power cut.
    void store_in(const fedling_storage& storage, uint32_t every_rounds = 1) {
        board_.storage = &storage;
        board_.save_every = every_rounds;
    }

    FedlingNode(const FedlingNode&) = delete;
    FedlingNode& operator=(const FedlingNode&) = delete;

protected:
    FedlingNode();
    ~FedlingNode() = default;

    const fedling_board& board() const { return board_; }
    /// Reports a failure as an event, and remembers it for `poll`.
    fedling_status note_start(fedling_status status);
    fedling_status start_status() const { return start_status_; }

private:
    void report(const fedling_event& event);

    fedling_board board_{};
    Print* log_ = nullptr;
    void (*handler_)(const fedling_event&) = nullptr;
    fedling_status start_status_ = FEDLING_BAD_ARGUMENT;
};

/// Trains whatever model its leader sends, if it fits in `MemoryBytes`. Make it a global, and so
/// too whatever `begin` is given.
template <size_t MemoryBytes>
class FedlingWorker : public FedlingNode {
public:
    /// In plain text, which only a serial line may carry.
    fedling_status begin(FedlingLink& link, const fedling_data& data, const char* name) {
        return start({name, nullptr, &data, link.port, board(), nullptr});
    }
    /// Encrypted, under the key's name.
    fedling_status begin(FedlingLink& link, const fedling_data& data, const fedling_key& key) {
        return start({nullptr, &key, &data, link.port, board(), nullptr});
    }

    /// Call it from `loop`. Returns FEDLING_BUSY until the run is over.
    fedling_status poll() { return worker_ ? fedling_worker_poll(worker_) : start_status(); }
    /// After a run, looks for the next.
    void rejoin() {
        if (worker_) fedling_worker_rejoin(worker_);
    }

    template <size_t Features, size_t Outputs>
    fedling_status predict(const float (&features)[Features], float (&outputs)[Outputs]) {
        return fedling_worker_predict(worker_, features, Features, outputs, Outputs);
    }

    /// For the C API. Null unless `begin` has succeeded.
    fedling_worker* handle() { return worker_; }

private:
    fedling_status start(const fedling_worker_config& config) {
        return note_start(fedling_worker_init(&worker_, &config, memory_, MemoryBytes));
    }

    fedling_worker* worker_ = nullptr;
    FEDLING_MEMORY(memory_, MemoryBytes);
};

/// Leads a worker on each of its links. Make it a global, and so too whatever it is given.
template <size_t MemoryBytes, size_t MaxLinks = 4>
class FedlingLeader : public FedlingNode {
public:
    /// More than `MaxLinks` of these make `begin` fail.
    void add_link(FedlingLink& link) {
        if (link_count_ < MaxLinks) ports_[link_count_] = link.port;
        ++link_count_;
    }
    /// The leader trains too, and counts as one of the job's workers.
    void train_on(const fedling_data& data) { data_ = &data; }

    /// In plain text, which only serial lines may carry.
    fedling_status begin(const fedling_job& job) { return start(job, nullptr); }
    fedling_status begin(const fedling_job& job, const fedling_key& fleet_key) {
        return start(job, &fleet_key);
    }

    /// Call it from `loop`. Returns FEDLING_BUSY until the run is over.
    fedling_status poll() { return leader_ ? fedling_leader_poll(leader_) : start_status(); }

    template <size_t Features, size_t Outputs>
    fedling_status predict(const float (&features)[Features], float (&outputs)[Outputs]) {
        return fedling_leader_predict(leader_, features, Features, outputs, Outputs);
    }

    /// For the C API. Null unless `begin` has succeeded.
    fedling_leader* handle() { return leader_; }

private:
    fedling_status start(const fedling_job& job, const fedling_key* key) {
        if (link_count_ > MaxLinks) return note_start(FEDLING_BAD_ARGUMENT);
        const fedling_leader_config config{&job, key, data_, nullptr, ports_, link_count_, board()};
        return note_start(fedling_leader_init(&leader_, &config, memory_, MemoryBytes));
    }

    fedling_port ports_[MaxLinks];
    uint32_t link_count_ = 0;
    const fedling_data* data_ = nullptr;
    fedling_leader* leader_ = nullptr;
    FEDLING_MEMORY(memory_, MemoryBytes);
};
