#include "kernels/cuda/formulas/compiler.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <vector>

#include "kullback/error.hpp"

namespace kullback::cuda {
namespace {

/// NVRTC's functions each return 0 for success. Its header is in a package that a build may lack.
class nvrtc {
 public:
  static const nvrtc& get() {
    static const nvrtc loaded;
    return loaded;
  }

  template <class... Arguments>
  int operator()(const std::string& name, Arguments... arguments) const {
    void* function = dlsym(library_, ("nvrtc" + name).c_str());
    if (function == nullptr) throw device_unavailable("this NVRTC has no nvrtc" + name);
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  /// Of the program's "CUBIN", "PTX" or "ProgramLog".
  std::string bytes(const std::string& what, void* program) const {
    std::size_t size = 0;
    (*this)("Get" + what + "Size", program, &size);
    std::string found(size, 0);
    (*this)("Get" + what, program, found.data());
    return found;
  }

 private:
  nvrtc() {
    // This library's own search path has NVIDIA's wheels and then the toolkit.
    const std::string name = "libnvrtc.so." + std::to_string(CUDART_VERSION / 1000);
    library_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) {
      throw device_unavailable(
          "a formula needs NVRTC to run on a GPU: install the CUDA toolkit or "
          "NVIDIA's nvidia-cuda-nvrtc wheel, or use the CPU (" +
          std::string(dlerror()) + ")");
    }
    int major = 0, minor = 0;
    (*this)("Version", &major, &minor);
    // 12.0 has no bit_cast, and overflows its stack on our headers.
    if (major == 12 && minor < 4) {
      throw device_unavailable("a formula needs NVRTC 12.4 or later to run on a GPU, not 12." +
                               std::to_string(minor) +
                               ": install a newer nvidia-cuda-nvrtc-cu12 wheel, or use the CPU");
    }
    // NVRTC does not always look for its other half beside itself.
    Dl_info self{};
    dladdr(dlsym(library_, "nvrtcVersion"), &self);
    const std::string other =
        "libnvrtc-builtins.so." + std::to_string(major) + "." + std::to_string(minor);
    dlopen(std::filesystem::path(self.dli_fname).replace_filename(other).c_str(),
           RTLD_NOW | RTLD_LOCAL);
  }

  void* library_;
};

/// The newest that is no newer than the card.
int nearest_known(const nvrtc& call, int architecture) {
  int count = 0;
  call("GetNumSupportedArchs", &count);
  std::vector<int> known(count);
  call("GetSupportedArchs", known.data());
  std::erase_if(known, [=](int each) { return each > architecture; });
  if (known.empty()) throw device_unavailable("this NVRTC is too new for the GPU");
  return std::ranges::max(known);
}

}  // namespace

std::string compile(const std::string& source, int architecture) {
  const nvrtc& call = nvrtc::get();
  std::vector<const char*> names{"array",  "bit",     "cmath",       "concepts",   "cstdint",
                                 "limits", "numbers", "string_view", "type_traits"};
  std::vector<const char*> texts(names.size(),
                                 "#include \"kernels/cuda/formulas/standard_library.cuh\"\n");
  for (const embedded_header& header : embedded_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  void* program = nullptr;
  if (call("CreateProgram", &program, source.c_str(), "formula.cu", static_cast<int>(names.size()),
           texts.data(), names.data()) != 0)
    throw device_error("NVRTC could not start on a formula");
  const auto destroy = [&](void** owned) { call("DestroyProgram", owned); };
  const std::unique_ptr<void*, decltype(destroy)> owner(&program, destroy);

  const int target = nearest_known(call, architecture);
  const std::string card =
      (target == architecture ? "-arch=sm_" : "-arch=compute_") + std::to_string(target);
  const char* options[] = {card.c_str(), "-std=c++20", "-default-device", "-fmad=false",
                           "-lineinfo"};
  if (call("CompileProgram", program, static_cast<int>(std::size(options)), options) != 0)
    throw device_error("NVRTC could not compile a formula: " + call.bytes("ProgramLog", program));
  return call.bytes(target == architecture ? "CUBIN" : "PTX", program);
}

}  // namespace kullback::cuda
