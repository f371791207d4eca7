// HDF5 is loaded when it is first needed. Linked in the usual way, it and the thirty libraries that
// it brings would slow the start of every command.

#include <dlfcn.h>
#include <hdf5.h>

#include <memory>
#include <mutex>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/error.hpp>

#include "formats/keras/weights.hpp"

namespace fedling::exchange::keras {
namespace {

void* symbol(const char* name) {
    static void* const library = dlopen(FEDLING_HDF5_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    void* const found = library == nullptr ? nullptr : dlsym(library, name);
    if (found != nullptr) return found;
    throw RunError(
        {.cause = "reading a .keras file needs " FEDLING_HDF5_LIBRARY ", which could not be loaded",
         .fix = "install libhdf5-dev"});
}

/// One of the library's functions or variables, with the type that its header declares.
#define HDF5(name) (*reinterpret_cast<decltype(&(name))>(symbol(#name)))

/// Not every build of HDF5 is safe for threads.
std::recursive_mutex library_mutex;

/// Something that HDF5 has opened, or has failed to.
class Handle {
public:
    explicit Handle(hid_t id) : id_(id), release_(&HDF5(H5Idec_ref)) {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() {
        const std::scoped_lock lock(library_mutex);
        if (id_ >= 0) release_(id_);
    }

    operator hid_t() const noexcept { return id_; }

private:
    hid_t id_;
    decltype(&H5Idec_ref) release_;
};

/// Keeps HDF5 from printing its own account of a failure.
class Quiet {
public:
    Quiet() : lock_(library_mutex), set_(&HDF5(H5Eset_auto2)) {
        HDF5(H5Eget_auto2)(H5E_DEFAULT, &handler_, &context_);
        set_(H5E_DEFAULT, nullptr, nullptr);
    }
    Quiet(const Quiet&) = delete;
    Quiet& operator=(const Quiet&) = delete;
    ~Quiet() { set_(H5E_DEFAULT, handler_, context_); }

private:
    std::scoped_lock<std::recursive_mutex> lock_;
    decltype(&H5Eset_auto2) set_;
    H5E_auto2_t handler_ = nullptr;
    void* context_ = nullptr;
};

Sizes sizes_of(const Handle& array) {
    const Handle space(HDF5(H5Dget_space)(array));
    hsize_t sizes[H5S_MAX_RANK];
    const int rank = HDF5(H5Sget_simple_extent_dims)(space, sizes, nullptr);
    return {sizes, sizes + std::max(rank, 0)};
}

std::vector<float> read_array(const Handle& weights, const std::string& path, const Sizes& sizes,
                              const std::string& file) {
    const auto refuse = [&](const std::string& cause) {
        return InputError({file, "model.weights.h5, " + path, cause,
                           "build the model, and save it again with Keras 3's model.save"});
    };
    const Quiet quiet;
    const Handle access(HDF5(H5Pcreate)(HDF5(H5P_CLS_DATASET_ACCESS_ID_g)));
    const H5L_elink_traverse_t follow_no_link = [](auto...) -> herr_t { return -1; };
    if (HDF5(H5Pset_elink_cb)(access, follow_no_link, nullptr) < 0) throw std::bad_alloc();
    const Handle array(HDF5(H5Dopen2)(weights, path.c_str(), access));
    if (array < 0) throw refuse("is missing, or is a link to another file");

    // Other layouts can name other files, or plug-ins to load. Keras writes none of them.
    const Handle storage(HDF5(H5Dget_create_plist)(array));
    if (HDF5(H5Pget_layout)(storage) != H5D_CONTIGUOUS ||
        HDF5(H5Pget_external_count)(storage) != 0) {
        throw refuse("is compressed, or is kept in another file");
    }
    const Handle type(HDF5(H5Dget_type)(array));
    if (HDF5(H5Tequal)(type, HDF5(H5T_IEEE_F32LE_g)) <= 0) throw refuse("is not float32");
    if (const Sizes found = sizes_of(array); found != sizes) {
        throw refuse(fmt::format("has the shape {}, but its layer needs {}", describe(found),
                                 describe(sizes)));
    }
    if (HDF5(H5Dget_storage_size)(array) != count_of(sizes) * sizeof(float)) {
        throw refuse("has no values");
    }
    std::vector<float> values(count_of(sizes));
    if (HDF5(H5Dread)(array, HDF5(H5T_NATIVE_FLOAT_g), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                      values.data()) < 0) {
        throw refuse("is damaged");
    }
    return values;
}

}  // namespace

WeightSource open_hdf5(std::string bytes, const std::string& file) {
    const Quiet quiet;
    HDF5(H5open)();
    const Handle access(HDF5(H5Pcreate)(HDF5(H5P_CLS_FILE_ACCESS_ID_g)));
    // HDF5 wants a name for the image, and one that no file has.
    constexpr const char* no_file = "/dev/null/model.weights.h5";
    constexpr unsigned read_only = 0;  // Its macro for this calls into the library.
    const bool is_ready = HDF5(H5Pset_fapl_core)(access, 1, false) >= 0 &&
                          HDF5(H5Pset_file_image)(access, bytes.data(), bytes.size()) >= 0;
    const auto weights =
        std::make_shared<Handle>(is_ready ? HDF5(H5Fopen)(no_file, read_only, access) : -1);
    if (*weights < 0) {
        throw InputError({file, "model.weights.h5", "is damaged", "save the model again"});
    }
    return [weights, file](const std::string& path, const Sizes& sizes) {
        return read_array(*weights, path, sizes, file);
    };
}

}  // namespace fedling::exchange::keras
