// check_runtimes.py tries the exports in real runtimes.

#include <filesystem>
#include <iterator>
#include <sstream>

#include <gmock/gmock.h>

#include <fedling/formats/exchange.hpp>
#include <fedling/support/files.hpp>

#include "formats/keras/import.hpp"
#include "formats/onnx/writer.hpp"
#include "helpers/program.hpp"
#include "helpers/random_models.hpp"
#include "helpers/refusal.hpp"
#include "support/zip.hpp"

namespace fedling::test {
namespace {

namespace fs = std::filesystem;
using exchange::counting;
using exchange::Sizes;
using exchange::onnx::GraphWriter;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

fs::path fixture(const std::string& name = "") {
    return FEDLING_SOURCE_DIR "/tests/formats/fixtures/" + name;
}

std::string bytes_in(const fs::path& file) {
    return read_file(file, largest_file_bytes);
}

std::string replaced(std::string text, const std::string& old, const std::string& fresh) {
    EXPECT_THAT(text, HasSubstr(old));
    for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += fresh.size()) {
        text.replace(at, old.size(), fresh);
    }
    return text;
}

TEST(Import, GivesTheOutputsOfKerasAndPyTorch) {
    int models = 0;
    for (const fs::path& file : fs::directory_iterator(fixture())) {
        if (file.extension() != ".keras" && file.extension() != ".onnx") continue;
        std::istringstream lines(bytes_in(fs::path(file).replace_extension(".txt")));
        std::vector<float> values[2];
        std::size_t count = 0;
        for (std::string line; std::getline(lines, line); ++count) {
            std::istringstream numbers(line);
            std::copy(std::istream_iterator<float>(numbers), {},
                      std::back_inserter(values[count % 2]));
        }
        const Model model(import_model(file).contents);
        EXPECT_THAT(model.predict(make_dataset(count / 2, values[0])).values,
                    Pointwise(FloatNear(1e-5F), values[1]))
            << file;
        ++models;
    }
    EXPECT_EQ(models, 13);
}

TEST(Import, TakesBackWhatWasExported) {
    std::vector<JobModel> models = convolutional_models();
    models.push_back(
        {{7, 2}, {conv1d(3, 2), lstm(4, {true, false}), batch_norm(), lstm(2), dense(2)}});
    models.push_back({{3, 2, 4}, {flatten(), dense(2)}});
    for (const JobModel& layers : models) {
        Random random(1);
        ModelFile original = random_model(layers, random);
        // On import, a target's scaling can go only into a dense layer.
        if (layers.layers.back().type != LayerType::dense) original.schema.target_scalings.clear();
        const Model again(import_model(encode_onnx(original), "again.onnx", {}).contents);
        const Dataset rows = random_rows(layers, 3, random);
        EXPECT_THAT(again.predict(rows).values,
                    Pointwise(FloatNear(1e-5F), Model(original).predict(rows).values))
            << describe(layers);
    }
}

TEST(Import, TakesBackTheNamesOfWhatWasExported) {
    const TempDir folder;
    const DataFile rows{folder.write("rows.csv", "y,size,b,a\nyes,S,2,1\nno,L,-3,5\n")};
    for (const Layer& last : {dense(2, Activation::softmax), dense(1, Activation::sigmoid)}) {
        Random random(1);
        ModelFile original = random_model({{4}, {last}}, random);
        original.schema = {.columns = {"a", "b", "size=L", "size=S"},
                           .targets = {"y"},
                           .feature_scalings = {{1, 0.5F}, {2, 4}, {}, {}},
                           .categories = {{"size", {"L", "S"}}}};
        if (last.units == 2) original.schema.classes = {"yes", "no"};
        const std::string bytes = encode_onnx(original);
        const Model again(import_model(bytes, "m.onnx", {}).contents);
        EXPECT_EQ(again.schema(), original.schema);
        EXPECT_THAT(again.contents().reading.target, testing::ElementsAre("y"));
        EXPECT_EQ(again.predict(again.read(rows, Purpose::predicting)).values,
                  Model(original).predict(Model(original).read(rows, Purpose::predicting)).values);
        EXPECT_THAT(import_model(bytes, "m.onnx", {.classes = {"p", "q"}}).contents.schema.classes,
                    testing::ElementsAre("p", "q"));
    }
}

/// A dense layer of one unit over an input of these sizes, as another framework would write it.
std::string foreign_dense(const Sizes& input) {
    GraphWriter graph;
    const std::string weights = graph.floats(counting({exchange::count_of(input), 1}));
    const std::string logit = graph.node("Gemm", {graph.node("Flatten", {"input"}), weights});
    return replaced(graph.finish(input, logit, {1}, {}), "fedling", "pytorch");
}

TEST(Import, MovesTheChannelsOfAFlattenedImageOnlyIfTheyAreFirst) {
    for (const Sizes& input : {Sizes{1, 6, 5}, Sizes{6, 5, 1}}) {
        const ModelFile model = import_model(foreign_dense(input), "m.onnx", {}).contents;
        EXPECT_EQ(model.model.input, Shape(6, 5, 1));
        EXPECT_EQ(model.parameters, counting({30}).floats());
    }
}

TEST(Import, CutsASingleLogitAtZero) {
    const std::string bytes = foreign_dense({2});
    EXPECT_THAT(import_model(bytes, "m.onnx", {.classes = {"no", "yes"}}).notes,
                testing::ElementsAre(HasSubstr("if it is a logit, add --softmax")));
    const Model model(import_model(bytes, "m.onnx", {{"no", "yes"}, true}).contents);
    EXPECT_THAT(model.classify(make_dataset(2, {0, 0.25F, 0, -0.25F})),
                testing::ElementsAre("yes", "no"));
}

TEST(Import, RefusesKerasLayersAndOptionsByName) {
    struct Case {
        const char* file;
        const char* old;
        const char* fresh;
        const char* message;
    };
    const Case cases[]{
        {"text", R"("LSTM")", R"("GRU")", R"(GRU "lstm": this layer is not supported)"},
        {"text", R"("go_backwards": false)", R"("go_backwards": true)", "go_backwards"},
        {"text", R"("mask_zero": false)", R"("mask_zero": true)", "mask_zero"},
        {"text", R"("activation": "tanh")", R"("activation": "relu")", R"(activation = "relu")"},
        {"text", "[null, 6]", "[null, null]", "leaves the size of an axis open"},
        {"text", R"("units": 5)", R"("units": 6)", "has the shape [4, 20], but its layer needs"},
        {"text", R"("keras.layers")", R"("mine")", "a custom class"},
        {"image", R"("dilation_rate": [1, 1])", R"("dilation_rate": [1, 2])", "dilation_rate"},
        {"image", R"("groups": 1)", R"("groups": 2)", "groups"},
        {"image", R"("groups": 1)", R"("of_a_later_keras": 1)", "of_a_later_keras"},
        {"image", "channels_last", "channels_first", "data_format"},
        {"image", R"("tanh")", R"("gelu")", R"(Conv2D "conv2d_1": activation = "gelu")"},
        {"image", R"("max_value": null)", R"("max_value": 6)", "max_value"},
        {"image", R"("negative_slope": 0.0)", R"("negative_slope": 0.1)", "negative_slope"},
        {"image", R"("axis": -1)", R"("axis": 1)", "axis"},
        {"image", R"("name": "float32")", R"("name": "mixed_float16")", "mixed_float16"},
        {"signal", R"("padding": "same")", R"("padding": "causal")", "causal"},
        {"signal", R"("training": false)", R"("training": true)", "training"},
        {"signal", R"(["dense_1", 0, 0])", R"(["normalization", 0, 0])", "a branch"},
        {"signal", R"(["dense_2", 0, 0])", R"([["dense_1", 0, 0], ["dense_2", 0, 0]])",
         "than one output"}};
    for (const Case& one : cases) {
        const std::string bytes = bytes_in(fixture(std::string("keras_") + one.file + ".keras"));
        const ZipArchive archive(bytes, "m.keras");
        const std::string config = replaced(archive.read(1, bytes.size()), one.old, one.fresh);
        exchange::ModelBuilder builder("m.keras");
        EXPECT_THAT(refusal([&] {
                        exchange::keras::read_model(
                            JsonValue::parse(config, "m.keras"),
                            exchange::keras::open_hdf5(archive.read(2, bytes.size()), "m.keras"),
                            builder);
                    }),
                    HasSubstr(one.message));
    }
}

TEST(Import, RefusesOnnxNodesAndAttributesByName) {
    struct Case {
        const char* type;
        std::vector<Sizes> constants;
        GraphWriter::Attributes attributes;
        const char* message;
    };
    const Sizes two{2, 2};
    const Sizes ones{1, 1, 1, 1};
    const Case cases[]{
        {"LeakyRelu", {}, {}, "LeakyRelu node \"LeakyRelu_2\": this operator is not supported"},
        {"Relu", {}, {{"of_a_later_opset", 1.0F}}, "of_a_later_opset"},
        {"Conv", {{2, 2, 3, 3}}, {{"dilations", two}}, "dilations = 2"},
        {"Conv", {{2, 1, 3, 3}}, {{"group", std::int64_t{2}}}, "group = 2"},
        {"Conv", {{2, 2, 5, 5}}, {{"pads", ones}}, "padding of [1, 1]"},
        {"Conv", {{2, 3, 1, 1}}, {}, "do not fit together"},
        {"MaxPool",
         {},
         {{"kernel_shape", Sizes{3, 3}}, {"strides", two}, {"pads", ones}},
         "padding of"},
        {"AveragePool",
         {},
         {{"kernel_shape", Sizes{3, 3}}, {"pads", ones}, {"count_include_pad", std::int64_t{1}}},
         "count_include_pad"},
        {"ReduceMean", {}, {{"axes", Sizes{1}}}, "a mean other than"},
        {"Softmax", {}, {}, "a softmax other than"},
        {"MatMul", {{6, 2}}, {}, "each step or pixel"},
        {"Add", {{6}}, {}, "differs between pixels"},
        {"Transpose", {}, {{"perm", Sizes{0, 1, 3, 2}}}, "another order"},
        {"Slice",
         {},
         {{"starts", Sizes{1}}, {"ends", Sizes{3}}, {"axes", Sizes{2}}},
         "only some of them"}};
    const auto refusal_after_a_conv = [](const auto& add_nodes) {
        GraphWriter graph;
        const std::string maps =
            graph.node("Conv", {"input", graph.floats(counting({2, 1, 1, 1}))});
        const std::string bytes = replaced(graph.finish({1, 8, 6}, add_nodes(graph, maps), {1}, {}),
                                           "fedling", "pytorch");
        return refusal([&] { return import_model(bytes, "m.onnx", {}); });
    };
    for (const Case& one : cases) {
        EXPECT_THAT(refusal_after_a_conv([&](GraphWriter& graph, const std::string& maps) {
                        std::vector inputs{maps};
                        for (const Sizes& sizes : one.constants)
                            inputs.push_back(graph.floats(counting(sizes)));
                        return graph.node(one.type, inputs, one.attributes);
                    }),
                    HasSubstr(one.message));
    }
    EXPECT_THAT(refusal_after_a_conv([](GraphWriter& graph, const std::string& maps) {
                    return graph.node("Add", {maps, graph.node("Relu", {maps})});
                }),
                HasSubstr("joining two branches"));
    EXPECT_THAT(refusal_after_a_conv([](GraphWriter& graph, const std::string& maps) {
                    graph.node("Relu", {maps});
                    return graph.node("Tanh", {maps});
                }),
                HasSubstr("a branch"));
}

TEST(Import, ReadsExternalWeightsOnlyFromTheModelsFolder) {
    const TempDir folder;
    const std::string name = "dynamo_image.onnx.data";
    const std::string model = bytes_in(fixture("dynamo_image.onnx"));
    const std::string weights = bytes_in(fixture(name));
    fs::create_directories(folder / "model/below");
    for (const char* place : {"w", "model/below/w"}) folder.write(place, weights);
    folder.write("model/short", weights.substr(1));
    fs::create_symlink("../w", folder / "model/link");
    fs::create_directory_symlink("..", folder / "model/up");
    const std::pair<std::string, const char*> cases[]{
        {"below/w", "accepted"},       {"../w", "outside"},
        {"below/../../w", "outside"},  {"/w", "outside"},
        {"link", "outside"},           {"up/w", "outside"},
        {"absent", "cannot be found"}, {"below", "not a plain file"},
        {"short", "is not all in"}};
    for (const auto& [location, message] : cases) {
        // Each location is made as long as the one that it replaces.
        std::string padded(name.size() - location.size(), '/');
        if (location[0] != '/') padded[0] = '.';
        padded += location;
        const std::string file = folder.write("model/m.onnx", replaced(model, name, padded));
        EXPECT_THAT(refusal([&] { return import_model(file); }), HasSubstr(message)) << location;
    }
}

TEST(Import, ReadsNoFileThatKerasWeightsName) {
    const auto weights = exchange::keras::open_hdf5(bytes_in(fixture("elsewhere.h5")), "m.keras");
    // Each of the others names a file in the working directory, and would read this from it.
    const std::vector<float> plain = weights("plain", {2});
    EXPECT_THAT(plain, testing::ElementsAre(1, 2));
    const TempDir folder;
    folder.write("other.h5", bytes_in(fixture("elsewhere.h5")));
    const fs::path before = fs::current_path();
    fs::current_path(folder / "");
    for (const char* name : {"linked", "stored", "virtual"}) {
        EXPECT_THAT(refusal([&] { return weights(name, {2}); }), HasSubstr("another file")) << name;
    }
    fs::current_path(before);
}

TEST(Import, RefusesAFileThatIsCutShort) {
    for (const char* name : {"script_table.onnx", "keras_text.keras"}) {
        const std::string bytes = bytes_in(fixture(name));
        for (std::size_t size = 0; size < bytes.size(); size += bytes.size() / 40) {
            EXPECT_THAT(refusal([&] { return import_model(bytes.substr(0, size), name, {}); }),
                        HasSubstr("cut short"));
        }
    }
}

TEST(ImportCommand, MakesAClassifierOfLogits) {
    const TempDir folder;
    const std::string out = folder / "new/model.safetensors";
    const auto import_as = [&](const char* classes) {
        return run_program({"import", fixture("script_padded.onnx"), "--softmax", "--divide-by",
                            "4", "--classes", classes, "--out", out});
    };
    EXPECT_THAT(import_as("cat,cat").errors, HasSubstr("give 2 different names"));
    ASSERT_EQ(import_as("cat,dog").status, 0);
    const ModelFile model = Model::load(out).contents();
    EXPECT_EQ(model.loss, Loss::cross_entropy);
    EXPECT_THAT(model.schema.classes, testing::ElementsAre("cat", "dog"));
    EXPECT_THAT(model.schema.feature_scalings, testing::ElementsAre(Scaling{0, 0.25F}));
    EXPECT_THAT(import_as("a,b").errors, HasSubstr("--overwrite"));
}

TEST(ExportCommand, ACArrayCompilesToTheTfliteFileAndIsAligned) {
    const TempDir folder;
    const std::string model = folder / "model.safetensors";
    Model(import_model(fixture("keras_text.keras")).contents).save(model);
    for (const char* out : {"net.tflite", "net.h"}) {
        ASSERT_EQ(
            run_program({"export", model, "--format", "tflite", "--out", folder / out}).status, 0);
    }
    folder.write("main.c", R"(#include <stdio.h>
#include "net.h"
int main(void) { return fwrite(net, net_len, 1, stdout) != 1 || __alignof__(net) != 16; })");
    for (const char* compiler : {"cc -std=c99", "c++ -x c++ -std=c++11"}) {
        const Outcome outcome =
            Program("/bin/sh", {"-c", R"(cd "$0" && $1 -Wall -Wpedantic -Werror main.c && ./a.out)",
                                folder / "", compiler})
                .wait();
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
        EXPECT_TRUE(outcome.output == folder.read("net.tflite"));
    }
}

}  // namespace
}  // namespace fedling::test
