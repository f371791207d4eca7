#include "runtime/background.hpp"

#include <utility>

namespace fedling {

void Background::start(Work work, Done done) {
    cancel();
    done_ = std::make_shared<Done>(std::move(done));
    const std::weak_ptr<Done> pending = done_;
    thread_ = std::jthread([this, pending, work = std::move(work)](const std::stop_token& stop) {
        std::exception_ptr error;
        try {
            work(stop);
        } catch (...) {
            error = std::current_exception();
        }
        loop_.post([this, pending, error = std::move(error)] {
            if (const auto callback = pending.lock()) {
                cancel();
                (*callback)(error);
            }
        });
    });
}

void Background::cancel() noexcept {
    thread_ = {};
    done_.reset();
}

}  // namespace fedling
