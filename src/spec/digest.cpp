#include <fedling/spec/digest.hpp>

#include <array>
#include <bit>

#include <fedling/spec/random.hpp>

namespace fedling {

std::uint64_t digest(Bytes bytes, std::uint64_t seed) noexcept {
    // Independent lanes let the multiplications overlap.
    std::array<std::uint64_t, 4> lanes{1, 2, 3, 4};
    seed = derive_seed(seed, bytes.size());
    for (; bytes.size() >= sizeof lanes; bytes = bytes.subspan(sizeof lanes)) {
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
            std::uint64_t word = 0;
            std::memcpy(&word, bytes.data() + lane * sizeof word, sizeof word);
            const std::uint64_t mixed = (lanes[lane] ^ word) * 0xBF58476D1CE4E5B9U;
            lanes[lane] = std::rotl(mixed, 29) * 0x94D049BB133111EBU;
        }
    }
    for (const std::uint64_t lane : lanes) seed = derive_seed(seed, lane);
    return derive_seed(seed, text_of(bytes));
}

}  // namespace fedling
