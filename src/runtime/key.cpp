#include <fedling/runtime/key.hpp>

#include <algorithm>
#include <charconv>

#include <fmt/core.h>
#include <sodium.h>

#include <fedling/spec/limits.hpp>
#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

#include "runtime/keyring.hpp"
#include "runtime/private_file.hpp"

namespace fedling {
namespace {

constexpr std::string_view signature = "fedling-key";
constexpr unsigned key_version = 1;
constexpr std::string_view blanks = " \t\r";

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool is_valid_name(std::string_view name) {
    return !name.empty() && name.size() <= limits::worker_name_bytes && trimmed(name) == name &&
           is_utf8(name) && printable(name) == name;
}

void check_name(const std::string& name) {
    if (is_valid_name(name)) return;
    throw InputError({.cause = in_quotes(name) + " cannot be a worker's name",
                      .fix = fmt::format("use 1 to {} bytes of printable UTF-8, with no space at "
                                         "either end",
                                         limits::worker_name_bytes)});
}

/// Gives a key file's lines as a word and a value. Its errors never quote the file, because any
/// line might hold the secret.
class FieldReader {
public:
    FieldReader(std::string_view text, const std::string& source) : rest_(text), source_(source) {
        constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
        if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
    }

    /// Moves to the next line that is not blank or a comment.
    bool next() {
        while (!rest_.empty()) {
            const std::size_t size = std::min(rest_.find('\n'), rest_.size());
            const std::string_view line = trimmed(rest_.substr(0, size));
            rest_.remove_prefix(std::min(size + 1, rest_.size()));
            ++line_number_;
            if (line.empty() || line.starts_with('#')) continue;
            word = line.substr(0, line.find_first_of(blanks));
            value = trimmed(line.substr(word.size()));
            return true;
        }
        word = value = {};
        return false;
    }

    [[nodiscard]] std::string name() const {
        if (!is_valid_name(value)) refuse("the name is not valid");
        return std::string(value);
    }

    [[noreturn]] void refuse(const std::string& cause) const {
        throw InputError({.file = source_,
                          .place = fmt::format("line {}", line_number_),
                          .cause = cause,
                          .fix = "the file is damaged; copy it again from where it was made"});
    }

    std::string_view word;
    std::string_view value;

private:
    std::string_view rest_;
    const std::string& source_;
    std::size_t line_number_ = 0;
};

void read_signature(FieldReader& reader, const std::string& source) {
    if (!reader.next() || reader.word != signature) {
        throw InputError({.file = source,
                          .cause = "is not a Fedling key file in UTF-8",
                          .fix = "use a file just as `fedling keygen` wrote it"});
    }
    unsigned version = 0;
    const std::string_view digits = reader.value;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), version);
    if (parsed.ptr != digits.data() + digits.size() || version == 0) {
        reader.refuse("the version is not a number from 1 up");
    }
    if (version > key_version) {
        throw InputError({.file = source,
                          .cause = fmt::format("is a key file of version {}, and this Fedling "
                                               "reads version {}",
                                               version, key_version),
                          .fix = "update Fedling"});
    }
}

void read_secret(FieldReader& reader, Secret& secret) {
    std::size_t size = 0;
    if (!reader.next() || reader.word != "secret" ||
        sodium_hex2bin(reinterpret_cast<unsigned char*>(secret.data()), secret.size(),
                       reader.value.data(), reader.value.size(), nullptr, &size, nullptr) != 0 ||
        size != secret.size()) {
        reader.refuse("expected \"secret\" and 64 hexadecimal digits");
    }
}

}  // namespace

Key::Key() {
    start_sodium();
}

Key Key::new_fleet() {
    Key key;
    randombytes_buf(key.secret_.data(), key.secret_.size());
    return key;
}

Key Key::load(const std::filesystem::path& file) {
    Key key = parse(read_private_file(file, max_file_bytes).text, file.string());
    key.file_ = file;
    return key;
}

Key Key::parse(std::string_view text, const std::string& source) {
    FieldReader reader(text, source);
    read_signature(reader, source);

    Key key;
    if (reader.next() && reader.word == "worker") {
        key.name_ = reader.name();
    } else if (reader.word != "fleet" || !reader.value.empty()) {
        reader.refuse("expected \"fleet\", or \"worker\" and a name");
    }
    read_secret(reader, key.secret_);
    while (reader.next()) {
        if (!key.is_fleet()) reader.refuse("a worker's key ends with its secret");
        if (reader.word != "revoked") reader.refuse("expected \"revoked\" and a name");
        key.revoked_.push_back(reader.name());
    }
    return key;
}

bool Key::revoke(const std::filesystem::path& fleet_file, const std::string& name) {
    check_name(name);
    const Key fleet = load(fleet_file);
    fleet.require_fleet();
    if (fleet.revokes(name)) return false;
    // Appending cannot lose the secret, or a name that someone else revokes at the same time.
    append_private_line(fleet_file, "revoked " + name, max_file_bytes);
    return true;
}

Key Key::for_worker(const std::string& name) const {
    require_fleet();
    check_name(name);
    if (revokes(name)) {
        throw InputError({.file = file_.string(),
                          .cause = "the name " + in_quotes(name) + " is revoked",
                          .fix = "choose a new name: the same name would give the same key"});
    }
    Key key;
    key.name_ = name;
    derive_worker_secret(LinkKey::of_fleet(secret_), name, key.secret_);
    return key;
}

void Key::save(const std::filesystem::path& file) const {
    const std::string before = fmt::format("{} {}\n{}\nsecret ", signature, key_version,
                                           is_fleet() ? "fleet" : "worker " + name_);
    std::string after = "\n";
    for (const std::string& name : revoked_) after += "revoked " + name + '\n';

    // The text has its full size from the start, so that growing leaves no copy of the secret.
    const std::size_t digits = 2 * secret_.size();
    PrivateText contents{before + std::string(digits, '0') + after};
    sodium_bin2hex(&contents.text[before.size()], digits + 1,
                   reinterpret_cast<const unsigned char*>(secret_.data()), secret_.size());
    contents.text[before.size() + digits] = after.front();
    create_private_file(file, contents.text);
}

bool Key::revokes(std::string_view name) const {
    return std::find(revoked_.begin(), revoked_.end(), name) != revoked_.end();
}

void Key::require_fleet() const {
    if (is_fleet()) return;
    throw InputError({.file = file_.string(),
                      .cause = "is the key of the worker " + in_quotes(name_) + ", not of a fleet",
                      .fix = "use the file that `fedling keygen --out FILE` made for the leader"});
}

}  // namespace fedling
