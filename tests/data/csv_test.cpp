#include <algorithm>
#include <charconv>

#include <gmock/gmock.h>

#include <fedling/data/outline.hpp>
#include <fedling/spec/random.hpp>

#include "data/rows.hpp"
#include "helpers/refusal.hpp"

namespace fedling {
namespace {

using test::refusal;
using test::rows_of;
using testing::ElementsAre;
using testing::HasSubstr;

Dataset parse(const std::string& text, const ReadRules& rules = {}) {
    return parse_dataset({"t.csv", text}, std::nullopt, rules);
}

struct Case {
    const char* name;
    std::string text;
    ReadRules rules;
    const char* message = "";
};

TEST(Csv, ReadsTheSameRowsHoweverTheyWereSaved) {
    const std::vector<Case> cases{
        {"clean", "a,b,label\n1.5,-2,0\n0.25,1200,1\n"},
        {"no last line end", "a,b,label\n1.5,-2,0\n0.25,1200,1"},
        {"BOM and CRLF", "\uFEFFa,b,label\r\n1.5,-2,0\r\n0.25,1200,1\r\n"},
        {"CR", "a,b,label\r1.5,-2,0\r0.25,1200,1\r"},
        {"semicolons", "a;b;label\n1.5;-2;0\n0.25;1200;1\n"},
        {"decimal commas", "a;b;label\n1,5;-2;0\n0,25;1.200;1,0\n"},
        {"decimal commas, no header", "1,5;-2,0;0\n0,25;1200,0;1\n"},
        {"quoted decimal commas", "a,b,label\n\"1,5\",-2,0\n\"0,25\",1200,1\n"},
        {"thousands", "a,b,label\n1.5,\u22122,0\n.25,\"1,200\",1\n"},
        {"spaced thousands", "a;b;label\n1,5;-2;0\n0,25;1\u00A0200,00;1\n"},
        {"tabs", "a\tb\tlabel\n1.5\t-2\t0\n0.25\t1200\t1\n"},
        {"bars", "a|b|label\n1.5|-2|0\n0.25|1200|1\n"},
        {"aligned", "   a     b label\n 1.5    -2     0\n0.25  1200     1 \n"},
        {"savetxt", "# a b label\n1.50e+00 -2.00e+00 0.00e+00\n2.50e-01 1.20e+03 1.00e+00\n"},
        {"stated delimiter", "sep=;\na;b;label\n1.5;-2;0\n0.25;1200;1\n"},
        {"quotes", "\"a\",\"b\",\"label\"\n\"1.5\",\"-2\",\"0\"\n\"0.25\",\"1200\",\"1\"\n"},
        {"spaces",
         " A , B , Label \n +1.5 , -2 , 0 \n0.25,\t1200, \"1\" \n",
         {.target = {"label"}}},
        {"blank rows", "\n,,\na,b,label\n\n1.5,-2,0\n,,\n \n0.25,1200,1\n\"\",\"\",\"\"\n\x1A"},
        {"trailing delimiters", "a,b,label,,\n1.5,-2,0,,\n0.25,1200,1,,\n"},
        {"trailing delimiters, no header", "1.5,-2,0,\n0.25,1200,1,\n"},
        {"titles", "Run 7 of 9\nMade by A, B\n\na,b,label\n1.5,-2,0\n0.25,1200,1\n"},
        {"padded titles", "Readings,,\nYear,2024,\na,b,label\n1.5,-2,0\n0.25,1200,1\n"},
        {"title, no header", "Readings\n1.5,-2,0\n0.25,1200,1\n"},
        {"skipped lines", "1,2,3\na,b,label\n1.5,-2,0\n0.25,1200,1\n", {.csv = {.skip_lines = 1}}},
        {"pandas index", ",a,b,label\n0,1.5,-2,0\n1,0.25,1200,1\n"},
        {"numbers for names", "400,410,label\n1.5,-2,0\n0.25,1200,1\n", {.target = {"label"}}},
        {"no header", "1.5,-2,0\n0.25,1200,1\n"},
        {"target by number", "0,1.5,-2\n1,0.25,1200\n", {.target = {"1"}}},
        {"given names",
         "0,1.5,-2\n1,0.25,1200\n",
         {.target = {"Y"}, .csv = {.columns = {"y", "a", "b"}}}},
        {"given names and a header",
         "a,b,y\n1.5,-2,0\n0.25,1200,1\n",
         {.target = {"y"}, .csv = {.columns = {"y", "a", "b"}}}},
        {"ignored text",
         "a,note,b,label\n1.5,\"x, \"\"y\"\"\nz\",-2,0\n0.25,5\" 1;2,1200,1\n",
         {.ignore = {"Note", "absent"}}},
        {"chosen features",
         "b,x,label,a\n-2,q,0,1.5\n1200,r,1,0.25\n",
         {.target = {"label"}, .features = {"a", "b"}}},
        {"latin-1",
         "a,b\xE9,\xE9t\xE9\n1.5,-2,0\n0.25,1200,1\n",
         {.target = {"\u00E9t\u00E9"}, .csv = {.encoding = Encoding::latin1}}},
    };
    for (const Case& each : cases) {
        SCOPED_TRACE(each.name);
        std::string rows;
        EXPECT_EQ(refusal([&] { return rows = rows_of(parse(each.text, each.rules)); }),
                  "accepted");
        EXPECT_EQ(rows, "1.5 -2 = 0; 0.25 1200 = 1; ");
    }
}

TEST(Csv, ALabelThatEqualsAColumnsNameMakesNoHeader) {
    const std::string text = "1,y\n2,n\n3,y\n";
    EXPECT_EQ(parse(text, {.target = {"y"}, .csv = {.columns = {"x", "y"}}}).size(), 3);
    EXPECT_THAT(refusal([&] { return parse(text, {.target = {"y"}}); }), HasSubstr("data.columns"));
}

TEST(Csv, ADecimalCommaBesideTextIsNoDelimiter) {
    EXPECT_EQ(rows_of(parse("1,5;x;cat\n2,5;y;dog\n", {.ignore = {"2"}})),
              "1.5 = cat; 2.5 = dog; ");
}

TEST(Csv, NamesMatchInAnyAlphabetHoweverTheirAccentsAreStored) {
    const Dataset data = parse_dataset({"a.csv", "E\u0301TAT,\u0416\ncaf\u00E9,1\ncafe\u0301,2\n"},
                                       {}, {.target = {"\u00E9tat"}, .features = {"\u0436"}});
    EXPECT_EQ(rows_of(data), "1 = caf\u00E9; 2 = caf\u00E9; ");
}

TEST(Csv, AFirstRowOfDataIsNeverTakenForAHeader) {
    for (const char* text : {"#REF!,2.5,c\n1,2,a\n3,4,b\n", "x1,a\n2,b\n3,a\n"}) {
        EXPECT_THAT(refusal([&] { return parse_dataset({"a.csv", text}, {}); }),
                    HasSubstr("line 1: could be a header or a row of data"));
    }
    const ReadRules rules{.categories = {{"1"}}};
    EXPECT_EQ(parse_dataset({"a.csv", "flat,yes\nbell,no\nbell,yes\n"}, {}, rules).size(), 3);
    EXPECT_EQ(parse_dataset({"a.csv", "cap 1,room 2\ncap 1,room 3\n"}, {}, rules).size(), 2);
    EXPECT_EQ(parse_dataset({"a.csv", "cap,eat\nbell,no\nbell,yes\n"}, {}, rules).size(), 2);
}

TEST(Csv, ReadsUtf16) {
    std::string text = "\xFF\xFE";
    for (const char letter : std::string_view("a\ty\r\n3\tcat\r\n")) text += {letter, '\0'};
    EXPECT_EQ(rows_of(parse(text)), "3 = cat; ");
}

TEST(Csv, NamesThePlaceAndTheCauseOfEachRefusal) {
    const std::vector<Case> cases{
        {"empty", "", {}, "t.csv: has no rows"},
        {"only a header", "a,b,y\n", {}, "has no complete row"},
        {"empty cell", "a,b,y\n1,2,0\n1,,0\n", {}, "line 3, column 2 (b): has no value"},
        {"question mark", "1,2,0\n\n?,2,0\n", {}, "line 3, column 1: has no value"},
        {"NaN in the first row", "NaN,NA,0\n1,2,0\n", {}, "line 1, column 1: has no value"},
        {"no label", "a,y\n1,0\n1,\n", {}, "data.missing"},
        {"text", "a,b,y\n1,red,0\n2,blue,1\n", {}, "data.ignore"},
        {"infinity", "a,y\n1,0\ninf,1\n", {}, "\"inf\" is not a number"},
        {"too large", "a,y\n1,0\n1e39,1\n", {}, "too large"},
        {"cut short", "a,b,y\n1,2,0\n3,4,1\n5,6", {}, "line 4: has 2 cells"},
        {"short first row", "1,2\n3,4,1\n5,6,0\n", {}, "line 1: has 2 cells"},
        {"long row", "a,b,y\n1,2,0\n1,5,2,0\n1,2,0\n", {}, "line 3: has more cells"},
        {"open quote", "a,y\n1,\"cat\n2,dog\n", {}, "line 2: has a quote"},
        {"stray quotes", "a,y\n1,\"cat\n2,\"dog\n3,cat\n", {}, "line 2: has a quote"},
        {"units", "a,b,y\nm,s,-\n1,2,0\n3,4,1\n", {.target = {"y"}}, "line 2, column 1"},
        {"thousands or decimals", "a;y\n1,234;0\n2,500;1\n", {}, "data.decimal"},
        {"both marks", "a;y\n1,5;0\n2.5;1\n", {}, "line 3"},
        {"both marks, long", "a;y\n1,5;0\n123456789.5;1\n", {}, "line 3"},
        {"header or data", "0,1,2\n5,3,1\n4,2,0\n", {}, "data.header"},
        {"twice", "a,A ,a,y\n1,2,3,0\n", {}, "names two columns \"a\""},
        {"wrong target", "a,label\n1,0\n", {.target = {"lable"}}, "did you mean \"label\"?"},
        {"used twice", "1,0\n2,1\n", {.target = {"2", "2"}}, "column 2 is used twice"},
        {"no names", "1,0\n2,1\n", {.target = {"label"}}, "data.columns"},
        {"not UTF-8", "a,y\n1,caf\xE9\n", {}, "data.encoding"},
        {"text to regress", "a,y\n1,cat\n", {.task = Task::regression}, "cross_entropy"},
        {"not one-hot", "a,p,q\n1,0,1\n2,1,1\n", {.target = {"p", "q"}}, "line 3"},
        {"binary",
         std::string("\x7F"
                     "ELF\0\0",
                     6),
         {},
         "is not a CSV"},
        {"pickle", "\x80\x04\x95", {}, "pickle"},
    };
    for (const Case& each : cases) {
        EXPECT_THAT(refusal([&] { return parse(each.text, each.rules); }), HasSubstr(each.message))
            << each.name;
    }
}

TEST(Csv, SettingsDecideWhatIsAmbiguous) {
    EXPECT_EQ(rows_of(parse("a;y\n1,250;0\n", {.csv = {.decimal = ','}})), "1.25 = 0; ");
    EXPECT_EQ(rows_of(parse("a;y\n1,250;0\n", {.csv = {.decimal = '.'}})), "1250 = 0; ");
    EXPECT_EQ(parse("0,1,2\n5,3,1\n", {.csv = {.header = true}}).size(), 1);
    EXPECT_EQ(parse("0,1,2\n5,3,1\n", {.csv = {.header = false}}).size(), 2);
}

TEST(Csv, SaysWhichRowsItDropped) {
    const std::string text = "a,y\n1,0\n?,1\n3,NA\n5,1\n";
    const Dataset dropped = parse(text, {.missing = Missing::drop});
    EXPECT_EQ(rows_of(dropped), "1 = 0; 5 = 1; ");
    EXPECT_THAT(dropped.notes(),
                ElementsAre("t.csv: dropped 2 rows with missing values, the first at line 3"));
    EXPECT_EQ(dropped.line_of(1), 5);
    EXPECT_EQ(rows_of(parse(text, {.missing = Missing::mean})), "1 = 0; nan = 1; 5 = 1; ");
    // Outputs must line up with the rows that they are for.
    EXPECT_THAT(refusal([&] {
                    return parse(text, {.missing = Missing::drop, .purpose = Purpose::predicting});
                }),
                HasSubstr("line 3"));
}

TEST(Csv, PredictsWithOrWithoutTheTarget) {
    const ReadRules rules{.target = {"1"}, .inputs = 2, .purpose = Purpose::predicting};
    EXPECT_EQ(rows_of(parse("7,1,2\n", rules)), "1 2 =; ");
    EXPECT_EQ(rows_of(parse("1,2\n", rules)), "1 2 =; ");
}

TEST(Csv, TakesLabelsFromOneHotColumnsOrAnotherFile) {
    EXPECT_EQ(rows_of(parse("a,cat,dog\n1,0,1\n", {.target = {"cat", "dog"}})), "1 = dog; ");
    for (const char* labels : {"cat\nsea lion\n", "Animal\ncat\nsea lion\n"}) {
        EXPECT_EQ(rows_of(parse_dataset({"x", "1,2\n3,4\n"}, FileContents{"y", labels})),
                  "1 2 = cat; 3 4 = sea lion; ");
    }
    EXPECT_THAT(
        refusal([] { return parse_dataset({"x", "1,2\n3,4\n"}, FileContents{"y", "1\n"}); }),
        HasSubstr("y: has 1 row, but x has 2"));
}

TEST(Csv, EveryNumberIsTheNearestFloatWithEitherMark) {
    Random random(1);
    std::vector<float> expected;
    std::string text = "0.5;0\n";
    for (int row = 0; row < 20'000; ++row) {
        std::string cell = random.below(2) == 0 ? "-" : "";
        const std::uint32_t whole = 1 + random.below(6);
        for (std::uint32_t digit = 0, digits = whole + random.below(7); digit < digits; ++digit) {
            if (digit == whole) cell += '.';
            cell += static_cast<char>('0' + random.below(10));
        }
        if (random.below(8) == 0) cell += "e-" + std::to_string(random.below(20));
        std::from_chars(cell.data(), cell.data() + cell.size(), expected.emplace_back());
        text += cell + ";0\n";
    }
    for (const char mark : {'.', ','}) {
        std::ranges::replace(text, '.', mark);
        const Dataset data = parse(text);
        const auto& values = std::get<std::vector<float>>(data.table().features);
        EXPECT_TRUE(std::equal(expected.begin(), expected.end(), values.begin() + 1, values.end()));
    }
}

TEST(Csv, OutlinesAFileThatNoJobDescribes) {
    const DataOutline found = outline({"t.csv", "When;Value\nMonday;1,5\nTuesday;NA\nFriday;2\n"});
    EXPECT_EQ(found.rows, 3);
    ASSERT_EQ(found.width, 2);
    EXPECT_EQ(found.columns[0].texts, 3);
    EXPECT_EQ(found.columns[1].name, "value");
    EXPECT_EQ(found.columns[1].numbers, 2);
    EXPECT_EQ(found.columns[1].missing, 1);
}

TEST(Csv, ColumnsKnownByTheirPlaceCannotShiftWhenTheTargetIsLeftOut) {
    const ReadRules numbered{
        .target = {"1"}, .ignore = {"2"}, .inputs = 2, .purpose = Purpose::predicting};
    const ReadRules named{.target = {"y"},
                          .features = {"a", "b"},
                          .csv = {.columns = {"y", "a", "b", "id"}},
                          .purpose = Purpose::predicting};
    const std::string expected = rows_of(parse("5,6\n", numbered));
    EXPECT_EQ(rows_of(parse(",900,5,6\n", numbered)), expected);
    EXPECT_EQ(rows_of(parse(",5,6,900\n", named)), expected);
    EXPECT_THAT(refusal([&] { return parse("900,5,6\n", numbered); }), HasSubstr("may be empty"));
    EXPECT_THAT(refusal([&] { return parse("5,6,900\n", named); }), HasSubstr("may be empty"));
}

TEST(Csv, TellsOfCategoriesThatWillCountAsMissing) {
    const ReadRules rules{.missing = Missing::mean, .categories = {{"c", {"red", "1.0"}}}};
    EXPECT_THAT(parse("a,c,y\n1,red,0\n2,Red,1\n3,,0\n4,1,1\n", rules).notes(),
                ElementsAre(R"(t.csv: unknown values of "c" count as missing: "Red")"));
}

}  // namespace
}  // namespace fedling
