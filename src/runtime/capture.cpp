#include <fedling/runtime/capture.hpp>

#include <array>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

#include "data/columns.hpp"
#include "data/numbers.hpp"
#include "runtime/recorder.hpp"

namespace fedling {
namespace {

/// A frame of 160 x 120 takes over three seconds at 115,200 baud.
constexpr Milliseconds patience = 10'000;

class Capture final : TransportHost, Connection::Listener {
public:
    Capture(EventLoop& events, const CaptureOptions& options)
        : TransportHost(events, Url::parse(options.url), Mode::connect, Role::leader, false),
          options_(options),
          reader_(events, [this] { read(); }),
          hint_(events, [this] { hint(); }) {}

    std::uint32_t run(const TransportRegistry& transports) {
        if (url.scheme != "serial")
            url.refuse("is not a serial port", "write serial:///dev/ttyACM0");
        transport_ = transports.create(*this);
        transport_->open();
        const bool wants_rows = lower_case(options_.out.extension().string()) == ".csv";
        recorder_ = wants_rows ? make_row_recorder(options_) : make_frame_recorder(options_);
        if (options_.stop_on_signal) loop.on_interrupt([this] { loop.stop(); });
        options_.log("capturing from " + url.path);
        hint_.set(EventLoop::now() + patience);
        loop.run();
        return saved_;
    }

private:
    void connected(std::unique_ptr<Connection> connection) override {
        connection_ = std::move(connection);
        connection_->report_to(*this);
        ready();
    }
    void retry(const Diagnosis& why) override { url.refuse(why.cause, why.fix); }
    void warn(const Diagnosis& what) override { options_.log(what.cause); }
    [[nodiscard]] std::string key_name() const override { return {}; }

    void ready() override { reader_.set(EventLoop::now()); }
    void ended(std::string /*error*/) override {
        is_lost_ = true;
        ready();
    }

    void read() {
        std::array<std::byte, 16'384> buffer;
        const std::size_t size = is_lost_ ? 0 : connection_->read(buffer);
        input_ += text_of(std::span(buffer).first(size));
        while (recorder_->save_next(input_)) {
            if (++saved_ == options_.count) return loop.stop();
        }
        if (is_lost_) {
            throw RunError({url.text, "", fmt::format("the port is gone, with {} saved", saved_),
                            "plug it in, and run the command again to add more"});
        }
        if (size > 0) ready();  // Not in a loop, so that a fast board cannot hold off Ctrl-C.
    }

    void hint() const {
        if (saved_ > 0) return;
        options_.log(fmt::format("nothing to save yet: check the baud rate, and that the board {}",
                                 recorder_->expectation()));
    }

    const CaptureOptions& options_;
    std::unique_ptr<Transport> transport_;
    std::unique_ptr<Connection> connection_;
    std::unique_ptr<Recorder> recorder_;
    Timer reader_;
    Timer hint_;
    std::string input_;
    std::uint32_t saved_ = 0;
    bool is_lost_ = false;
};

}  // namespace

std::uint32_t capture(const TransportRegistry& transports, const CaptureOptions& options) {
    CaptureOptions checked = options;
    checked.label = trim(options.label);
    checked.log = [&options](const std::string& line) {
        if (options.log) options.log(printable(line));
    };
    check_name(checked.label, "", "--label");
    if (is_missing(checked.label)) {
        throw InputError({"", "--label",
                          in_quotes(checked.label) + " would read as a missing value",
                          "give the name of a class"});
    }
    if (checked.window == 0) throw InputError({"", "--window", "is 0", "use 1 or more"});
    EventLoop loop;
    return Capture(loop, checked).run(transports);
}

}  // namespace fedling
