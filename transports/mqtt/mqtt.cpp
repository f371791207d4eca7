// A worker publishes its packets to TOPIC/up/ID and reads TOPIC/down/ID, under an ID that it draws.

#include <fedling/transports/mqtt.hpp>

#include <algorithm>
#include <list>
#include <optional>
#include <random>
#include <unordered_map>
#include <utility>

#include "broker_session.hpp"

namespace fedling::mqtt {
namespace {

constexpr std::size_t longest_id = 32;

std::string random_id() {
    std::random_device device;
    return std::to_string(std::uniform_int_distribution<std::uint64_t>()(device));
}

/// Both ends dial the broker, so listening and connecting are the same; the role picks the topics.
class MqttTransport final : public Transport {
public:
    explicit MqttTransport(TransportHost& host) : host_(host), settings_(settings_from(host.url)) {
        host.require_key("the broker and its other users could read the model and send their own");
    }

    void open() override {
        if (session_) return connect_worker();
        const std::string filter = leads() ? topic("up", "+") : topic("down", own_id_);
        session_.emplace(
            host_.loop, settings_, filter,
            BrokerSession::Callbacks{
                .subscribed = [this] { on_subscribed(); },
                .received = [this](Message message) { deliver(std::move(message)); },
                .ended = [this](const Diagnosis& why, bool refused) { on_ended(why, refused); }});
    }

    [[nodiscard]] bool yields_many() const override { return leads(); }

private:
    /// The packets to and from one peer. It lasts through the broker's absence, which to the link
    /// above is only loss.
    class Channel final : public Connection {
    public:
        Channel(MqttTransport& transport, const std::string& id)
            : Connection({.address = "mqtt:" + transport.settings_.topic + "/" +
                                     (transport.leads() ? id : "leader"),
                          .origin = transport.settings_.host,
                          .medium = Medium::lossy_packets(packet_bytes)}),
              transport_(transport),
              id_(id),
              topic_(transport.topic(transport.leads() ? "down" : "up", id)) {
            transport_.channels_[id_] = this;
        }
        ~Channel() override { transport_.channels_.erase(id_); }

        void deliver(std::vector<std::byte> packet) {
            constexpr std::size_t most_unread = 32;
            if (unread_.size() < most_unread) unread_.push_back(std::move(packet));
            ready();
        }

        std::size_t read(MutableBytes buffer) override {
            if (unread_.empty()) return 0;
            const std::size_t size = std::min(buffer.size(), unread_.front().size());
            std::copy_n(unread_.front().begin(), size, buffer.begin());
            unread_.pop_front();
            return size;
        }

        std::size_t write(Bytes packet) override {
            if (transport_.session_) transport_.session_->publish(topic_, packet);
            return packet.size();
        }

    private:
        MqttTransport& transport_;
        std::string id_;
        std::string topic_;
        std::list<std::vector<std::byte>> unread_;
    };

    [[nodiscard]] bool leads() const { return host_.role == Role::leader; }

    [[nodiscard]] std::string topic(const char* direction, const std::string& id) const {
        return settings_.topic + "/" + direction + "/" + id;
    }

    void connect_worker() {
        if (!leads() && has_worked_ && channels_.empty()) {
            host_.connected(std::make_unique<Channel>(*this, own_id_));
        }
    }

    void on_subscribed() {
        has_worked_ = true;
        connect_worker();
    }

    void deliver(Message message) {
        const std::string id = message.topic.substr(message.topic.rfind('/') + 1);
        if (leads() && id.size() <= longest_id && !channels_.contains(id)) {
            host_.connected(std::make_unique<Channel>(*this, id));
        }
        const auto channel = channels_.find(id);
        if (channel != channels_.end()) channel->second->deliver(std::move(message.payload));
    }

    void on_ended(const Diagnosis& why, bool refused) {
        session_.reset();
        // Once the broker has worked, nothing about it may end the run: it can be set right again.
        if (refused && !has_worked_) host_.url.refuse(why.cause, why.fix);
        host_.retry(why);
    }

    TransportHost& host_;
    const BrokerSettings settings_;
    const std::string own_id_ = random_id();
    std::unordered_map<std::string, Channel*> channels_;
    std::optional<BrokerSession> session_;
    bool has_worked_ = false;
};

}  // namespace
}  // namespace fedling::mqtt

void fedling::register_mqtt(TransportRegistry& registry) {
    for (const char* scheme : {"mqtt", "mqtts"}) {
        registry.add(scheme, [](TransportHost& host) {
            return std::make_unique<mqtt::MqttTransport>(host);
        });
    }
}
