// Images, from a board's camera or a folder to a model's input.

#include <stb_image_write.h>

#include <gmock/gmock.h>

#include <fedling/c_api/image.h>
#include <fedling/data/images.hpp>
#include <fedling/spec/random.hpp>

#include "data/image_file.hpp"
#include "data/rows.hpp"
#include "helpers/program.hpp"
#include "helpers/refusal.hpp"
#include "transports/pty_relay.hpp"

namespace fedling::test {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;
using Pixels = std::vector<std::uint8_t>;
using Format = ImageView::Format;

std::vector<float> features_of(const Dataset& data, std::uint32_t row = 0) {
    std::vector<float> features(data.feature_count());
    data.read_features(row, features);
    return features;
}

void append(void* output, void* bytes, int count) {
    static_cast<std::string*>(output)->append(static_cast<const char*>(bytes), count);
}

std::string plain_png(std::uint8_t grey) {
    return encode_png({&grey, 1, 1, Format::grey});
}

void put(const TempDir& folder, const std::string& name, const std::string& bytes) {
    std::filesystem::create_directories(std::filesystem::path(folder / name).parent_path());
    folder.write(name, bytes);
}

TEST(Images, EachPixelIsTheMeanOfTheAreaThatItCovers) {
    Random random(1);
    for (int trial = 0; trial < 200; ++trial) {
        const auto side = [&] { return 1 + random.below(9); };
        const std::uint32_t height = side();
        const std::uint32_t width = side();
        const ImageSize size{side(), side(), 1};
        Pixels pixels(std::size_t{height} * width);
        for (std::uint8_t& pixel : pixels) pixel = static_cast<std::uint8_t>(random.below(256));
        // On a grid that both sizes divide, every cell lies in one old pixel and one new one.
        std::vector<float> expected(std::size_t{size.height} * size.width);
        for (std::uint32_t y = 0; y < height * size.height; ++y) {
            for (std::uint32_t x = 0; x < width * size.width; ++x) {
                expected[y / height * size.width + x / width] +=
                    static_cast<float>(pixels[y / size.height * width + x / size.width]) /
                    static_cast<float>(pixels.size());
            }
        }
        std::vector<float> found(expected.size());
        resize_image({pixels.data(), height, width, Format::grey}, size, Fit::stretch,
                     found.data());
        ASSERT_THAT(found, Pointwise(FloatNear(0.501F), expected)) << "trial " << trial;
    }
    const Pixels wide{0, 10, 30, 255, 0, 50, 70, 255};
    float centre = 0;
    resize_image({wide.data(), 2, 4, Format::grey}, {1, 1, 1}, Fit::crop, &centre);
    EXPECT_EQ(centre, 40);
}

TEST(Images, AFrameGivesTheSameValuesOnABoardAndFromAFileInEitherByteOrder) {
    const std::string big("\xF8\x00\x07\xE0\x00\x1F\x84\x10", 8);
    const std::string little("\x00\xF8\xE0\x07\x1F\x00\x10\x84", 8);
    for (const ByteOrder order : {ByteOrder::big, ByteOrder::little}) {
        const bool is_big = order == ByteOrder::big;
        const std::string& bytes = is_big ? big : little;
        const auto read = [&](Shape input) {
            return features_of(parse_dataset(
                {"a.raw", bytes}, {},
                {.image = ImageRules{.frame = {2, 2}, .byte_order = order}, .input = input}));
        };
        EXPECT_THAT(read({2, 2, 3}), ElementsAre(255, 0, 0, 0, 255, 0, 0, 0, 255, 132, 130, 132));
        EXPECT_THAT(read({2, 2, 1}), ElementsAre(76, 150, 29, 131));

        const fedling_frame frame{bytes.data(), 2, 2,
                                  static_cast<std::uint8_t>(is_big ? FEDLING_PIXELS_RGB565_BIG
                                                                   : FEDLING_PIXELS_RGB565_LITTLE)};
        const std::uint32_t shape[]{1, 3, 1};
        std::vector<float> values(3);
        EXPECT_EQ(fedling_frame_to_floats(&frame, shape, FEDLING_FIT_STRETCH, values.data(), 2),
                  FEDLING_DATA_MISMATCH);
        ASSERT_EQ(fedling_frame_to_floats(&frame, shape, FEDLING_FIT_STRETCH, values.data(), 3),
                  FEDLING_OK);
        EXPECT_EQ(values, read({1, 3, 1}));
    }

    std::string ramp;
    for (int pixel = 0; pixel < 120 * 160; ++pixel) {
        ramp += {static_cast<char>(pixel * 37), static_cast<char>(pixel / 160)};
    }
    const auto read = [](const std::string& bytes) {
        return parse_dataset({"a.RGB565", bytes}, {}, {.input = {2, 2, 1}});
    };
    EXPECT_THAT(read(ramp).notes(), ElementsAre(HasSubstr("byte_order may need to be \"little\"")));
    EXPECT_THAT(read(ramp.substr(1) + '\0').notes(), IsEmpty());
    EXPECT_THAT(refusal([&] { return read(ramp + ramp); }), HasSubstr("data.image.frame"));
}

TEST(Images, APhotographStandsUprightHoweverTheCameraWasHeld) {
    // For each EXIF orientation, the six blocks as the camera stores them.
    const std::vector<int> stored[]{{0, 1, 2, 3, 4, 5}, {2, 1, 0, 5, 4, 3}, {5, 4, 3, 2, 1, 0},
                                    {3, 4, 5, 0, 1, 2}, {0, 3, 1, 4, 2, 5}, {2, 5, 1, 4, 0, 3},
                                    {5, 2, 4, 1, 3, 0}, {3, 0, 4, 1, 5, 2}};
    for (int code = 1; code <= 8; ++code) {
        const int across = code <= 4 ? 3 : 2;
        Pixels pixels;
        for (int index = 0; index < 6 * 64; ++index) {
            const int block = index / (64 * across) * across + index % (8 * across) / 8;
            pixels.push_back(static_cast<std::uint8_t>(50 * stored[code - 1][block]));
        }
        std::string jpeg;
        stbi_write_jpg_to_func(append, &jpeg, 8 * across, 48 / across, 1, pixels.data(), 100);
        std::string exif(
            "\xFF\xE1\x00\x22"
            "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0?\0\0\0\0\0\0",
            36);
        exif[exif.find('?')] = static_cast<char>(code);
        EXPECT_THAT(
            features_of(parse_dataset({"a", jpeg.insert(2, exif)}, {}, {.input = {2, 3, 1}})),
            Pointwise(FloatNear(2), std::vector<float>{0, 50, 100, 150, 200, 250}))
            << "orientation " << code;
    }
}

TEST(Images, ATransparentImageLiesOnWhite) {
    const Pixels pixels{0, 0, 0, 0, 0, 0, 0, 255, 255, 0, 0, 128};
    std::string png;
    stbi_write_png_to_func(append, &png, 3, 1, 4, pixels.data(), 0);
    EXPECT_THAT(features_of(parse_dataset({"a", png}, {}, {.input = {1, 3, 3}})),
                ElementsAre(255, 255, 255, 0, 0, 0, 255, 127, 127));
}

TEST(Images, AFolderIsReadAsPeopleKeepIt) {
    const TempDir folder;
    put(folder, "p/cat/A.PNG", plain_png(1));
    put(folder, "p/cat/more/b.jpg", plain_png(2));
    put(folder, "p/cafe\u0301/a.png", plain_png(3));
    put(folder, "p/cafe\u0301/b.png", plain_png(4));
    for (const char* stray : {".DS_Store", "cat/._A.PNG", "__MACOSX/cat/A.PNG", "cat/Thumbs.db"}) {
        put(folder, std::string("p/") + stray, "stray");
    }
    const auto read = [&] { return read_dataset({folder / "p/"}, {.input = {1, 1, 1}}); };
    EXPECT_EQ(rows_of(read()), "3 = caf\u00E9; 1 = cat; 4 = caf\u00E9; 2 = cat; ");
    EXPECT_THAT(read().notes(), ElementsAre(HasSubstr("left out 1 file")));
    EXPECT_EQ(image_names(read())[3], "cat/more/b.jpg");
    EXPECT_THAT(refusal([&] { return read_dataset({folder / "p"}, {.input = {4}}); }),
                HasSubstr("data.image.shape"));

    const std::tuple<const char*, std::string, const char*> faults[]{
        {"p/loose.png", plain_png(0), "loose.png: is not in a class's folder"},
        {"p/cat/c.HEIC", "ftypheic", "c.HEIC: is not a PNG or JPEG"},
        {"p/cat/c.png", plain_png(0).substr(0, 40), "c.png: is damaged"}};
    for (const auto& [name, bytes, message] : faults) {
        put(folder, name, bytes);
        EXPECT_THAT(refusal(read), HasSubstr(message));
        std::filesystem::remove(folder / name);
    }
}

TEST(Images, TrainAndPredictTakeFolders) {
    const TempDir folder;
    for (std::uint8_t index = 0; index < 5; ++index) {
        put(folder, "p/dark/" + std::to_string(index) + ".png", plain_png(index));
        put(folder, "p/light/" + std::to_string(index) + ".png", plain_png(255 - index));
    }
    const std::string job = folder.write("job.json", R"({
      "model": {"input": [12], "layers": [{"type": "dense", "units": 2, "activation": "softmax"}]},
      "data": {"train": "p", "image": {"shape": [2, 2, 3]}, "standardize": true},
      "training": {"learning_rate": 0.5}})");
    ASSERT_EQ(run_program({"train", job, "--out", folder / "run", "--threads", "1"}).status, 0);
    EXPECT_THAT(run_program({"evaluate", folder / "run", "--data", folder / "p"}).output,
                HasSubstr("accuracy 100.00% on 10 rows"));
    run_program(
        {"predict", folder / "run", "--data", folder / "p/light", "--out", folder / "o.csv"});
    EXPECT_THAT(folder.read("o.csv"), ::testing::StartsWith("file,class_dark,class_light\n0.png,"));
}

/// `fedling capture` at one end of a cable.
class Capturing : public ::testing::Test {
protected:
    void start(const std::string& out, std::vector<std::string> options) {
        options.insert(options.begin(),
                       {"capture", "--connect", cable_.url(0), "--out", folder_ / out});
        capture_.emplace(options).wait_for("capturing");
    }
    Program run_sketch(const std::string& sketch) {
        return {"/bin/sh", {"-c", R"(exec "$0" <>"$1" >&0 2>&0)", sketch, cable_.path(1)}};
    }

    TempDir folder_;
    PtyRelay cable_{folder_};
    std::optional<Program> capture_;
};

TEST_F(Capturing, SavesTheCameraSketchsFramesAfterThoseThatAreThere) {
    put(folder_, "p/sky/000007.png", plain_png(9));
    start("p", {"--label", "sky", "--count", "2"});
    const Program board = run_sketch(FEDLING_CAMERA_SKETCH);
    ASSERT_EQ(capture_->wait().status, 0);
    EXPECT_EQ(rows_of(read_dataset({folder_ / "p"}, {.input = {2, 1, 3}})),
              "9 9 9 9 9 9 = sky; 255 0 0 0 0 255 = sky; 255 0 0 0 0 255 = sky; ");
}

TEST_F(Capturing, PassesOverDamagedFrames) {
    const auto sent = [](const std::string& pixels) {
        const fedling_frame frame{pixels.data(), 1, 2, FEDLING_PIXELS_GREY};
        std::string header(FEDLING_FRAME_HEADER_BYTES, '\0');
        fedling_frame_header(&frame, reinterpret_cast<std::uint8_t*>(header.data()));
        return header + pixels;
    };
    std::string too_tall = sent("xx");
    too_tall[10] = 100;
    start("p", {"--label", "a", "--count", "2"});
    cable_.inject(0, "hello\n" + sent("xx").substr(0, 18) + sent("AB") + too_tall +
                         sent("xx").replace(17, 1, "y") + sent("CD"));
    EXPECT_THAT(capture_->wait().errors, HasSubstr("damaged"));
    EXPECT_EQ(rows_of(read_dataset({folder_ / "p"}, {.input = {1, 2, 1}})),
              "65 66 = a; 67 68 = a; ");
}

TEST_F(Capturing, AddsWholeWindowsOfReadingsToAFile) {
    start("r.csv", {"--label", "up, fast", "--columns", "x,y", "--window", "2"});
    cable_.inject(0, "5,6\r\n1,2\r\n3\r\nx:1.5 y:-2\r\n3,\t4,\r\n7,8\nnan,1\nlast\n");
    capture_->wait_for("last");
    capture_->kill(SIGINT);
    EXPECT_THAT(capture_->wait().output, HasSubstr("added 1 sample"));
    EXPECT_EQ(run_program({"capture", "--connect", cable_.url(0), "--out", folder_ / "r.csv",
                           "--label", "a", "--columns", "x,z"})
                  .status,
              2);

    start("r.csv", {"--label", "still", "--window", "2", "--count", "1"});
    const Program board = run_sketch(FEDLING_SENSORS_SKETCH);
    ASSERT_EQ(capture_->wait().status, 0);
    EXPECT_EQ(folder_.read("r.csv"),
              "x_1,y_1,x_2,y_2,label\n1.5,-2,3,4,\"up, fast\"\n140,150,140,150,still\n");
}

}  // namespace
}  // namespace fedling::test
