// A made-up sensor, so that the sketches run on a bare board: windows of three noisy waveforms.
// examples/jobs/waves.json is the same job for a leader on a PC.
#pragma once

#include <fedling/fedling.h>

namespace fedling_waves {

constexpr uint32_t features = 16;
constexpr uint32_t class_count = 3;
/// In sorted order, which is that of the model's outputs.
constexpr const char* classes[class_count] = {"ramp", "square", "triangle"};

/// Writes one window. The same seed gives the same one.
inline void make(uint32_t wave, uint32_t seed, float* window) {
    const auto random = [&seed] {
        seed = (seed ^ seed >> 15) * 2654435761U + 1;
        return static_cast<float>(seed >> 8) / 16777216.0F;
    };
    const float height = 0.6F + 0.8F * random();
    const float delay = random();
    for (uint32_t index = 0; index < features; ++index) {
        const float ramp = 2 * (static_cast<float>(index) + delay) / features - 1;
        const float sign = ramp < 0 ? -1.0F : 1.0F;
        const float shapes[class_count] = {ramp, sign, 1 - 2 * sign * ramp};
        window[index] = height * shapes[wave] + 0.5F * (random() - 0.5F);
    }
}

/// The rows of a board that only ever sees two waves: `First` and the next.
template <uint32_t First>
fedling_data two_of_three() {
    fedling_data data{};
    data.rows = 200;
    data.features = features;
    data.classes = classes + First;
    data.class_count = 2;
    data.read = [](void*, uint32_t row, float* window) {
        make(First + row % 2, 1000 * First + row, window);
        return row % 2;
    };
    return data;
}

/// For two boards. SGD needs no memory beside the weights and one sample's activations.
inline fedling_job job() {
    static const fedling_layer layers[] = {FEDLING_DENSE(16, FEDLING_RELU),
                                           FEDLING_DENSE(class_count, FEDLING_SOFTMAX)};
    fedling_job job = fedling_default_job();
    job.seed = 1;
    job.model = {{features, 0, 0}, layers, 2, nullptr, nullptr, 0};
    job.training.batch_size = 1;
    job.federation.workers = 2;
    job.federation.rounds = 10;
    return job;
}

/// Prints how many fresh windows of each wave a worker's or a leader's model recognises.
template <typename Node, typename Output>
void test(Node& node, Output& output) {
    for (uint32_t wave = 0; wave < class_count; ++wave) {
        unsigned long recognised = 0;
        for (uint32_t trial = 0; trial < 100; ++trial) {
            float window[features];
            float outputs[class_count];
            make(wave, 5000 + trial, window);
            if (node.predict(window, outputs) != FEDLING_OK) continue;
            if (fedling_class_of(outputs, class_count) == wave) ++recognised;
        }
        output.print(classes[wave]);
        output.print(": ");
        output.print(recognised);
        output.println(" of 100");
    }
}

}  // namespace fedling_waves
