#include <fedling/nn/score.hpp>

namespace fedling {

std::uint32_t predicted_class(const float* outputs, std::uint32_t count,
                              std::size_t step) noexcept {
    if (count == 1) return *outputs > 0.5F ? 1 : 0;
    std::uint32_t best = 0;
    float most = *outputs;
    for (std::uint32_t index = 1; index < count; ++index) {
        // Written without a branch, which would be mispredicted.
        const float output = outputs[index * step];
        best += (index - best) * static_cast<std::uint32_t>(output > most);
        most = output > most ? output : most;
    }
    return best;
}

}  // namespace fedling
