#include "kernels/cpu/memory.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/tuning.hpp"
#include "support/large_array.hpp"

namespace kullback::cpu {
namespace {

class cpu_planner final : public memory_planner {
 public:
  explicit cpu_planner(const context_options& options) : options_(options) {}

  /// The copies are those of the measure that needs most. Each thread's few megabytes are left out.
  double needed(const pair_shape& shape) const override {
    constexpr double beside_a_row = 80, padding_bins = 16, entry_bytes = 36;
    const double p = shape.p_rows, q = shape.q_is_prepared ? 0 : shape.q_rows;
    const bool in_panels = shape.q_rows >= tuning::least_tiled_rows &&
                           (shape.k > 0 || shape.p_rows >= tuning::least_tiled_rows);
    const double copies = !in_panels ? 1.125 : shape.k > 0 ? 3.25 : 4.25;
    const double bytes =
        (p + q) * (copies * (shape.bins + padding_bins) * shape.value_bytes + beside_a_row) +
        p * shape.k * entry_bytes;
    // Each of up to four large arrays is aligned to a huge page, and rounded up to one.
    constexpr double spare = 2 * page_plan::huge_page;
    return bytes < spare ? bytes : bytes + std::min(bytes, 4 * spare);
  }

  double claim(double bytes) override {
    // Reading the system's files would take as long as a small call.
    constexpr double small_call_bytes = 8 << 20, share_of_free_memory = 0.6;
    if (options_.memory_limit > 0) bytes = std::min<double>(bytes, options_.memory_limit);
    if (bytes <= small_call_bytes) return bytes;
    return std::min(bytes, share_of_free_memory * free_memory());
  }

  void write(void* target, const void* source, std::int64_t bytes) override {
    std::memcpy(target, source, bytes);
  }

 private:
  const context_options& options_;
};

}  // namespace

std::unique_ptr<memory_planner> make_memory_planner(const context_options& options) {
  return std::make_unique<cpu_planner>(options);
}

}  // namespace kullback::cpu
