#include "cli/retraining.hpp"

namespace fedling::cli {

Retraining retraining_of(const Model& model, const std::string& file, JobTraining usual,
                         const std::vector<std::string>& overrides) {
    std::vector<std::string> of_training;
    std::vector<std::string> of_reading;
    for (const std::string& setting : overrides) {
        const bool trains =
            setting.starts_with("training.") && !setting.starts_with("training.loss=");
        if (!trains && !setting.starts_with("data.")) {
            throw InputError({.place = "--set " + setting,
                              .cause = "cannot be changed in a trained model",
                              .fix = "set a key of training, other than its loss, or one of data"});
        }
        (trains ? of_training : of_reading).push_back(setting);
    }
    usual.loss = model.contents().loss;
    const Job plain{.model = model.contents().model, .training = usual};
    return {parse_job(to_json(plain), file, of_training).training, of_reading};
}

}  // namespace fedling::cli
