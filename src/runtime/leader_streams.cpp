#include "runtime/leader_streams.hpp"

#include <optional>
#include <utility>

namespace fedling {

class LeaderStreams::Handler final : public StreamHandler {
public:
    Handler(LeaderStreams& owner, Stream& stream) : owner_(owner), stream_(stream) {
        owner_.protocol_ != nullptr ? connect() : owner_.waiting_.push_back(this);
    }

    [[nodiscard]] Stream& stream() const noexcept { return stream_; }

    void connect() {
        connection_ = owner_.protocol_->connect(stream_.name());
        if (!connection_) return drop();
        owner_.connected_[*connection_] = this;
        owner_.protocol_->receive(*connection_, std::exchange(early_input_, {}));
    }

    void read_meter() const {
        const std::string_view worker = owner_.protocol_->name_on(*connection_);
        if (!owner_.meter_ || worker.empty()) return;
        owner_.meter_(worker, stream_.address(), stream_.take_traffic());
    }

    void drop() {
        connection_.reset();
        stream_.abort();
    }

    std::size_t receive(Bytes input) override {
        // A waiting stream is read all the same, or its end would go unnoticed.
        constexpr std::size_t most_early_bytes = 4096;
        if (connection_) {
            owner_.protocol_->receive(*connection_, input);
            owner_.changed_();
        } else if (early_input_.size() + input.size() <= most_early_bytes) {
            early_input_.insert(early_input_.end(), input.begin(), input.end());
        } else {
            drop();
        }
        return input.size();
    }

    std::size_t transmit(MutableBytes output) override {
        if (!connection_) return 0;
        const std::size_t size = owner_.protocol_->transmit(*connection_, output);
        if (size > 0 && owner_.protocol_->wants_close(*connection_)) stream_.close();
        return size;
    }

    MutableBytes input_in_place() override {
        return connection_ ? owner_.protocol_->input_in_place(*connection_) : MutableBytes();
    }

    Bytes output_in_place() override {
        return connection_ ? owner_.protocol_->output_in_place(*connection_) : Bytes();
    }

    void skip_output(std::size_t count) override {
        owner_.protocol_->skip_output(*connection_, count);
    }

    [[nodiscard]] bool can_wait() const override {
        return connection_ && owner_.protocol_->can_wait(*connection_);
    }

    void closed(LinkEnd end, const std::string& /*reason*/) override {
        std::erase(owner_.waiting_, this);
        if (!connection_) return;
        read_meter();
        if (end == LinkEnd::turn_over) {
            owner_.protocol_->set_aside(*connection_);
        } else {
            owner_.protocol_->disconnect(*connection_);
        }
        owner_.connected_.erase(*connection_);
        owner_.changed_();
    }

private:
    LeaderStreams& owner_;
    Stream& stream_;
    std::optional<ConnectionId> connection_;
    std::vector<std::byte> early_input_;
};

void LeaderStreams::attach(LeaderProtocol& protocol) {
    for (const auto& entry : std::exchange(connected_, {})) entry.second->drop();
    protocol_ = &protocol;
    for (Handler* const handler : std::exchange(waiting_, {})) handler->connect();
}

Network::Accept LeaderStreams::acceptor() {
    return [this](Stream& stream) { return std::make_unique<Handler>(*this, stream); };
}

void LeaderStreams::serve(ConnectionId connection) {
    Stream& stream = connected_.at(connection)->stream();
    protocol_->wants_close(connection) ? stream.close() : stream.wake();
}

void LeaderStreams::read_meters() const {
    for (const auto& entry : connected_) entry.second->read_meter();
}

std::string LeaderStreams::address_of(ConnectionId connection) const {
    const auto entry = connected_.find(connection);
    return entry == connected_.end() ? "" : entry->second->stream().address();
}

}  // namespace fedling
