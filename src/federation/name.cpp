#include <fedling/federation/name.hpp>

#include <algorithm>

#include <fedling/spec/schema_form.hpp>

namespace fedling {

Name::Name(std::string_view text) noexcept {
    std::size_t size = std::min(text.size(), letters_.size());
    while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
    std::copy_n(text.begin(), size, letters_.begin());
    size_ = static_cast<std::uint8_t>(size);
}

void encode(ByteWriter& writer, const Name& name) noexcept {
    write_label(writer, name.text());
}

void decode(ByteReader& reader, Name& name) noexcept {
    const auto size = reader.read<std::uint8_t>();
    if (size > limits::worker_name_bytes) reader.fail();
    name = text_of(reader.read_bytes(size));
}

}  // namespace fedling
