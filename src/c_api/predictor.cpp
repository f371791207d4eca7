#include "c_api/predictor.hpp"

#include <new>

#include <fedling/nn/predictor.hpp>

#include "c_api/data_source.hpp"
#include "c_api/model.hpp"

using namespace fedling;
using namespace fedling::c_api;

struct fedling_predictor {  // NOLINT(readability-identifier-naming): C's name for it.
    Predictor predictor;
    SchemaView schema;
    MutableBytes spare;
};

static_assert(sizeof(fedling_predictor) <= native_state.predictor);

namespace {

/// Constructs a predictor at `place`, with its arena in `memory`.
fedling_status construct(void* place, const fedling_model* model, Memory& memory) noexcept {
    fedling_sizes sizes;
    if (const fedling_status status = fedling_measure(model, &sizes)) return status;
    if (model->parameters == nullptr) return FEDLING_NO_MODEL;
    const auto plan = plan_inference(architecture_of(*model), 1);
    if (!plan) return FEDLING_OUT_OF_MEMORY;
    const MutableBytes arena = memory.take(plan->arena_bytes);
    if (!memory.fits()) return FEDLING_OUT_OF_MEMORY;
    new (place) fedling_predictor{Predictor(*plan, {model->parameters, sizes.parameters}, arena),
                                  schema_of(*model), memory.rest()};
    return FEDLING_OK;
}

}  // namespace

fedling_status c_api::predict_once(const fedling_model& model, MutableBytes spare,
                                   std::span<const float> features,
                                   std::span<float> outputs) noexcept {
    alignas(fedling_predictor) std::byte place[sizeof(fedling_predictor)];
    Memory memory(spare);
    if (const fedling_status status = construct(place, &model, memory)) return status;
    return fedling_predict(std::launder(reinterpret_cast<fedling_predictor*>(place)),
                           features.data(), static_cast<std::uint32_t>(features.size()),
                           outputs.data(), static_cast<std::uint32_t>(outputs.size()));
}

size_t fedling_predictor_bytes(const fedling_model* model) {
    if (model == nullptr) return 0;
    const auto plan = plan_inference(architecture_of(*model), 1);
    return plan ? predictor_bytes(*plan, native_state) : 0;
}

fedling_status fedling_predictor_init(fedling_predictor** predictor, const fedling_model* model,
                                      void* memory, size_t memory_bytes) {
    Memory pieces(memory, memory_bytes);
    if (predictor == nullptr || !pieces.is_usable()) return FEDLING_BAD_ARGUMENT;
    const fedling_status status =
        construct(pieces.take(native_state.predictor).data(), model, pieces);
    *predictor = status == FEDLING_OK ? static_cast<fedling_predictor*>(memory) : nullptr;
    return status;
}

fedling_status fedling_predict(fedling_predictor* predictor, const float* features,
                               uint32_t feature_count, float* outputs, uint32_t output_count) {
    if (predictor == nullptr || features == nullptr || outputs == nullptr) {
        return FEDLING_BAD_ARGUMENT;
    }
    const Plan& plan = predictor->predictor.plan();
    if (feature_count != plan.inputs || output_count != plan.outputs) return FEDLING_DATA_MISMATCH;
    const fedling_data row{.rows = 1, .features = feature_count, .floats = features};
    const DataSource source(row, predictor->schema);
    predictor->predictor.predict(source, 0, {outputs, output_count});
    const PackedArray<Scaling>& scalings = predictor->schema.target_scalings;
    for (std::uint32_t index = 0; index < output_count && !scalings.empty(); ++index) {
        outputs[index] = scaling_at(scalings, index).undo(outputs[index]);
    }
    return source.met_bad_row() ? FEDLING_BAD_DATA : FEDLING_OK;
}

fedling_status fedling_evaluate(fedling_predictor* predictor, const fedling_data* data,
                                uint8_t loss, fedling_score* score) {
    if (predictor == nullptr || score == nullptr) return FEDLING_BAD_ARGUMENT;
    if (!is_sound(data)) return FEDLING_BAD_DATA;
    const Plan& plan = predictor->predictor.plan();
    if (check(Loss{loss}, plan.architecture)) return FEDLING_BAD_SETTINGS;
    DataSource source(*data, predictor->schema);
    Memory spare(predictor->spare);
    if (const fedling_status status = source.bind(predictor->schema.layout, plan, spare)) {
        return status;
    }
    *score = score_of(predictor->predictor.evaluate(source, Loss{loss}));
    return source.met_bad_row() ? FEDLING_BAD_DATA : FEDLING_OK;
}
