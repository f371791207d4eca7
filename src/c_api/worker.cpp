#include <fedling/c_api/worker.h>

#include <new>

#include "c_api/learner.hpp"
#include "c_api/predictor.hpp"
#include "c_api/wire.hpp"

using namespace fedling;
using namespace fedling::c_api;

struct fedling_worker {  // NOLINT(readability-identifier-naming): C's name for it.
    fedling_worker(const fedling_worker_config& config, const char* name, MutableBytes link_memory,
                   Turns* turns, Memory memory) noexcept
        : board(config.board, config.key),
          learner(name, *config.data, board, memory, turns),
          link(learner.protocol()),
          wire(config.port, Role::worker, link, board, link_memory) {}

    /// The leader has had the last word, so the application may stop polling.
    [[nodiscard]] bool is_over() const noexcept {
        return learner.protocol().ended() && wire.is_idle();
    }

    Board board;
    Learner learner;
    WorkerLink link;
    Wire wire;
};

static_assert(sizeof(fedling_worker) <= native_state.worker);

fedling_status fedling_worker_init(fedling_worker** worker, const fedling_worker_config* config,
                                   void* memory, size_t memory_bytes) {
    Memory pieces(memory, memory_bytes);
    if (worker == nullptr || config == nullptr || !pieces.is_usable()) return FEDLING_BAD_ARGUMENT;
    *worker = nullptr;
    const fedling_key* const key = config->key;
    if (const fedling_status status = Board::check(config->board, key, Role::worker)) return status;
    if (const fedling_status status = Wire::check(config->port, key != nullptr)) return status;
    const char* const name = config->name == nullptr && key != nullptr ? key->name : config->name;
    if (name == nullptr || !is_name(name)) return FEDLING_BAD_ARGUMENT;
    if (key != nullptr && std::string_view(name) != key->name) return FEDLING_WRONG_KEY;
    if (!is_sound(config->data)) return FEDLING_BAD_DATA;

    pieces.take(native_state.worker);
    const MutableBytes link_memory = pieces.take(link_bytes(config->port, key != nullptr));
    Turns* const turns = config->split == nullptr ? nullptr : config->split->make(pieces);
    if (!pieces.fits()) return FEDLING_OUT_OF_MEMORY;
    *worker = new (memory) fedling_worker(*config, name, link_memory, turns, pieces);
    return FEDLING_OK;
}

fedling_status fedling_worker_poll(fedling_worker* worker) {
    if (worker == nullptr) return FEDLING_BAD_ARGUMENT;
    if (worker->is_over()) return worker->learner.status();
    WorkerProtocol& protocol = worker->learner.protocol();
    worker->wire.receive();
    protocol.advance(worker->board.now());
    // A board has nobody to start it again.
    if (protocol.ended() && protocol.parting().reason == Parting::leader_gone) {
        fedling_worker_rejoin(worker);
    }
    worker->wire.send();  // Acknowledgements should not wait for the slice.
    worker->learner.work();
    worker->wire.send();
    return FEDLING_BUSY;
}

uint32_t fedling_worker_idle_ms(const fedling_worker* worker) {
    if (worker->learner.has_work() || worker->is_over()) return 0;
    return worker->board.time_until(
        std::min(worker->wire.deadline(), worker->learner.protocol().deadline()));
}

void fedling_worker_rejoin(fedling_worker* worker) {
    if (!worker->learner.protocol().ended()) return;
    worker->wire.hang_up();
    worker->learner.restart();
}

fedling_status fedling_worker_model(const fedling_worker* worker, fedling_model* model) {
    if (worker == nullptr || model == nullptr) return FEDLING_BAD_ARGUMENT;
    if (const fedling_model* const in_memory = worker->learner.model()) {
        *model = *in_memory;
        return FEDLING_OK;
    }
    return worker->board.stored_model(*model);
}

fedling_status fedling_worker_predict(fedling_worker* worker, const float* features,
                                      uint32_t feature_count, float* outputs,
                                      uint32_t output_count) {
    fedling_model model;
    if (const fedling_status status = fedling_worker_model(worker, &model)) return status;
    const fedling_status status = predict_once(model, worker->learner.spare(),
                                               {features, feature_count}, {outputs, output_count});
    return status == FEDLING_OUT_OF_MEMORY && worker->learner.has_work() ? FEDLING_BUSY : status;
}

size_t fedling_worker_used_bytes(const fedling_worker* worker) {
    return worker->learner.most_used();
}
