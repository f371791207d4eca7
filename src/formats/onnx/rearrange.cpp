#include "formats/onnx/rearrange.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "formats/onnx/fields.hpp"

namespace fedling::exchange::onnx {
namespace {

class Rearranger {
public:
    Rearranger(const Call& call, std::int64_t room) : call_(call), node_(call.node), room_(room) {}

    [[nodiscard]] std::optional<Tensor> result() const {
        const std::string& type = node_.type;
        if (type == "Constant") return constant();
        if (type == "ConstantOfShape") return filled();
        if (type == "Identity") return reshaped(source().sizes);
        if (type == "Cast") return cast();
        if (type == "Shape") return shape();
        if (type == "Reshape") return reshaped(target_of_reshape());
        if (type == "Flatten") return flattened();
        if (type == "Squeeze") return squeezed();
        if (type == "Unsqueeze") return unsqueezed();
        if (type == "Transpose") return transpose();
        if (type == "Gather") return gather();
        if (type == "Slice") return slice();
        if (type == "Concat") return concatenation();
        if (type == "Expand") return expanded();
        return std::nullopt;
    }

private:
    [[nodiscard]] const Tensor& source() const { return call_.input(0); }

    void make_room_for(const Sizes& sizes) const {
        constexpr std::size_t most_axes = 8;
        if (sizes.size() <= most_axes && count_of(sizes) <= room_) return;
        throw InputError({node_.file, node_.place(), "makes a tensor that is too large",
                          "export the model with a batch of 1"});
    }

    [[nodiscard]] Tensor reshaped(Sizes sizes) const {
        node_.check(count_of(sizes) == std::ssize(source().values));
        make_room_for(sizes);
        return {std::move(sizes), source().values};
    }

    [[nodiscard]] Tensor constant() const {
        for (const char* name :
             {"value", "value_float", "value_floats", "value_int", "value_ints"}) {
            if (const Node::Attribute* value = node_.find(name)) return value->numbers;
        }
        node_.unsupported("this kind of constant");
    }

    [[nodiscard]] Tensor filled() const {
        const Sizes sizes = source().integers();
        make_room_for(sizes);
        return {sizes, std::vector<double>(count_of(sizes), node_.number("value", 0))};
    }

    [[nodiscard]] Tensor cast() const {
        const std::int64_t type = node_.integer("to", 0);
        node_.ignore("saturate");
        Tensor result = reshaped(source().sizes);
        if (type == element::float32) return result;
        if (type != element::int32 && type != element::int64) {
            node_.unsupported("a cast to ONNX's data type " + std::to_string(type));
        }
        for (double& value : result.values) value = std::trunc(value);
        return result;
    }

    [[nodiscard]] Tensor shape() const {
        const std::int64_t rank = source().rank();
        const auto bound = [&](const char* name, std::int64_t usual) {
            const std::int64_t axis = node_.integer(name, usual);
            return source().sizes.begin() + std::clamp(axis < 0 ? axis + rank : axis, {}, rank);
        };
        const auto first = bound("start", 0);
        const auto last = std::max(first, bound("end", rank));
        return {{last - first}, {first, last}};
    }

    [[nodiscard]] Sizes target_of_reshape() const {
        Sizes sizes = call_.input(1).integers();
        const bool zero_copies = node_.integer("allowzero", 0) == 0;
        for (std::size_t axis = 0; axis < std::min(sizes.size(), source().sizes.size()); ++axis) {
            if (sizes[axis] == 0 && zero_copies) sizes[axis] = source().sizes[axis];
        }
        fill_open_axis(sizes, std::ssize(source().values));
        return sizes;
    }

    [[nodiscard]] Tensor flattened() const {
        const std::span<const std::int64_t> sizes = source().sizes;
        std::int64_t axis = node_.integer("axis", 1);
        if (axis != source().rank()) axis = node_.place_of(axis, source().rank());
        return reshaped({count_of(sizes.first(axis)), count_of(sizes.subspan(axis))});
    }

    /// The node's axes, in order, as places below `rank`.
    [[nodiscard]] Sizes sorted_axes(std::int64_t rank) const {
        Sizes axes = call_.list(1, "axes");
        for (std::int64_t& axis : axes) axis = node_.place_of(axis, rank);
        std::ranges::sort(axes);
        node_.check(std::ranges::adjacent_find(axes) == axes.end());
        return axes;
    }

    [[nodiscard]] Tensor squeezed() const {
        const Sizes axes = sorted_axes(source().rank());
        Sizes sizes = source().sizes;
        if (axes.empty()) std::erase(sizes, 1);
        std::for_each(axes.rbegin(), axes.rend(),
                      [&](std::int64_t axis) { sizes.erase(sizes.begin() + axis); });
        return reshaped(std::move(sizes));
    }

    [[nodiscard]] Tensor unsqueezed() const {
        Sizes sizes = source().sizes;
        for (const std::int64_t axis :
             sorted_axes(source().rank() + std::ssize(call_.list(1, "axes")))) {
            sizes.insert(sizes.begin() + axis, 1);
        }
        return reshaped(std::move(sizes));
    }

    [[nodiscard]] Tensor transpose() const {
        Sizes reversed(source().sizes.size());
        std::iota(reversed.rbegin(), reversed.rend(), 0);
        const Sizes order = node_.integers("perm", reversed);
        node_.check(std::ranges::is_permutation(order, reversed));
        make_room_for(source().sizes);
        return transposed(source(), order);
    }

    [[nodiscard]] Tensor gather() const {
        const std::int64_t axis = node_.place_of(node_.integer("axis", 0), source().rank());
        const Tensor& indices = call_.input(1);
        Sizes places = indices.integers();
        for (std::int64_t& place : places) place = node_.place_of(place, source().sizes[axis]);
        Sizes sizes = source().sizes;
        sizes.insert(sizes.erase(sizes.begin() + axis), indices.sizes.begin(), indices.sizes.end());
        make_room_for(sizes);
        return {std::move(sizes), picked(source(), axis, places).values};
    }

    [[nodiscard]] Tensor slice() const {
        const Sizes starts = call_.list(1, "starts");
        const Sizes ends = call_.list(2, "ends");
        const Sizes axes = call_.list(3, "axes");
        const Sizes steps = call_.list(4, "steps");
        const auto fits = [&](const Sizes& list) { return list.size() == starts.size(); };
        node_.check(fits(ends) && (axes.empty() || fits(axes)) && (steps.empty() || fits(steps)) &&
                    std::ssize(starts) <= source().rank());
        Tensor result = reshaped(source().sizes);
        for (std::int64_t index = 0; index < std::ssize(starts); ++index) {
            const std::int64_t axis =
                node_.place_of(axes.empty() ? index : axes[index], result.rank());
            const std::int64_t size = result.sizes[axis];
            const std::int64_t step = steps.empty() ? 1 : steps[index];
            node_.check(step != 0 && !result.values.empty());
            const std::int64_t least = step > 0 ? 0 : -1;
            const auto bound = [&](std::int64_t place) {
                return std::clamp(place < 0 ? place + size : place, least, size + least);
            };
            Sizes places;
            for (std::int64_t place = std::max<std::int64_t>(bound(starts[index]), 0);
                 step > 0 ? place < bound(ends[index]) : place > bound(ends[index]);
                 place += step) {
                places.push_back(place);
            }
            result = picked(result, axis, places);
        }
        return result;
    }

    [[nodiscard]] Tensor concatenation() const {
        const std::int64_t axis = node_.place_of(node_.integer("axis", 0), source().rank());
        Tensor result{source().sizes};
        std::int64_t length = 0;
        for (std::size_t index = 0; index < call_.inputs.size(); ++index) {
            const Tensor& part = call_.input(index);
            node_.check(part.rank() == result.rank());
            length += result.sizes[axis] = part.sizes[axis];
            node_.check(part.sizes == result.sizes);
        }
        result.sizes[axis] = length;
        make_room_for(result.sizes);
        const std::int64_t count = count_of(result.sizes);
        for (std::int64_t block = 0; std::ssize(result.values) < count; ++block) {
            for (const Tensor* part : call_.inputs) {
                const std::int64_t run = count_of(std::span(part->sizes).subspan(axis));
                const auto first = part->values.begin() + block * run;
                result.values.insert(result.values.end(), first, first + run);
            }
        }
        return result;
    }

    [[nodiscard]] Tensor expanded() const {
        Sizes sizes = call_.input(1).integers();
        const Sizes& own = source().sizes;
        if (sizes.size() < own.size()) sizes.insert(sizes.begin(), own.size() - sizes.size(), 1);
        std::transform(own.rbegin(), own.rend(), sizes.rbegin(), sizes.rbegin(),
                       [](std::int64_t from, std::int64_t to) { return to == 1 ? from : to; });
        node_.check(broadcasts(own, sizes));
        make_room_for(sizes);
        return broadcast(source(), sizes);
    }

    const Call& call_;
    const Node& node_;
    std::int64_t room_;
};

}  // namespace

std::optional<Tensor> rearrange(const Call& call, std::int64_t room) {
    return Rearranger(call, room).result();
}

}  // namespace fedling::exchange::onnx
