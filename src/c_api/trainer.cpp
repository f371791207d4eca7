#include <fedling/c_api/trainer.h>

#include <new>

#include <fedling/nn/initialize.hpp>
#include <fedling/nn/trainer.hpp>

#include "c_api/data_source.hpp"
#include "c_api/model.hpp"

using namespace fedling;
using namespace fedling::c_api;

/// The parameters follow it, and the arena follows them.
struct fedling_trainer {  // NOLINT(readability-identifier-naming): C's name for it.
    Trainer trainer;
    DataSource source;
    const fedling_model* model;
    std::uint32_t next_seed;
    fedling_status status = FEDLING_OK;
};

static_assert(sizeof(fedling_trainer) <= native_state.trainer);

namespace {

// The steps of setting up are kept apart, so that their frames are never on the stack together.

[[gnu::noinline]] bool reads_in_place(const fedling_model& model,
                                      const fedling_data& data) noexcept {
    return is_ready(data, schema_of(model));
}

[[gnu::always_inline]] inline Result<Plan, ModelFault> plan_for(const fedling_model& model,
                                                                const fedling_training& training,
                                                                const fedling_data* data) noexcept {
    return plan_training(architecture_of(model), settings_of(training),
                         {.rows_in_place = data != nullptr && reads_in_place(model, *data)});
}

[[gnu::noinline]] fedling_status bind(fedling_trainer& self, const fedling_data& data,
                                      Memory& memory) noexcept {
    const SchemaView schema = schema_of(*self.model);
    self.source = DataSource(data, schema);
    return self.source.bind(schema.layout, self.trainer.plan(), memory);
}

[[gnu::noinline]] fedling_status construct(const fedling_model& model, const Plan& plan,
                                           const fedling_data& data, std::uint32_t seed,
                                           void* place, std::size_t size) noexcept {
    Memory memory(place, size);
    memory.take(native_state.trainer);
    const auto floats = memory.take<float>(plan.parameters + plan.arena_bytes / sizeof(float));
    if (!memory.fits()) return FEDLING_OUT_OF_MEMORY;
    const std::span<float> parameters = floats.first(plan.parameters);
    if (model.parameters == nullptr) {
        initialize_parameters(plan.architecture, seed, parameters);
    } else {
        // They may be those of an earlier trainer in the same memory.
        std::memmove(parameters.data(), model.parameters, parameters.size_bytes());
    }
    const MutableBytes arena = std::as_writable_bytes(floats.subspan(plan.parameters));
    return bind(*new (place) fedling_trainer{Trainer(plan, parameters, arena), {}, &model, seed},
                data, memory);
}

[[gnu::noinline]] void begin_epoch(fedling_trainer& self) noexcept {
    self.trainer.begin_epoch(self.source, derive_seed(self.next_seed, "epoch"));
    self.next_seed = mix_bits32(self.next_seed + 1);
}

}  // namespace

size_t fedling_trainer_bytes(const fedling_model* model, const fedling_training* training,
                             const fedling_data* data) {
    fedling_sizes sizes;
    if (training == nullptr || fedling_measure(model, &sizes) != FEDLING_OK) return 0;
    if (data != nullptr && (!is_sound(data) || data->features != sizes.inputs)) return 0;
    const auto plan = plan_for(*model, *training, data);
    return plan ? trainer_bytes(*plan, native_state) : 0;
}

fedling_status fedling_trainer_init(fedling_trainer** trainer, const fedling_model* model,
                                    const fedling_training* training, const fedling_data* data,
                                    uint32_t seed, void* memory, size_t memory_bytes) {
    if (trainer == nullptr || training == nullptr || !Memory(memory, memory_bytes).is_usable()) {
        return FEDLING_BAD_ARGUMENT;
    }
    *trainer = nullptr;
    if (fedling_sizes sizes; const fedling_status status = fedling_measure(model, &sizes))
        return status;
    if (!is_sound(data)) return FEDLING_BAD_DATA;
    const auto plan = plan_for(*model, *training, data);
    if (!plan) {
        const bool too_large = plan.fault().code == ModelFault::Code::out_of_memory;
        return too_large ? FEDLING_OUT_OF_MEMORY : FEDLING_BAD_SETTINGS;
    }

    const fedling_status status = construct(*model, *plan, *data, seed, memory, memory_bytes);
    if (status == FEDLING_OK) *trainer = static_cast<fedling_trainer*>(memory);
    return status;
}

fedling_status fedling_train(fedling_trainer* trainer, uint32_t samples) {
    if (trainer == nullptr) return FEDLING_BAD_ARGUMENT;
    if (trainer->status > FEDLING_BUSY) return trainer->status;
    if (trainer->status == FEDLING_OK) begin_epoch(*trainer);
    const Trainer::State state = trainer->trainer.advance(samples);
    trainer->status = trainer->source.met_bad_row()       ? FEDLING_BAD_DATA
                      : state == Trainer::State::running  ? FEDLING_BUSY
                      : state == Trainer::State::finished ? FEDLING_OK
                                                          : FEDLING_DIVERGED;
    return trainer->status;
}

fedling_score fedling_trainer_score(const fedling_trainer* trainer) {
    return score_of(trainer->trainer.score());
}

fedling_model fedling_trainer_model(const fedling_trainer* trainer) {
    fedling_model model = *trainer->model;
    model.parameters = reinterpret_cast<const float*>(reinterpret_cast<const std::byte*>(trainer) +
                                                      native_state.trainer);
    return model;
}
