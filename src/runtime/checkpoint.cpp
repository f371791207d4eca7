#include <fedling/runtime/checkpoint.hpp>

#include <algorithm>
#include <string_view>

#include <fmt/core.h>

#include <fedling/federation/uploads.hpp>
#include <fedling/spec/digest.hpp>
#include <fedling/spec/fields.hpp>
#include <fedling/spec/schema_form.hpp>
#include <fedling/support/error.hpp>

#include "runtime/schema_bytes.hpp"

namespace fedling {
namespace {

constexpr std::string_view magic = "FEDLCKPT";
/// Version 2 adds the best model.
constexpr std::uint32_t format_version = 2;

void write_array(ByteWriter& writer, const auto& array) {
    writer.write<std::uint64_t>(array.size());
    writer.write_bytes(std::as_bytes(std::span(array)));
}

void read_array(ByteReader& reader, auto& array) {
    constexpr std::size_t element_bytes = sizeof array[0];
    const auto count = reader.read<std::uint64_t>();
    if (count > reader.rest().size() / element_bytes) return reader.fail();
    array.resize(static_cast<std::size_t>(count));
    const Bytes bytes = reader.read_bytes(array.size() * element_bytes);
    std::copy(bytes.begin(), bytes.end(), std::as_writable_bytes(std::span(array)).begin());
}

void scalar_fields(auto& checkpoint, auto visit) {
    auto& totals = checkpoint.totals;
    visit(checkpoint.rounds_done, totals.bytes_up, totals.bytes_down, totals.rejected_updates,
          totals.seconds);
}

void member_fields(auto& member, auto visit) {
    auto& totals = member.totals;
    visit(member.rows, member.lapsed, member.counted_in, totals.rounds, totals.missed_rounds,
          totals.seconds, totals.bytes_up, totals.bytes_down, totals.retransmissions);
}

void read_roster(ByteReader& reader, std::vector<Checkpoint::Member>& roster) {
    const auto count = reader.read<std::uint32_t>();
    if (count > limits::workers) reader.fail();
    while (reader.ok() && roster.size() < count) {
        Name name;
        Checkpoint::Member member;
        ReadFields{reader}(name);
        member_fields(member, ReadFields{reader});
        if (name.empty() || member.rows == 0 || member.rows > limits::rows) reader.fail();
        member.name = name.text();
        roster.push_back(std::move(member));
    }
}

void read_best(ByteReader& reader, Checkpoint& checkpoint) {
    auto& [round, parameters] = checkpoint.best;
    round = reader.read<std::uint32_t>();
    read_array(reader, parameters);
    const bool fits = parameters.empty() || parameters.size() == checkpoint.parameters.size();
    if (!fits || round > checkpoint.rounds_done || check_weights(parameters)) reader.fail();
}

}  // namespace

std::vector<std::byte> encode_checkpoint(const Checkpoint& checkpoint) {
    std::vector<std::byte> bytes = written_by([&](ByteWriter& writer) {
        writer.write_bytes(bytes_of(magic));
        writer.write(format_version);
        scalar_fields(checkpoint, WriteFields{writer});
        write_array(writer, checkpoint.job);
        write_array(writer, checkpoint.schema);
        writer.write(static_cast<std::uint32_t>(checkpoint.roster.size()));
        for (const Checkpoint::Member& member : checkpoint.roster) {
            WriteFields{writer}(Name(member.name));
            member_fields(member, WriteFields{writer});
        }
        write_array(writer, checkpoint.parameters);
        write_array(writer, checkpoint.strategy_state);
        write_array(writer, checkpoint.codec_state);
        writer.write(checkpoint.best.round);
        write_array(writer, checkpoint.best.parameters);
        writer.write(std::uint64_t{0});
    });
    const std::size_t covered = bytes.size() - sizeof(std::uint64_t);
    ByteWriter(std::span(bytes).subspan(covered)).write(digest(std::span(bytes).first(covered)));
    return bytes;
}

Checkpoint decode_checkpoint(Bytes bytes, const std::string& file) {
    ByteReader reader(bytes);
    if (text_of(reader.read_bytes(magic.size())) != magic) reader.fail();
    const auto version = reader.read<std::uint32_t>();
    if (version > format_version) {
        throw InputError({.file = file,
                          .cause = fmt::format("is a checkpoint of version {}, and this release "
                                               "reads up to version {}",
                                               version, format_version),
                          .fix = "resume the run with the release of Fedling that began it"});
    }
    Checkpoint checkpoint;
    scalar_fields(checkpoint, ReadFields{reader});
    read_array(reader, checkpoint.job);
    read_array(reader, checkpoint.schema);
    read_roster(reader, checkpoint.roster);
    read_array(reader, checkpoint.parameters);
    read_array(reader, checkpoint.strategy_state);
    read_array(reader, checkpoint.codec_state);
    if (version >= 2) read_best(reader, checkpoint);
    const Bytes covered = bytes.first(bytes.size() - reader.rest().size());
    const bool intact = reader.read<std::uint64_t>() == digest(covered) && reader.ok();
    if (!intact || !reader.rest().empty() || !parse_schema(checkpoint.schema) ||
        check_weights(checkpoint.parameters)) {
        throw InputError({.file = file,
                          .cause = "is damaged, or is not a checkpoint",
                          .fix = "restore it from a backup, or start afresh with --overwrite"});
    }
    return checkpoint;
}

}  // namespace fedling
