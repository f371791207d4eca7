#include <cmath>

#include <gmock/gmock.h>

#include <fedling/data/read.hpp>
#include <fedling/support/files.hpp>

#include "data/npy_writer.hpp"
#include "data/rows.hpp"
#include "helpers/refusal.hpp"

namespace fedling {
namespace {

using namespace std::string_literals;
using test::refusal;
using test::rows_of;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* fixture_rows =
    "0 1 2 3 4 5 = 2; 6 7 8 9 10 11 = 0; 12 13 14 15 16 17 = 1; 18 19 20 21 22 23 = 2; ";

FileContents fixture(const std::string& name) {
    return {name, read_file(FEDLING_SOURCE_DIR "/tests/data/fixtures/" + name, 1 << 20)};
}

TEST(Arrays, ReadsEachFormThatNumpyWrites) {
    for (const char* name : {"plain.npz", "fortran_big.npz", "half_one_hot.npz", "unnamed_text.npz",
                             "keras.npz", "zip64.npz"}) {
        const Dataset data = parse_dataset(fixture(name), std::nullopt);
        EXPECT_EQ(rows_of(data), fixture_rows) << name;
        EXPECT_THAT(data.table().shape, ElementsAre(2, 3)) << name;
    }
    EXPECT_EQ(rows_of(parse_dataset(fixture("features.npy"), fixture("labels_row.npy"))),
              fixture_rows);
    EXPECT_EQ(
        parse_dataset(fixture("keras.npz"), std::nullopt, {.purpose = Purpose::testing}).size(), 1);
}

TEST(Arrays, RefusesPicklesAndUnclearArchives) {
    EXPECT_THAT(refusal([] { return parse_dataset(fixture("pickled.npz"), std::nullopt); }),
                HasSubstr("pickled"));
    EXPECT_THAT(refusal([] { return parse_dataset(fixture("unclear.npz"), std::nullopt); }),
                HasSubstr(R"(the arrays "a", "b")"));
}

TEST(Arrays, NoticesSwappedFiles) {
    EXPECT_THAT(
        refusal([] { return parse_dataset(fixture("labels_row.npy"), fixture("features.npy")); }),
        HasSubstr("swapped"));
}

TEST(Arrays, RefusesAFileCutAtAnyByte) {
    for (const char* name : {"features.npy", "plain.npz"}) {
        FileContents file = fixture(name);
        while (file.bytes.size() > 6) {
            file.bytes.pop_back();
            ASSERT_THAT(refusal([&] { return parse_dataset(file, std::nullopt); }),
                        HasSubstr("cut short"))
                << file.bytes.size();
        }
    }
}

TEST(Arrays, NoticesAChangedByteInAnArchive) {
    FileContents file = fixture("plain.npz");
    file.bytes.at(file.bytes.find("\x01\x02\x03\x04\x05")) = 9;
    EXPECT_THAT(refusal([&] { return parse_dataset(file, std::nullopt); }), HasSubstr("damaged"));
}

TEST(Arrays, AMatrixMayHoldItsOwnTargets) {
    const FileContents file{"m.npy", encode_npy(std::vector<float>{1, 2, 3, 4, 5, 6}, 2, 3)};
    EXPECT_EQ(rows_of(parse_dataset(file, std::nullopt)), "1 2 = 3; 4 5 = 6; ");
    EXPECT_EQ(rows_of(parse_dataset(file, std::nullopt, {.inputs = 3})), "1 2 3 =; 4 5 6 =; ");
    EXPECT_EQ(rows_of(parse_dataset(file, std::nullopt,
                                    {.task = Task::regression, .target = {"3", "1"}})),
              "2 = 3 1; 5 = 6 4; ");
}

TEST(Arrays, NanIsAMissingValue) {
    const FileContents file{"m.npy", encode_npy(std::vector<float>{1, 0, NAN, 1}, 2, 2)};
    EXPECT_THAT(refusal([&] { return parse_dataset(file, std::nullopt); }),
                HasSubstr("row 2, column 1: has no value"));
    EXPECT_EQ(rows_of(parse_dataset(file, std::nullopt, {.missing = Missing::drop})), "1 = 0; ");
}

TEST(Arrays, ReadsIdx) {
    const FileContents labels{"labels", "\0\0\x08\x01\0\0\0\x02\x07\x09"s};
    const FileContents bytes{"images",
                             "\0\0\x08\x03\0\0\0\x02\0\0\0\x01\0\0\0\x02\x01\x02\x03\xFF"s};
    const Dataset images = parse_dataset(bytes, labels);
    EXPECT_EQ(rows_of(images), "1 2 = 7; 3 255 = 9; ");
    EXPECT_TRUE(std::holds_alternative<std::vector<std::uint8_t>>(images.table().features));

    const FileContents shorts{"shorts", "\0\0\x0B\x01\0\0\0\x02\x01\0\xFF\xFE"s};
    EXPECT_EQ(rows_of(parse_dataset(shorts, labels)), "256 = 7; -2 = 9; ");

    const FileContents huge{"huge", "\0\0\x08\x02\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01"s};
    EXPECT_THAT(refusal([&] { return parse_dataset(huge, labels); }),
                HasSubstr("huge: has 1 byte"));
}

}  // namespace
}  // namespace fedling
