#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fedling/formats/exchange.hpp>

#include "formats/layer_views.hpp"

namespace fedling::exchange {

inline constexpr std::size_t largest_import_bytes = std::size_t{1} << 30;

[[nodiscard]] InputError unsupported_error(const std::string& file, const std::string& place,
                                           const std::string& what);

/// Puts a model together from another framework's layers, first to last. Throws InputError.
class ModelBuilder {
public:
    explicit ModelBuilder(std::string file) : file_(std::move(file)) {}

    /// Names the framework's layer that the next calls are about.
    void move_to(std::string place) { place_ = std::move(place); }
    [[noreturn]] void unsupported(const std::string& what) const;
    void note(std::string text);

    /// Only before the first layer.
    void set_input(std::span<const std::int64_t> sizes);
    [[nodiscard]] const std::vector<Layer>& layers() const noexcept { return model_.layers; }
    /// That of the latest outputs.
    [[nodiscard]] Shape shape() const noexcept { return shape_; }

    /// Checks that `layer` can come next.
    LayerSizes measure_next(const Layer& layer) const;
    void add(const Layer& layer, std::span<const float> parameters = {});
    /// Flattens the latest outputs, if they have more than one axis.
    void make_flat();
    void activate(Activation activation);
    /// Applies `affine` to the latest outputs. Its lists are for all of them, for each channel or
    /// for each. It becomes the model's scaling before the first layer, and part of the weights
    /// after a linear one.
    void transform(Affine affine);
    /// Makes an LSTM that has just been added return only its last step.
    void keep_last_step();
    /// For a file that Fedling wrote, in which no classes means a regression.
    void set_names(Schema names) { names_ = std::move(names); }

    [[nodiscard]] ImportedModel finish(const ImportOptions& options);

private:
    void fold_into_last(Affine affine);
    void add_softmax();
    [[nodiscard]] Loss loss_for(const ImportOptions& options) const;
    void restore_names(ModelFile& contents);
    [[nodiscard]] std::vector<Scaling> scalings(float divide_by) const;
    [[nodiscard]] std::vector<std::string> classes(const ImportOptions& options, Loss loss) const;

    std::string file_;
    std::string place_;
    JobModel model_;
    Shape shape_;
    std::vector<float> parameters_;
    std::size_t last_start_ = 0;  // Of the last layer's parameters.
    Affine input_;                // Empty, or for each input.
    std::optional<Schema> names_;
    std::vector<std::string> notes_;
};

/// Each reads a file that is in memory into `builder`.
void import_keras(std::string_view bytes, const std::string& file, ModelBuilder& builder);
void import_onnx(std::string_view bytes, const std::filesystem::path& path, ModelBuilder& builder);

}  // namespace fedling::exchange
