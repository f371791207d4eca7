#pragma once

#include <string>

#include "formats/keras/weights.hpp"
#include "formats/model_builder.hpp"
#include "support/json.hpp"

namespace fedling::exchange::keras {

/// Adds the model that a config.json describes.
void read_model(const JsonValue& model, const WeightSource& weights, ModelBuilder& builder);

/// Adds one layer of class `type`, whose weights are under `path`.
void read_layer(const std::string& type, const JsonValue& config, const std::string& path,
                const WeightSource& weights, ModelBuilder& builder);

}  // namespace fedling::exchange::keras
