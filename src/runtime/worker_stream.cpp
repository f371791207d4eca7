#include "runtime/worker_stream.hpp"

#include <memory>
#include <utility>

namespace fedling {

class WorkerStream::Handler final : public StreamHandler {
public:
    Handler(WorkerStream& owner, Stream& stream) : owner_(owner), stream_(stream) {
        if (owner_.stream_ != nullptr) owner_.stream_->abort();
        owner_.stream_ = &stream_;
        owner_.closing_ = false;
        owner_.protocol_.connect();
    }

    std::size_t receive(Bytes input) override {
        if (is_current()) owner_.protocol_.receive(input);
        follow();
        return input.size();
    }

    std::size_t transmit(MutableBytes output) override {
        const std::size_t size = is_current() ? owner_.protocol_.transmit(output) : 0;
        follow();
        return size;
    }

    MutableBytes input_in_place() override {
        return is_current() ? owner_.protocol_.input_in_place() : MutableBytes();
    }

    Bytes output_in_place() override {
        return is_current() ? owner_.protocol_.output_in_place() : Bytes();
    }

    void skip_output(std::size_t count) override { owner_.protocol_.skip_output(count); }

    void closed(LinkEnd /*end*/, const std::string& /*reason*/) override {
        if (!is_current()) return;
        owner_.stream_ = nullptr;
        owner_.protocol_.disconnect();
        owner_.changed_();
    }

private:
    [[nodiscard]] bool is_current() const { return owner_.stream_ == &stream_; }

    void follow() {
        owner_.close_if_wanted();
        owner_.changed_();
    }

    WorkerStream& owner_;
    Stream& stream_;
};

Network::Accept WorkerStream::acceptor() {
    return [this](Stream& stream) { return std::make_unique<Handler>(*this, stream); };
}

void WorkerStream::serve() {
    if (stream_ != nullptr) stream_->wake();
    close_if_wanted();
}

void WorkerStream::close_if_wanted() {
    if (stream_ == nullptr || !protocol_.wants_close() || std::exchange(closing_, true)) return;
    protocol_.parting().reason == Parting::silent ? stream_->abort() : stream_->close();
}

}  // namespace fedling
