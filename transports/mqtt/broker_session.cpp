#include "broker_session.hpp"

#include <atomic>
#include <cerrno>
#include <mutex>
#include <new>
#include <system_error>
#include <utility>

#include <mosquitto.h>
#include <mqtt_protocol.h>

namespace fedling::mqtt {
namespace {

constexpr int keep_alive_seconds = 20;
/// In each direction. The link above repeats what is dropped past it.
constexpr std::size_t most_waiting_messages = 8192;
constexpr Milliseconds flush_time = 1000;

struct Destroy {
    void operator()(mosquitto* handle) const { mosquitto_destroy(handle); }
};

const char* or_null(const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
}

}  // namespace

/// What the two threads share. It outlives the session if its thread is still dialling.
class BrokerSession::Client : public std::enable_shared_from_this<Client> {
public:
    Client(EventLoop& loop, BrokerSettings settings, std::string filter, Callbacks callbacks)
        : settings_(std::move(settings)),
          filter_(std::move(filter)),
          callbacks_(std::move(callbacks)),
          loop_(&loop) {
        [[maybe_unused]] static const int initialized = mosquitto_lib_init();
        handle_.reset(mosquitto_new(nullptr, true, this));
        if (!handle_) throw std::bad_alloc();
        mosquitto_threaded_set(handle_.get(), true);
        mosquitto_int_option(handle_.get(), MOSQ_OPT_TCP_NODELAY, 1);
        set_callbacks();
    }

    void run() {
        int status = set_credentials();
        if (status == MOSQ_ERR_SUCCESS) {
            status = mosquitto_connect(handle_.get(), settings_.host.c_str(), settings_.port,
                                       keep_alive_seconds);
        }
        dialling_ = false;
        while (status == MOSQ_ERR_SUCCESS && refusal_.cause.empty() &&
               EventLoop::now() < stop_at_) {
            status = mosquitto_loop(handle_.get(), 250, 1);
        }
        const int error = errno;
        subscribed_ = false;
        if (refusal_.cause.empty() && !tls_error_.empty()) {
            refusal_ = {.cause = "TLS to the broker failed: " + tls_error_,
                        .fix =
                            "use the name on the broker's certificate and its TLS port; for a "
                            "private authority, add ca=FILE"};
        }
        const bool refused = !refusal_.cause.empty();
        const std::string reason = status == MOSQ_ERR_ERRNO ? std::generic_category().message(error)
                                                            : mosquitto_strerror(status);
        const Diagnosis why = refused ? refusal_ : Diagnosis{.cause = "no broker (" + reason + ")"};
        on_loop([this, why, refused] { callbacks_.ended(why, refused); });
    }

    void publish(const std::string& topic, Bytes payload) {
        if (!subscribed_ || unsent_ >= most_waiting_messages) return;
        ++unsent_;
        mosquitto_publish(handle_.get(), nullptr, topic.c_str(), static_cast<int>(payload.size()),
                          payload.data(), 0, false);
    }

    /// Returns whether the thread is sure to end soon.
    bool stop() {
        {
            const std::scoped_lock lock(mutex_);
            loop_ = nullptr;
        }
        const bool was_subscribed = subscribed_;
        stop_at_ = EventLoop::now() + (was_subscribed ? flush_time : 0);
        if (was_subscribed) mosquitto_disconnect(handle_.get());
        return !dialling_;
    }

private:
    static Client& self(void* client) { return *static_cast<Client*>(client); }

    void set_callbacks() {
        mosquitto* const handle = handle_.get();
        mosquitto_connect_callback_set(
            handle, [](mosquitto*, void* client, int code) { self(client).on_connect(code); });
        mosquitto_subscribe_callback_set(
            handle, [](mosquitto*, void* client, int, int count, const int* granted) {
                self(client).on_subscribe(count == 1 && *granted < MQTT_RC_UNSPECIFIED);
            });
        mosquitto_message_callback_set(
            handle, [](mosquitto*, void* client, const mosquitto_message* message) {
                self(client).on_message(*message);
            });
        mosquitto_publish_callback_set(
            handle, [](mosquitto*, void* client, int) { --self(client).unsent_; });
        // Only its log tells why TLS failed.
        mosquitto_log_callback_set(
            handle, [](mosquitto*, void* client, int level, const char* line) {
                Client& own = self(client);
                if (level == MOSQ_LOG_ERR && own.settings_.tls && own.tls_error_.empty())
                    own.tls_error_ = line;
            });
    }

    int set_credentials() {
        mosquitto* const handle = handle_.get();
        const int status =
            mosquitto_username_pw_set(handle, or_null(settings_.user), or_null(settings_.password));
        if (status != MOSQ_ERR_SUCCESS || !settings_.tls) return status;
        const bool own_authority = !settings_.authority_file.empty();
        mosquitto_int_option(handle, MOSQ_OPT_TLS_USE_OS_CERTS, own_authority ? 0 : 1);
        // It insists on some authority here, even beside the system's.
        return mosquitto_tls_set(
            handle, or_null(settings_.authority_file), own_authority ? nullptr : "/etc/ssl/certs",
            or_null(settings_.certificate_file), or_null(settings_.certificate_key_file), nullptr);
    }

    void on_connect(int code) {
        if (code == CONNACK_ACCEPTED) {
            mosquitto_subscribe(handle_.get(), nullptr, filter_.c_str(), 0);
        } else if (code != CONNACK_REFUSED_SERVER_UNAVAILABLE) {
            refusal_ = {.cause = std::string("the broker says: ") + mosquitto_connack_string(code),
                        .fix = "log in with ?user=NAME&password_file=FILE, or check them"};
        }
    }

    void on_subscribe(bool granted) {
        if (granted) {
            subscribed_ = true;
            on_loop([this] { callbacks_.subscribed(); });
        } else {
            refusal_ = {.cause = "the broker refuses a subscription to " + filter_,
                        .fix = "let this user read and write " + settings_.topic + "/#"};
        }
    }

    void on_message(const mosquitto_message& message) {
        const auto size = static_cast<std::size_t>(message.payloadlen);
        if (message.retain || size == 0 || size > packet_bytes || unread_ >= most_waiting_messages)
            return;
        ++unread_;
        const auto* const payload = static_cast<const std::byte*>(message.payload);
        on_loop([this, copy = Message{message.topic, {payload, payload + size}}]() mutable {
            --unread_;
            callbacks_.received(std::move(copy));
        });
    }

    void on_loop(std::function<void()> call) {
        const std::scoped_lock lock(mutex_);
        if (loop_ == nullptr) return;
        loop_->post([client = shared_from_this(), call = std::move(call)] {
            if (client->loop_ != nullptr) call();  // Only this thread changes it.
        });
    }

    const BrokerSettings settings_;
    const std::string filter_;
    const Callbacks callbacks_;
    std::unique_ptr<mosquitto, Destroy> handle_;

    std::mutex mutex_;
    EventLoop* loop_;  // Null once the session is gone.
    std::atomic<bool> dialling_ = true;
    std::atomic<bool> subscribed_ = false;
    std::atomic<Instant> stop_at_ = never;
    std::atomic<std::size_t> unsent_ = 0;
    std::atomic<std::size_t> unread_ = 0;

    // Used by the client's thread alone.
    Diagnosis refusal_;
    std::string tls_error_;
};

BrokerSession::BrokerSession(EventLoop& loop, const BrokerSettings& settings, std::string filter,
                             Callbacks callbacks)
    : client_(std::make_shared<Client>(loop, settings, std::move(filter), std::move(callbacks))),
      thread_([client = client_] { client->run(); }) {}

BrokerSession::~BrokerSession() {
    // A thread that is dialling cannot be interrupted, and must not hold up the program.
    client_->stop() ? thread_.join() : thread_.detach();
}

void BrokerSession::publish(const std::string& topic, Bytes payload) {
    client_->publish(topic, payload);
}

}  // namespace fedling::mqtt
