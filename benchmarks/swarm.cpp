// How often and how soon the swarm's third lesson learns XOR, and how busy that keeps the radio.
//
//     bench_swarm [SEEDS]

#include <algorithm>
#include <cstdio>
#include <vector>

#include <fedling/lab/classroom.hpp>
#include <fedling/support/text.hpp>

namespace fedling::swarm {
namespace {

constexpr std::uint16_t first_seed = 1000;
constexpr int most_examples = 400;

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

void measure(float loss, std::size_t seeds) {
    std::vector<double> examples;
    std::vector<double> seconds;
    std::vector<double> packets_a_second;
    for (std::size_t index = 0; index < seeds; ++index) {
        const auto seed = static_cast<std::uint16_t>(first_seed + index);
        Classroom room({.loss = loss}, seed);
        SimulatedDevice& z = *room.add_group(0, 3, seed)[index_of(Role::z)];
        const Report& report = z.node().report();
        z.press(button_b, room.now());
        while (report.training && report.step < most_examples) room.run_for(50);
        if (!has_learnt(report)) continue;
        examples.push_back(report.step);
        seconds.push_back(static_cast<double>(room.now()) / 1000);
        packets_a_second.push_back(static_cast<double>(room.packets_sent()) / seconds.back());
    }
    std::printf(
        "loss %.1f: %zu of %zu learn within %d examples; medians: %.0f examples, %.0f s, "
        "%.0f packets/s\n",
        static_cast<double>(loss), examples.size(), seeds, most_examples, median(examples),
        median(seconds), median(packets_a_second));
}

}  // namespace
}  // namespace fedling::swarm

int main(int argc, char** argv) {
    const std::size_t seeds = argc > 1 ? fedling::parse_count(argv[1]).value_or(0) : 1000;
    if (seeds == 0 || seeds > 60'000) {
        std::fputs("usage: bench_swarm [SEEDS], from 1 to 60000\n", stderr);
        return 1;
    }
    for (const float loss : {0.0F, 0.3F, 0.6F}) fedling::swarm::measure(loss, seeds);
}
