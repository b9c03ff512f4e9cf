#include "host/engine/cuda_loader.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "kullback/error.hpp"

namespace kullback {
namespace {

const cuda_module* open_library() {
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(&open_library), &self);
  const auto path = std::filesystem::path(self.dli_fname).replace_filename("libkullback_cuda.so");
  if (!std::filesystem::exists(path)) {
    throw device_unavailable("no CUDA device: kullback was built without the CUDA toolkit");
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = library != nullptr ? dlsym(library, "kullback_cuda_module") : nullptr;
  if (symbol == nullptr) throw device_unavailable(std::string("no CUDA device: ") + dlerror());
  return static_cast<const cuda_module*>(symbol);
}

}  // namespace

const cuda_module& load_cuda() {
  static const cuda_module* const loaded = open_library();
  return *loaded;
}

}  // namespace kullback
