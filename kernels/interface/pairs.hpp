#pragma once

namespace kullback {

class pair_kernels {
 public:
  virtual ~pair_kernels() = default;
};

}  // namespace kullback
