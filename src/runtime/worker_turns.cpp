// A hosted worker's part in split learning. Each batch is short work between two messages, so it
// is done on the loop's thread.

#include "runtime/worker_driver.hpp"

namespace fedling {

void WorkerDriver::begin_turn() {
    split_.begin(*split_plan_, {protocol_.job(), protocol_.task()}, protocol_.parameters(),
                 arena_.bytes(), *samples_, setup_.executor);
    continue_turn();
}

/// Through the loop, or a leader's own worker would take its whole turn inside one call.
void WorkerDriver::continue_turn() {
    loop_.post([this] {
        if (protocol_.state() != WorkerProtocol::State::training || !split_plan_) return;
        const Trainer::State state = split_.advance();
        if (state == Trainer::State::finished) report(split_.score(), std::nullopt);
        if (state != Trainer::State::running) protocol_.finish_training(state, split_.score());
        setup_.changed();
    });
}

}  // namespace fedling
