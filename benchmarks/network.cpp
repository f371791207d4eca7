// Measures the network on loopback TCP: bulk speed, and the memory that a crowd of workers costs.
// Both ends run in this process, on one thread, so each figure covers the two together.

#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include <benchmark/benchmark.h>

#include <fedling/runtime/network.hpp>
#include <fedling/transports/tcp.hpp>

namespace fedling {
namespace {

/// Sends a model, and takes one, as a leader and a worker do.
class Courier final : public StreamHandler {
public:
    Courier(Bytes outgoing, MutableBytes incoming, std::function<void()> arrived)
        : outgoing_(outgoing), incoming_(incoming), arrived_(std::move(arrived)) {}

    std::size_t receive(Bytes input) override {
        std::memcpy(incoming_.data(), input.data(), input.size());
        incoming_ = incoming_.subspan(input.size());
        if (incoming_.empty()) arrived_();
        return input.size();
    }

    std::size_t transmit(MutableBytes output) override {
        const std::size_t size = std::min(output.size(), outgoing_.size());
        std::copy_n(outgoing_.begin(), size, output.begin());
        outgoing_ = outgoing_.subspan(size);
        return size;
    }

    void closed(LinkEnd /*end*/, const std::string& /*reason*/) override {}

private:
    Bytes outgoing_;
    MutableBytes incoming_;
    std::function<void()> arrived_;
};

/// Connects the workers, and sends each of them the model.
void broadcast(benchmark::State& state) {
    const auto workers = static_cast<std::size_t>(state.range(0));
    const std::vector<std::byte> model(static_cast<std::size_t>(state.range(1)));
    std::vector<std::byte> copy(model.size());
    TransportRegistry transports;
    register_tcp(transports);
    NetworkOptions leading{.role = Role::leader, .listen = {"tcp://127.0.0.1:0"}};
    NetworkOptions working{.role = Role::worker};
    if (state.range(2) != 0) {
        leading.key = Key::new_fleet();
        working.key = leading.key->for_worker("worker");
    }
    working.log = [](const std::string& line) { throw RunError({.cause = line}); };

    while (state.KeepRunning()) {
        EventLoop loop;
        std::size_t waiting = workers;
        const Network leader(loop, transports, leading, [&](Stream&) {
            return std::make_unique<Courier>(model, MutableBytes(), nullptr);
        });
        working.connect.assign(workers, leader.listening().front());
        const Network crowd(loop, transports, working, [&](Stream&) {
            return std::make_unique<Courier>(Bytes(), copy, [&] {
                if (--waiting == 0) loop.stop();
            });
        });
        loop.run();
    }
    state.SetBytesProcessed(state.iterations() * state.range(0) * state.range(1));
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
BENCHMARK(broadcast)
    ->ArgNames({"workers", "bytes", "keys"})
    ->ArgsProduct({{1}, {6'000'000}, {0, 1}})
    ->ArgsProduct({{9000}, {42'000}, {0, 1}})
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace fedling

BENCHMARK_MAIN();
