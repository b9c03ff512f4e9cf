#include "kernels/cuda/device.hpp"

#include <string>

#include "kullback/error.hpp"

namespace kullback::cuda {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // Reading the error clears it, unless it is of the kind that ruins the process's CUDA context.
  (void)cudaGetLastError();
  const bool lasting = cudaPeekAtLastError() != cudaSuccess;
  throw device_error(std::string("CUDA failed while ") + action + ": " +
                     cudaGetErrorString(status) +
                     (lasting ? "; this process cannot use the GPU again" : ""));
}

device_scope::device_scope(int ordinal) {
  check(cudaGetDevice(&previous_), "reading the current device");
  check(cudaSetDevice(ordinal), "choosing a device");
}

// A destructor has nobody to tell of a failure, and a lasting one shows in the next call.
device_scope::~device_scope() { (void)cudaSetDevice(previous_); }

device::device(int ordinal, const context_options& options) : ordinal_(ordinal), options_(options) {
  const device_scope scope(ordinal);
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, ordinal),
        "counting multiprocessors");
  // A blocking stream, so that work follows what the caller put on the default stream.
  check(cudaStreamCreate(&stream_), "creating a stream");
}

device::~device() { (void)cudaStreamDestroy(stream_); }

buffer::~buffer() {
  if (data_ != nullptr) (void)cudaFree(data_);
}

void* buffer::reserve_bytes(std::size_t bytes) {
  if (bytes > bytes_) {
    void* old = data_;
    data_ = nullptr;
    bytes_ = 0;
    check(cudaFree(old), "freeing memory");
    void* fresh = nullptr;
    check(cudaMalloc(&fresh, bytes), ("allocating " + std::to_string(bytes) + " bytes").c_str());
    data_ = fresh;
    bytes_ = bytes;
  }
  return data_;
}

}  // namespace kullback::cuda
