#include "lab/value_finder.hpp"

#include <algorithm>

#include <fedling/codec/activations.hpp>
#include <fedling/codec/delta.hpp>
#include <fedling/federation/batches.hpp>
#include <fedling/nn/frozen.hpp>

namespace fedling {

ValueFinder::ValueFinder(const Job& job) {
    const SplitSettings& split = job.federation.split;
    const Architecture sent = trainable_part(workers_part(job.model.architecture(), split));
    const ModelSizes sizes = *measure(sent);
    row_bytes_ = sizes.output.values() * bytes_per_value(split.codec);
    std::size_t offset = 0;
    for (TensorCursor tensors(sent); tensors.end() < sizes.parameters;) {
        const std::size_t before = tensors.end();
        tensors.advance();
        const std::size_t size = tensors.end() - before;
        offset += tensors.at_statistics() ? size * sizeof(float) : sizeof(ShortFloat) + size;
        if (!tensors.at_statistics()) int8_update_.push_back({offset - size, offset});
    }
}

void ValueFinder::begin_body(MessageType type, Bytes payload) {
    offset_ = 0;
    runs_.clear();
    if (type == MessageType::batch) {
        runs_.push_back({0, message::parse<message::Batch>(payload)->rows * row_bytes_});
    } else if (type == MessageType::update &&
               message::parse<message::Update>(payload)->codec == CodecType::int8) {
        runs_ = int8_update_;
    } else if (type == MessageType::update || type == MessageType::gradient) {
        runs_.push_back({0, SIZE_MAX});
    }
}

void ValueFinder::scan(MutableBytes stream, const std::function<void(MutableBytes)>& found) {
    Bytes rest = stream;
    while (const auto piece = reader_.next_with_filler(rest)) {
        if (piece->type != MessageType::data) {
            begin_body(piece->type, piece->payload);
            continue;
        }
        const std::size_t size = piece->payload.size();
        const MutableBytes data = stream.first(stream.size() - rest.size()).last(size);
        for (const Run& run : runs_) {
            const std::size_t begin = std::max(run.begin, offset_);
            const std::size_t end = std::min(run.end, offset_ + size);
            if (begin < end) found(data.subspan(begin - offset_, end - begin));
        }
        offset_ += size;
    }
}

}  // namespace fedling
