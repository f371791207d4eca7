#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/core.h>

#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "c_api/frame_header.hpp"
#include "data/image_file.hpp"
#include "runtime/recorder.hpp"

namespace fedling {
namespace {

using c_api::frame_mark;
constexpr std::size_t header_bytes = FEDLING_FRAME_HEADER_BYTES;

std::filesystem::path folder_for(const CaptureOptions& options) {
    if (options.label.starts_with('.') || options.label.find_first_of("/\\") != std::string::npos) {
        throw InputError({"", "--label", in_quotes(options.label) + " cannot name a folder",
                          "use no slash, and no dot at its start"});
    }
    if (options.window != 1 || !options.columns.empty()) {
        throw InputError({options.out.string(), "", "is a folder for frames, which have no columns",
                          "for rows, end its name in .csv; or leave out --columns and --window"});
    }
    return options.out / options.label;
}

class FrameRecorder final : public Recorder {
public:
    explicit FrameRecorder(const CaptureOptions& options)
        : options_(options), folder_(folder_for(options)), lock_(folder_) {
        // Names stay in the order of time, even if some frames have been deleted.
        for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
            last_ = std::max<std::uint64_t>(last_,
                                            parse_count(entry.path().stem().string()).value_or(0));
        }
    }

    bool save_next(std::string& input) override {
        while (skip_to_mark(input) && input.size() >= header_bytes) {
            ByteReader reader(bytes_of(input).subspan(frame_mark.size()));
            fedling_frame frame{.pixels = &input[header_bytes],
                                .format = reader.read<std::uint8_t>()};
            frame.height = reader.read<std::uint16_t>();
            frame.width = reader.read<std::uint16_t>();
            const std::size_t size = header_bytes + c_api::frame_bytes(frame);
            if (input.size() >= size && matches(frame, input)) {
                save(frame);
                input.erase(0, size);
                searched_ = 1;
                return true;
            }
            // A frame that has lost bytes, or has a damaged size, ends at the next mark.
            if (input.size() < size && input.find(frame_mark, searched_) == std::string::npos) {
                searched_ = input.size() - frame_mark.size();
                return false;
            }
            options_.log("passed over a frame that was damaged on its way");
            input.erase(0, 1);
            searched_ = 1;
        }
        return false;
    }

    [[nodiscard]] std::string_view expectation() const override {
        return "sends frames with fedling_send_frame; for rows of numbers, end --out in .csv";
    }

private:
    static bool skip_to_mark(std::string& input) {
        const std::size_t mark = input.find(frame_mark);
        input.erase(0, std::min(mark, input.size() - std::min(input.size(), frame_mark.size())));
        return mark != std::string::npos;
    }

    static bool matches(const fedling_frame& frame, const std::string& input) {
        std::array<std::uint8_t, header_bytes> header{};
        return fedling_frame_header(&frame, header.data()) > 0 &&
               std::memcmp(header.data(), input.data(), header.size()) == 0;
    }

    void save(const fedling_frame& frame) {
        const std::filesystem::path file = folder_ / fmt::format("{:06}.png", ++last_);
        replace_file(file, bytes_of(encode_png(c_api::view_of(frame))));
        options_.log("saved " + file.string());
    }

    const CaptureOptions& options_;
    std::filesystem::path folder_;
    DirectoryLock lock_;
    std::uint64_t last_ = 0;
    std::size_t searched_ = 1;  // No second mark begins before this.
};

}  // namespace

std::unique_ptr<Recorder> make_frame_recorder(const CaptureOptions& options) {
    return std::make_unique<FrameRecorder>(options);
}

}  // namespace fedling
