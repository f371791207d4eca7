#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <fedling/codec/weights.hpp>
#include <fedling/federation/delta_log.hpp>
#include <fedling/spec/architecture.hpp>

namespace fedling {

/// A leader's end of the job's codec. It rounds the leader's own model to what the codec carries,
/// so every worker has that model to the bit, by whatever means it was sent.
class LeaderCodec {
public:
    /// The model, as one worker is to be sent it.
    struct Download {
        CodecType form = CodecType::float32;
        bool from_held = false;
        Bytes bytes;
    };

    /// Borrows the layers and `model`, which may be empty if `memory` only counts.
    LeaderCodec(Carver& memory, const CodecSettings& settings, const Architecture& architecture,
                std::span<float> model) noexcept;

    /// Takes up the first model. A random one loses nothing by being rounded, and is then cheap to
    /// send; any other is kept as exact as the codec allows.
    void start(bool is_random) noexcept;
    /// Call it whenever the model may have changed, and no `Download` is in use. Returns whether
    /// it has rounded the model.
    bool share() noexcept;

    /// In place of `share`, for a relay: takes the model exactly as it now is, and passes on the
    /// `deltas` that led to it from the model `base`. They are empty if it came whole.
    void pass_on(std::uint64_t base, Bytes deltas) noexcept;

    /// The cheapest way to the model for a worker that uses `codec`, and holds the model `held`.
    [[nodiscard]] Download download(CodecType codec, std::uint64_t held) const noexcept;
    /// The `model_id` as of `share`, with any codec but float32.
    [[nodiscard]] std::uint64_t shared_id() const noexcept { return shared_id_; }

    [[nodiscard]] std::size_t max_update_bytes() const noexcept {
        return max_encoded_bytes(model_.size(), settings_.type);
    }
    /// The weights in a whole update, whose `form` is float32 or the job's codec. They are valid
    /// as long as `update` is, and until the next call.
    [[nodiscard]] std::optional<std::span<const float>> decode(CodecType form,
                                                               Bytes update) noexcept;

    /// What a checkpoint must hold beside the model. It is nothing unless the codec sends deltas.
    void save(ByteWriter& writer) const noexcept;
    /// Returns false if `state` is not from this codec and size of model.
    [[nodiscard]] bool restore(Bytes state) noexcept;

private:
    struct Coders;

    void add_delta(const CodecSettings& settings, std::span<std::uint16_t> residual) noexcept;

    CodecSettings settings_;
    Architecture architecture_;
    std::span<float> model_;
    std::span<float> decoded_;
    MutableBytes halves_;
    std::span<float> shared_;  // The model as of `share`.
    std::span<std::uint16_t> residual_;
    std::span<Coders> coders_;
    std::optional<DeltaLog> log_;
    std::uint64_t shared_id_ = 0;  // 0 stands for a model of zeros.
    bool restored_ = false;
};

}  // namespace fedling
