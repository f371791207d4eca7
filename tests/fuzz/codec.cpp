// Decodes any bytes with each codec, encodes any weights, and restores any checkpointed state.

#include <fedling/federation/leader_codec.hpp>
#include <fedling/federation/uploads.hpp>

#include "codec/whole_delta.hpp"

namespace fedling {
namespace {

void round_trip(const CodecSettings& settings, const Architecture& architecture, Bytes input) {
    std::vector<float> from(measure(architecture)->parameters);
    std::vector<float> to = from;
    std::copy_n(input.begin(), std::min(input.size(), to.size() * sizeof(float)),
                std::as_writable_bytes(std::span(to)).begin());
    const auto bytes = test::whole_delta(settings, {architecture, from, to});
    FEDLING_ASSERT(bytes.size() <= max_encoded_bytes(to.size(), settings.type));
    FEDLING_ASSERT(test::add_delta(settings.type, architecture, from, bytes, 1 + input.size()));
}

void lead(const CodecSettings& settings, const Architecture& architecture, Bytes input) {
    Carver counter;
    const LeaderCodec sizing(counter, settings, architecture, {});
    std::vector<std::byte> memory(counter.used());
    std::vector<float> model(measure(architecture)->parameters, 0.5F);
    Carver carver(memory);
    LeaderCodec codec(carver, settings, architecture, model);
    const bool restored = codec.restore(input);
    codec.start(!restored);
    const auto weights = codec.decode(settings.type, input);
    if (weights && !check_weights(*weights))
        std::copy_n(weights->begin(), model.size(), model.data());
    model.front() += 1;
    codec.share();
    FEDLING_ASSERT(codec.download(settings.type, 0).bytes.size() <= model.size() * sizeof(float));
}

}  // namespace
}  // namespace fedling

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace fedling;
    ByteReader reader(std::as_bytes(std::span(data, size)));
    const auto choice = reader.read<std::uint8_t>();
    const CodecSettings settings{static_cast<CodecType>(1 + choice % 3),
                                 CodecSettings::finest_step * float(1U << choice / 3 % 8)};
    const std::array layers{dense(1 + 2 * reader.read<std::uint8_t>()), dense(1)};
    const Architecture architecture{Shape(2), layers};
    lead(settings, architecture, reader.rest());
    if (sends_deltas(settings.type)) round_trip(settings, architecture, reader.rest());
    return 0;
}
