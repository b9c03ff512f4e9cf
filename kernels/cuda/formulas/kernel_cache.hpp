#pragma once

#include <map>
#include <string>

#include "kernels/cuda/device.hpp"

namespace kullback::cuda {

/// The kernels of formulas on one card: loaded already, or on disk, or else compiled and put there.
class kernel_cache {
 public:
  struct kernels {
    void *library, *score, *join;
  };

  explicit kernel_cache(const device& gpu) : gpu_(gpu) {}
  kernel_cache(const kernel_cache&) = delete;
  kernel_cache& operator=(const kernel_cache&) = delete;
  ~kernel_cache();

  const kernels& of(const std::string& source);

 private:
  const device& gpu_;
  std::map<std::string, kernels> loaded_;
};

}  // namespace kullback::cuda
