#include <fedling/link/handshake.hpp>

#include <algorithm>

#include <fedling/link/records.hpp>

#include "link/crypto.hpp"

namespace fedling {

void derive_worker_secret(const LinkKey& fleet, std::string_view name, Secret& secret) noexcept {
    fleet.crypto->hmac(*fleet.secret, bytes_of("fedling worker key:"), bytes_of(name), secret);
}

namespace link {
namespace {

constexpr std::string_view worker_magic = "FDLW";
constexpr std::string_view leader_magic = "FDLL";

}  // namespace

Handshake::Handshake(const LinkSettings& settings, std::size_t record_bytes) noexcept
    : key_(settings.key),
      entropy_(settings.entropy),
      own_record_bytes_(static_cast<std::uint16_t>(record_bytes)),
      role_(settings.role) {}

void Handshake::begin() noexcept {
    sent_ = queued_ = received_ = name_bytes_ = peer_version_ = 0;
    await(State::header, header_bytes);
    if (key_ != nullptr && entropy_ == nullptr) {
        fail(LinkEnd::no_entropy);
    } else if (role_ == Role::worker) {
        greet();
    }
}

void Handshake::receive(Bytes& input) noexcept {
    while (!input.empty() && state_ < State::succeeded && queued_ == 0) {
        message_[received_++] = input.front();
        input = input.subspan(1);
        if (received_ == awaited_) read_part();
    }
}

std::size_t Handshake::transmit(MutableBytes output) noexcept {
    const std::size_t size = std::min<std::size_t>(output.size(), queued_ - sent_);
    std::copy_n(message_.begin() + sent_, size, output.begin());
    sent_ = static_cast<std::uint8_t>(sent_ + size);
    if (sent_ == queued_) sent_ = queued_ = 0;
    return size;
}

void Handshake::forget() noexcept {
    noise_.forget();
    wipe(sending_.key);
    wipe(receiving_.key);
}

std::optional<LinkFault> Handshake::fault() const noexcept {
    if (state_ != State::failed) return std::nullopt;
    return LinkFault{.end = end_, .peer_version = peer_version_};
}

std::string_view Handshake::name() const noexcept {
    if (key_ != nullptr && role_ == Role::worker) return key_->name;
    return {name_.data(), name_bytes_};
}

void Handshake::greet() noexcept {
    write_header(key_ != nullptr ? Code::keyed : Code::plain);
    if (key_ == nullptr) return;
    const auto size = static_cast<std::byte>(key_->name.size());
    queue({&size, 1});
    queue(bytes_of(key_->name));
    if (begin_noise(Bytes(message_).first(queued_), *key_->secret) && write_noise()) return;
    queued_ = 0;
}

void Handshake::read_part() noexcept {
    switch (state_) {
        case State::header: read_header(); break;
        case State::name_size: read_name_size(); break;
        case State::greeting: read_greeting(); break;
        case State::answer: read_answer(); break;
        case State::proof: read_proof(); break;
        case State::succeeded:
        case State::failed: break;
    }
}

void Handshake::read_header() noexcept {
    ByteReader reader(message_);
    const std::string_view magic = text_of(reader.read_bytes(worker_magic.size()));
    peer_version_ = reader.read<std::uint8_t>();
    const auto code = reader.read<Code>();

    const bool is_worker = role_ == Role::worker;
    if (magic != (is_worker ? leader_magic : worker_magic)) {
        fail(magic == worker_magic ? LinkEnd::same_role : LinkEnd::not_fedling);
    } else if (is_worker) {
        read_leader_code(code);
    } else {
        read_worker_code(code);
    }
}

void Handshake::read_worker_code(Code code) noexcept {
    if (peer_version_ != link_version) {
        refuse(LinkEnd::wrong_version, Code::wrong_version);
    } else if (code == Code::keyed && key_ != nullptr) {
        await(State::name_size, 1);
    } else if (code == Code::keyed) {
        refuse(LinkEnd::no_key_here, Code::leader_has_no_key);
    } else if (code != Code::plain) {
        fail(LinkEnd::not_fedling);
    } else if (key_ != nullptr) {
        refuse(LinkEnd::no_key_at_peer, Code::key_required);
    } else {
        write_header(Code::plain);
        state_ = State::succeeded;
    }
}

void Handshake::read_leader_code(Code code) noexcept {
    if (peer_version_ != link_version) {
        fail(LinkEnd::wrong_version);
    } else if (key_ == nullptr) {
        if (code == Code::plain) {
            state_ = State::succeeded;
        } else {
            fail(code == Code::key_required ? LinkEnd::no_key_here : LinkEnd::not_fedling);
        }
    } else {
        switch (code) {
            case Code::keyed: await(State::answer, keyed_bytes); break;
            case Code::plain:
            case Code::leader_has_no_key: fail(LinkEnd::no_key_at_peer); break;
            case Code::wrong_key: fail(LinkEnd::wrong_key); break;
            case Code::revoked: fail(LinkEnd::revoked); break;
            default: fail(LinkEnd::not_fedling);
        }
    }
}

void Handshake::read_name_size() noexcept {
    const auto size = static_cast<std::size_t>(message_[header_bytes]);
    if (size == 0 || size > name_.size()) {
        fail(LinkEnd::not_fedling);
    } else {
        await(State::greeting, size + keyed_bytes);
    }
}

void Handshake::read_greeting() noexcept {
    const Bytes prologue = Bytes(message_).first(received_ - keyed_bytes);
    const std::string_view claimed = text_of(prologue.subspan(header_bytes + 1));
    std::copy(claimed.begin(), claimed.end(), name_.begin());
    name_bytes_ = static_cast<std::uint8_t>(claimed.size());

    Secret shared;
    derive_worker_secret(*key_, name(), shared);
    const bool begun = begin_noise(prologue, shared);
    wipe(shared);
    if (!begun) return;

    // The key is checked first, so that a stranger learns nothing about names.
    if (!read_noise()) {
        refuse(LinkEnd::wrong_key, Code::wrong_key);
    } else if (std::find(key_->revoked.begin(), key_->revoked.end(), name()) !=
               key_->revoked.end()) {
        refuse(LinkEnd::revoked, Code::revoked);
    } else {
        write_header(Code::keyed);
        if (!write_noise()) return;
        noise_.split(receiving_, sending_);
        await(State::proof, record_overhead_bytes);
    }
}

void Handshake::read_answer() noexcept {
    if (!read_noise()) {
        fail(LinkEnd::not_proven);
        return;
    }
    noise_.split(sending_, receiving_);
    queued_ = static_cast<std::uint8_t>(seal_record(*key_->crypto, sending_, message_, 0));
    state_ = State::succeeded;
}

/// A greeting can be replayed, but only the key's holder can follow it with this empty record.
void Handshake::read_proof() noexcept {
    ByteReader reader(message_);
    if (reader.read<std::uint16_t>() == 0 &&
        key_->crypto->open(receiving_, {}, reader.read_bytes(tag_bytes), message_.data())) {
        state_ = State::succeeded;
    } else {
        fail(LinkEnd::not_proven);
    }
}

bool Handshake::begin_noise(Bytes prologue, const Secret& shared) noexcept {
    Secret ephemeral;
    if (!entropy_->fill(ephemeral)) {
        fail(LinkEnd::no_entropy);
        return false;
    }
    noise_.begin(*key_->crypto, prologue, shared, ephemeral);
    wipe(ephemeral);
    return true;
}

/// Queues a Noise message whose payload is this end's record size.
bool Handshake::write_noise() noexcept {
    const MutableBytes message = MutableBytes(message_).subspan(queued_, keyed_bytes);
    ByteWriter(message.subspan(sizeof(Secret))).write(own_record_bytes_);
    if (!noise_.write(message)) {
        queued_ = 0;
        fail(LinkEnd::not_proven);
        return false;
    }
    queued_ += keyed_bytes;
    return true;
}

bool Handshake::read_noise() noexcept {
    const MutableBytes message = MutableBytes(message_).first(received_).last(keyed_bytes);
    if (!noise_.read(message)) return false;
    const auto offered = ByteReader(message.subspan(sizeof(Secret))).read<std::uint16_t>();
    agreed_record_bytes_ = std::min(offered, own_record_bytes_);
    return offered >= min_record_bytes;
}

void Handshake::write_header(Code code) noexcept {
    ByteWriter writer(message_);
    writer.write_bytes(bytes_of(role_ == Role::worker ? worker_magic : leader_magic));
    writer.write(link_version);
    writer.write(code);
    queued_ = header_bytes;
    received_ = 0;
}

void Handshake::queue(Bytes bytes) noexcept {
    std::copy(bytes.begin(), bytes.end(), message_.begin() + queued_);
    queued_ = static_cast<std::uint8_t>(queued_ + bytes.size());
}

void Handshake::await(State state, std::size_t bytes) noexcept {
    state_ = state;
    awaited_ = static_cast<std::uint8_t>(received_ + bytes);
}

void Handshake::fail(LinkEnd end) noexcept {
    state_ = State::failed;
    end_ = end;
}

void Handshake::refuse(LinkEnd end, Code code) noexcept {
    write_header(code);
    fail(end);
}

}  // namespace link
}  // namespace fedling
