#pragma once

namespace kullback {

class rowwise_kernels {
 public:
  virtual ~rowwise_kernels() = default;
};

}  // namespace kullback
