// Words and categories, from a file to a federation and back out of the model file.

#include <gmock/gmock.h>

#include <fedling/lab/simulate.hpp>
#include <fedling/runtime/leader.hpp>
#include <fedling/runtime/relay.hpp>

#include "federation/crew.hpp"
#include "helpers/refusal.hpp"
#include "helpers/temp_dir.hpp"
#include "runtime/schema_bytes.hpp"
#include "runtime/term_pool.hpp"

namespace fedling::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::string cleaned(const std::string& sentence, const TextRules& rules = {}) {
    const Words words = split_words({&sentence, 1}, rules);
    std::string text;
    for (const std::uint32_t code : words.of(0)) text += words.names[code] + '|';
    return text;
}

std::vector<float> inputs_of(const Dataset& data, const Schema& schema, std::uint32_t inputs,
                             std::uint32_t row) {
    std::vector<float> scratch(inputs, -1);
    const auto features = DatasetSource(data, schema, inputs, 0).read(row, scratch).features;
    return {features.begin(), features.end()};
}

TEST(Text, IsCleaned) {
    const std::pair<const char*, const char*> cases[]{
        {"GOOD  night..x", "good|night|x|"},
        {"Don't don\u2019t 'tis", "dont|dont|tis|"},
        {"a&amp;b &quot;c&quot; it&#39;s &#x41; &nope; R&D", "a|b|c|its|a|nope|r|d|"},
        {"one<br />two <3", "one|two|3|"},
        {"CAF\u00C9 cafe\u0301 caf&eacute; Stra\u00DFe", "caf\u00E9|caf\u00E9|caf\u00E9|strasse|"},
        {"(HTTPS://x.org/a?b=c) www.x.org awww.so", "<url>|<url>|awww|so|"},
        {"@ann_1: thanks@bob. ann.lee+x@mail.org, @ 5", "<user>|thanks|<user>|<email>|5|"},
        {"call 5551234 at 7pm", "call|<number>|at|7pm|"},
        {"yes\U0001F600\u597D\u5403\u00A0no\xFF", "yes|\U0001F600|\u597D|\u5403|no|"},
    };
    for (const auto& [sentence, words] : cases) EXPECT_EQ(cleaned(sentence), words) << sentence;
    EXPECT_EQ(cleaned("Go, \u00C9!", {.keep_case = true, .keep_punctuation = true}),
              "Go|,|\u00C9|!|");
    EXPECT_EQ(cleaned("It is not a Film", {.english_stop_words = true, .stop_words = {"FILM"}}),
              "not|");
}

TEST(Text, AnyBytesGiveWordsThatFitInALabel) {
    const std::string pieces[]{"a",    "@",    ".",   "&", "#",    ";", "1", "'",
                               "\xC3", "\xA9", "<br", ">", "www.", "x", " ", std::string(70, 'z')};
    Random random(1);
    for (int trial = 0; trial < 3000; ++trial) {
        std::string sentence;
        for (int piece = 0; piece < 12; ++piece)
            sentence += pieces[random.below(std::size(pieces))];
        for (const std::string& word :
             split_words({&sentence, 1}, {.keep_punctuation = true}).names) {
            ASSERT_TRUE(!word.empty() && word.size() <= 64 && is_utf8(word)) << sentence;
        }
    }
}

TEST(Text, BecomesPaddedIndicesOfTheCommonestWords) {
    TextRules rules{.words = 3};
    const Dataset data =
        make_text_dataset({"b a a a a", "c rare b", "b c a", "?"}, {"0", "1", "0", "1"});
    const Schema schema =
        make_schema(summarize(data.with_words(rules), false), {.outputs = 1, .text = rules});
    EXPECT_THAT(schema.vocabulary, ElementsAre("b", "a", "c"));
    EXPECT_THAT(inputs_of(data.with_words(rules), schema, 3, 0), ElementsAre(1, 2, 2));
    EXPECT_THAT(inputs_of(data.with_words(rules), schema, 3, 1), ElementsAre(0, 3, 1));
    EXPECT_THAT(inputs_of(data.with_words(rules), schema, 3, 3), ElementsAre(0, 0, 0));
    rules.pad = Pad::end;
    EXPECT_THAT(inputs_of(data.with_words(rules), schema, 3, 1), ElementsAre(3, 1, 0));
}

Job text_job() {
    return {.model = {.input = {4},
                      .layers = {embedding(9, 4), global_average_pool1d(),
                                 dense(1, Activation::sigmoid)}},
            .data = {.text = TextRules{.column = "says"}},
            .training = {.loss = Loss::binary_cross_entropy,
                         .optimizer = Optimizer::adam,
                         .learning_rate = 0.05F,
                         .batch_size = 4},
            .federation = {.workers = 2, .rounds = 6}};
}

/// Sentences that each have a word of their own, and then one that is repeated.
Dataset opinions(const std::string& praise, int pairs) {
    std::vector<std::string> sentences;
    std::vector<std::string> labels;
    for (int pair = 0; pair < pairs; ++pair) {
        const std::string own = ' ' + praise + std::to_string(pair);
        sentences.insert(sentences.end(), {praise + own, "bad" + own, "my secret"});
        labels.insert(labels.end(), {"yes", "no", "no"});
    }
    return make_text_dataset(sentences, labels);
}

TEST(Text, AWorkerSharesOnlyCommonWordsAndNoneGivenAVocabulary) {
    Job job = text_job();
    const auto summary = [&] {
        return encode_summary(select_worker_data(data_recipe(job), opinions("fine", 6)), 4, false);
    };
    EXPECT_THAT(decode_summary(*parse_summary(summary())).words,
                ElementsAre(WordCount{"bad", 6}, WordCount{"fine", 6}));
    const std::vector<std::byte> whole = summary();
    const Bytes terms = parse_summary(whole)->terms;
    for (std::size_t size = 1; size < terms.size(); ++size) {
        EXPECT_FALSE(TermPool({}).add(terms.first(size)));
    }

    const TempDir folder;
    job.data.text->vocabulary = folder.write("list.txt",
                                             "\xEF\xBB\xBF"
                                             "Fine 12\r\n\r\n<url>\r\nbad\r\n");
    EXPECT_THAT(parse_summary(summary())->terms, IsEmpty());
    EXPECT_THAT(data_recipe(job), Not(HasSubstr("list.txt")));
    EXPECT_THAT(simulate(job, opinions("fine", 6)).model.schema().vocabulary,
                ElementsAre("fine", "<url>", "bad"));
}

/// Two workers behind a relay and one beside it. All must end with the same model.
Model federate_through_a_relay(const Job& job, const std::vector<Dataset>& shards) {
    Leader leader(job, tcp(), {.listen = {any_port}, .threads = 1});
    Relay relay(tcp(), {.above = {.connect = leader.listening()},
                        .below = {.listen = {any_port}},
                        .workers = 2,
                        .name = "relay"});
    [[maybe_unused]] const auto relaying =
        std::async(std::launch::async, [&] { return relay.run(); });
    const std::unique_ptr<Relay, void (*)(Relay*)> stopper(&relay, [](Relay* one) { one->stop(); });
    Crew crew;
    auto& behind = crew.add(relay, shards[0]);
    crew.add(relay, shards[1]);
    crew.add(leader, shards[2]);
    const Model model = leader.run().model;
    EXPECT_EQ(behind.get().contents(), model.contents());
    EXPECT_EQ(simulate(job, shards, {}).model.schema(), model.schema());
    return Model(decode_model_file(encode_model_file(model.contents()), "model"));
}

TEST(Text, CountsArePooledThroughARelayAndTheModelTakesPlainSentences) {
    Job job = text_job();
    job.data.csv.encoding = Encoding::latin1;
    const Model model = federate_through_a_relay(
        job, {opinions("fine", 6), opinions("fine", 7), opinions("g\u00F6\u00F6d", 9)});
    EXPECT_THAT(model.schema().vocabulary, ElementsAre("bad", "fine", "g\u00F6\u00F6d"));

    const TempDir folder;
    const auto classify = [&](const char* name, const char* text) {
        return model.classify(model.read({folder.write(name, text)}, Purpose::predicting));
    };
    EXPECT_THAT(classify("a.txt", "Oh, \"FINE\"!\r\n\r\nbad; 1, 2\r\nG\u00D6\u00D6D\r\n\r\n"),
                ElementsAre("yes", "no", "no", "yes"));
    EXPECT_THAT(classify("a.csv",
                         "id;Says\n1;\"so\nbad\"\n2;g\xF6\xF6"
                         "d\n"),
                ElementsAre("no", "yes"));
    EXPECT_THAT(model.classify(make_text_dataset({"fine"})), ElementsAre("yes"));
}

TEST(Text, MistakesAreNamed) {
    const auto read = [](const char* text) {
        return refusal([&] { return parse_dataset({"a.csv", text}, {}, read_rules(text_job())); });
    };
    EXPECT_THAT(read("said,y\nhi,1\n"), HasSubstr("no column \"says\" for data.text.column"));
    EXPECT_THAT(read("says,y\nhi,1\n,0\n"), HasSubstr("line 3, column 1 (says): has no value"));
    EXPECT_THAT(read("says,y\ncaf\xE9,1\n"), HasSubstr("data.encoding"));
    Job job = text_job();
    EXPECT_THAT(refusal([&] { return simulate(job, opinions("fine", 2)); }),
                HasSubstr("data.text.vocabulary"));
    job.data.text->words = 9;
    EXPECT_THAT(refusal([&] { return validate(job); }), HasSubstr("vocabulary to 10"));
    job.model.layers.erase(job.model.layers.begin(), job.model.layers.end() - 1);
    EXPECT_THAT(refusal([&] { return validate(job); }), HasSubstr("embedding"));
}

Job category_job(std::uint32_t inputs) {
    return {.model = {.input = {inputs}, .layers = {dense(2, Activation::softmax)}},
            .data = {.target = {"y"}, .standardize = true, .categories = {{"Colour"}}},
            .training = {.learning_rate = 1.0F},
            .federation = {.workers = 2, .rounds = 10}};
}

Dataset table(const Job& job, const std::string& text) {
    return parse_dataset({"a.csv", text}, {}, read_rules(job));
}

TEST(Categories, AreAgreedAcrossAFederationAndKeptInTheModel) {
    const Job job = category_job(4);
    const Model model =
        federate_through_a_relay(job, {table(job, "colour,x,y\nred,1,0\nred,3,0\n"),
                                       table(job, "Y;X;COLOUR\n1;1;blue\n1;3;blue\n"),
                                       table(job, "x,colour,y\n1,2.0,1\n3,2,1\n")});
    EXPECT_THAT(model.schema().columns, ElementsAre("x", "colour=2", "colour=blue", "colour=red"));

    const TempDir folder;
    const Dataset rows = model.read({folder.write("b.csv", "colour,x\nred,3\nblue,2\nteal,1\n")},
                                    Purpose::predicting);
    EXPECT_THAT(inputs_of(rows.subset({0}), model.schema(), 4, 0), ElementsAre(1, 0, 0, 1));
    EXPECT_THAT(model.classify(rows.subset({0, 1})), ElementsAre("0", "1"));
    EXPECT_THAT(refusal([&] { return model.predict(rows); }),
                HasSubstr("line 4: \"teal\" is not a known value of \"colour\""));
}

TEST(Categories, FollowTheRulesForMissingValues) {
    const std::string text = "colour,y\nred,a\nNA,b\nblue,b\n";
    Job job = category_job(2);
    EXPECT_THAT(refusal([&] { return table(job, text); }), HasSubstr("line 3, column 1 (colour)"));
    job.data.missing = Missing::drop;
    EXPECT_EQ(table(job, text).size(), 2);
    job.data.missing = Missing::mean;
    const Dataset rows =
        concatenate(std::vector{table(job, text), table(job, "y,colour\na,red\n")});
    const Schema schema = simulate(job, rows).model.schema();
    EXPECT_THAT(inputs_of(rows, schema, 2, 1), ElementsAre(0, 0));
    EXPECT_THAT(inputs_of(rows, schema, 2, 3), ElementsAre(0, 1));
    EXPECT_THAT(inputs_of(table(job, "colour,y\nteal,a\n"), schema, 2, 0), ElementsAre(0, 0));

    job.data.categories[0].values = {"red", "teal", "blue"};
    EXPECT_THAT(refusal([&] { return train(job, rows); }), HasSubstr("set model.input to [3]"));
}

}  // namespace
}  // namespace fedling::test
