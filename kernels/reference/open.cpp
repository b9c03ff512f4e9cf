#include "kernels/reference/kernels.hpp"

namespace kullback::reference {

backend open(const context_options& options) {
  return {"reference", make_rowwise_kernels(options), make_pair_kernels(options),
          make_model_kernels(options)};
}

}  // namespace kullback::reference
