#pragma once

#include <cuda_runtime_api.h>

// Loading and launching code that was compiled at run time. The handles are CUDA's.

namespace kullback::cuda {

cudaError_t load_library(void** library, const void* code);
cudaError_t unload_library(void* library);
cudaError_t find_kernel(void** kernel, void* library, const char* name);
cudaError_t launch_kernel(void* kernel, unsigned blocks, unsigned threads, void** arguments,
                          cudaStream_t stream);

}  // namespace kullback::cuda
