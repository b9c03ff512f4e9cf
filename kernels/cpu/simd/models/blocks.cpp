#include "kernels/cpu/simd/models/blocks.hpp"

namespace kullback::cpu::KULLBACK_ISA {

const double* values_of(const axis_view& shared_axis, std::int64_t first, std::int64_t count,
                        block_values& storage) {
  constexpr int lanes = scores::lanes;
  const axis_view axis = shared_axis;  // A copy, which the stores below cannot alias.
  std::int64_t index = axis.index_of(first);
  if (axis.is_list() && axis.stride == 1 && count % lanes == 0 && index + count <= axis.size)
    return axis.table + index;

  const bool constant = axis.size == 1 || axis.stride > 1;
  std::int64_t left = axis.size == 1 ? count
                      : constant     ? axis.stride - first % axis.stride
                                     : axis.size - index;
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t run = std::min(left, count - done);
    double* out = storage.at + done;
    if (constant) {
      const scores value = axis[index];
      for (std::int64_t i = 0; i < run; i += lanes) value.store(out + i);
    } else if (axis.is_list()) {
      std::copy_n(axis.table + index, run, out);
    } else if (axis.table_size == 0) {
      scores indices = scores::iota() + index;
      for (std::int64_t i = 0; i < run; i += lanes, indices += lanes)
        axis.stepped(indices).store(out + i);
    } else {
      for (std::int64_t i = 0; i < run; ++i) out[i] = axis[index + i];
    }
    done += run;
    index = constant && index + 1 < axis.size ? index + 1 : 0;
    left = constant ? axis.stride : axis.size;
  }
  scores(storage.at[count - 1]).store(storage.at + count);
  return storage.at;
}

}  // namespace kullback::cpu::KULLBACK_ISA
