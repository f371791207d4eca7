// Reads the input as a URL, as a key file, and as a board's debug output.

#include <cstddef>
#include <cstdint>

#include <fedling/runtime/key.hpp>
#include <fedling/runtime/url.hpp>
#include <fedling/spec/assert.hpp>
#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

#include "runtime/debug_lines.hpp"

namespace fedling {
namespace {

void read_url(std::string_view text) {
    const Url url = Url::parse(text);
    // These go to the system as C strings.
    FEDLING_ASSERT((url.host + url.path).find('\0') == std::string::npos);
    url.allow_options({"baud"});
}

void read_key(std::string_view text) {
    const Key key = Key::parse(text, "fuzz.key");
    // This asserts that the name fits in a handshake.
    if (!key.is_fleet())
        FEDLING_ASSERT(LinkKey::of_worker(key.secret(), key.name()).crypto != nullptr);
}

void read_debug_output(std::string_view text) {
    for (const std::string& line : DebugLines().add(bytes_of(text))) FEDLING_ASSERT(is_utf8(line));
}

}  // namespace
}  // namespace fedling

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace fedling;
    for (const auto read : {read_url, read_key, read_debug_output}) {
        try {
            read(text_of(std::as_bytes(std::span(data, size))));
        } catch (const InputError& error) {
            FEDLING_ASSERT(!error.diagnosis().cause.empty());
        }
    }
    return 0;
}
