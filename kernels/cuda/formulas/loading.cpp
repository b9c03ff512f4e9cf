#include "kernels/cuda/formulas/loading.hpp"

#include <cuda.h>
#include <dlfcn.h>

namespace kullback::cuda {

#if CUDART_VERSION >= 12080

#define KULLBACK_LIBRARY_CALL(name, ...) cudaLibrary##name(__VA_ARGS__)

cudaError_t launch_kernel(void* kernel, unsigned blocks, unsigned threads, void** arguments,
                          cudaStream_t stream) {
  return cudaLaunchKernel(kernel, blocks, threads, arguments, 0, stream);
}

#else

// An older runtime lacks these calls. The driver that it has loaded has them, with the same
// handles and numbers for errors.
#define KULLBACK_LIBRARY_CALL(name, ...) \
  call_driver<decltype(cuLibrary##name)>("cuLibrary" #name, __VA_ARGS__)

template <class Function, class... Arguments>
static cudaError_t call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  auto* const function = reinterpret_cast<Function*>(dlsym(driver, name));
  return function == nullptr ? cudaErrorInsufficientDriver
                             : static_cast<cudaError_t>(function(arguments...));
}

cudaError_t launch_kernel(void* kernel, unsigned blocks, unsigned threads, void** arguments,
                          cudaStream_t stream) {
  return call_driver<decltype(cuLaunchKernel)>("cuLaunchKernel", static_cast<CUfunction>(kernel),
                                               blocks, 1, 1, threads, 1, 1, 0, stream, arguments,
                                               nullptr);
}

#endif

cudaError_t load_library(void** library, const void* code) {
  CUlibrary loaded = nullptr;
  const cudaError_t status =
      KULLBACK_LIBRARY_CALL(LoadData, &loaded, code, nullptr, nullptr, 0, nullptr, nullptr, 0);
  *library = loaded;
  return status;
}

cudaError_t unload_library(void* library) {
  return KULLBACK_LIBRARY_CALL(Unload, static_cast<CUlibrary>(library));
}

cudaError_t find_kernel(void** kernel, void* library, const char* name) {
  CUkernel found = nullptr;
  const cudaError_t status =
      KULLBACK_LIBRARY_CALL(GetKernel, &found, static_cast<CUlibrary>(library), name);
  *kernel = found;
  return status;
}

}  // namespace kullback::cuda
