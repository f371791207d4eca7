#include "c_api/status.hpp"

namespace fedling::c_api {

fedling_status status_of(Parting reason) noexcept {
    switch (reason) {
        case Parting::finished: return FEDLING_RUN_OVER;
        case Parting::run_failed: return FEDLING_RUN_FAILED;
        case Parting::wrong_version:
        case Parting::unsupported_job: return FEDLING_WRONG_VERSION;
        case Parting::cannot_split: return FEDLING_CANNOT_SPLIT;
        case Parting::wrong_name: return FEDLING_WRONG_KEY;
        case Parting::model_too_large: return FEDLING_OUT_OF_MEMORY;
        case Parting::unusable_data: return FEDLING_BAD_DATA;
        case Parting::wrong_features:
        case Parting::wrong_targets:
        case Parting::unknown_column:
        case Parting::missing_column:
        case Parting::unknown_class:
        case Parting::too_many_classes: return FEDLING_DATA_MISMATCH;
        case Parting::stopped:
        case Parting::malformed:
        case Parting::stalled:
        case Parting::connection_lost:
        case Parting::silent:
        case Parting::leader_gone: return FEDLING_CONNECTION_LOST;
        default: return FEDLING_REFUSED;
    }
}

fedling_status status_of(LinkEnd end) noexcept {
    switch (end) {
        case LinkEnd::same_role: return FEDLING_WRONG_PEER;
        case LinkEnd::wrong_version: return FEDLING_WRONG_VERSION;
        case LinkEnd::no_key_here: return FEDLING_NEEDS_KEY;
        case LinkEnd::no_key_at_peer:
        case LinkEnd::wrong_key:
        case LinkEnd::revoked: return FEDLING_WRONG_KEY;
        case LinkEnd::no_entropy: return FEDLING_NO_ENTROPY;
        default: return FEDLING_CONNECTION_LOST;
    }
}

fedling_status status_of(Rejection reason) noexcept {
    const bool diverged = reason >= Rejection::diverged && reason <= Rejection::out_of_range;
    return diverged ? FEDLING_DIVERGED : FEDLING_UPDATE_UNUSED;
}

}  // namespace fedling::c_api

const char* fedling_status_text(fedling_status status) {
    switch (status) {
        case FEDLING_OK: return "done";
        case FEDLING_BUSY: return "busy; call again";
        case FEDLING_NO_MODEL: return "there is no whole model yet";
        case FEDLING_BAD_ARGUMENT:
            return "a pointer, callback, name or size is missing or invalid, or the memory is not "
                   "aligned to 8 bytes";
        case FEDLING_BAD_MODEL: return "the model is invalid; check it with `fedling inspect`";
        case FEDLING_BAD_SETTINGS:
            return "a setting is out of range, or the loss does not suit the last layer";
        case FEDLING_BAD_DATA:
            return "the data lacks rows or names, or has a label out of range or a value that is "
                   "not finite";
        case FEDLING_DATA_MISMATCH: return "the data's columns or classes are not the model's";
        case FEDLING_OUT_OF_MEMORY:
            return "too little memory; `fedling inspect --device` tells how much is needed";
        case FEDLING_DIVERGED:
            return "training diverged; lower the learning rate, or scale the data";
        case FEDLING_UPDATE_UNUSED: return "an update came too late for its round, or was invalid";
        case FEDLING_NEEDS_KEY: return "this link needs a key; make one with `fedling keygen`";
        case FEDLING_NO_ENTROPY: return "a key needs an entropy callback that works";
        case FEDLING_WRONG_KEY:
            return "a key is missing, revoked, or for another fleet, role or name";
        case FEDLING_WRONG_VERSION: return "the two ends run different releases; update the older";
        case FEDLING_WRONG_PEER: return "both ends are leaders, or both are workers";
        case FEDLING_CONNECTION_LOST: return "the connection was lost";
        case FEDLING_REFUSED: return "the leader is full, or another worker has the same name";
        case FEDLING_RUN_OVER: return "the run was already over";
        case FEDLING_RUN_FAILED: return "the leader's run failed";
        case FEDLING_STORAGE_FAILED:
            return "the model was not saved; the storage is too small, or failed";
        case FEDLING_NEWER_FORMAT:
            return "the stored model is from a newer release; update Fedling";
        case FEDLING_CANNOT_SPLIT: return "the job is split learning, which this worker lacks";
    }
    return "an unknown status";
}
