#pragma once

#include <vector>

#include <fedling/runtime/model.hpp>

#include "lab/air.hpp"

namespace fedling {

/// What comes of sending the rows themselves to the leader, and training there.
struct CentralRun {
    Model model;
    std::vector<float> received;  ///< Each row as it arrived, as the model sees it.
};

/// A column of whole numbers, such as pixels or words, is sent in as few bits as hold its range,
/// and any other in 16. Labels and targets arrive intact, and the leader has the validation rows.
/// Throws RunError.
[[nodiscard]] CentralRun train_centrally(Air& air, const Job& job, const Split& data);

}  // namespace fedling
