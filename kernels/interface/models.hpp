#pragma once

namespace kullback {

class model_kernels {
 public:
  virtual ~model_kernels() = default;
};

}  // namespace kullback
