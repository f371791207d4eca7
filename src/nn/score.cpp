#include <fedling/nn/score.hpp>

#include <algorithm>

namespace fedling {

std::uint32_t predicted_class(std::span<const float> outputs) noexcept {
    if (outputs.size() == 1) return outputs[0] > 0.5F ? 1 : 0;
    return static_cast<std::uint32_t>(std::max_element(outputs.begin(), outputs.end()) -
                                      outputs.begin());
}

}  // namespace fedling
