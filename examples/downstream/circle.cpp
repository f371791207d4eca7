// Learns which points lie inside a circle, from Eigen matrices and a model built in code.

#include <exception>
#include <iostream>

#include <fedling/fedling.hpp>

int main() try {
    using namespace fedling;

    const Eigen::MatrixX2f points = Eigen::MatrixX2f::Random(2000, 2);
    const Eigen::VectorXi inside = (points.rowwise().norm().array() < 0.8F).cast<int>();

    const Job job{
        .model = {.input = {2},
                  .layers = {dense(16, Activation::relu), dense(2, Activation::softmax)}},
        .training = {.optimizer = Optimizer::adam, .learning_rate = 0.01F, .epochs = 20},
    };
    const Model model = train(job, make_dataset(points, inside)).model;

    std::cout << "outside, inside:\n"
              << "(0.1, 0.2): " << predict(model, Eigen::RowVector2f(0.1F, 0.2F)) << '\n'
              << "(0.9, 0.9): " << predict(model, Eigen::RowVector2f(0.9F, 0.9F)) << '\n';
    const double accuracy = *model.evaluate(make_dataset(points, inside)).accuracy;
    std::cout << "accuracy: " << accuracy << '\n';
    return accuracy > 0.95 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
