// A file of its own, so that only firmware with a key links the cryptography.

#include "c_api/board.hpp"

const fedling_cipher fedling_noise{fedling::LinkKey::of_fleet};
