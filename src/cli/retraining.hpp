#pragma once

#include <string>
#include <vector>

#include <fedling/runtime/model.hpp>

namespace fedling::cli {

/// What --set says to a command that trains a finished model further.
struct Retraining {
    JobTraining training;
    std::vector<std::string> of_reading;
};

/// `usual` is the training that the overrides change. `file` is the model's, for messages.
[[nodiscard]] Retraining retraining_of(const Model& model, const std::string& file,
                                       JobTraining usual,
                                       const std::vector<std::string>& overrides);

}  // namespace fedling::cli
