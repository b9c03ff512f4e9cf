#include <cmath>

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/pairs/launch.hpp"

namespace kullback::cuda {
namespace {

using namespace pairs;

class cuda_planner final : public memory_planner {
 public:
  explicit cuda_planner(std::shared_ptr<device> gpu) : gpu_(std::move(gpu)) {}

  double needed(const pair_shape& shape) const override {
    constexpr double beside_a_row = 96, sketch_bytes = (sketch_size + 2) * sizeof(double);
    const tuning& tuned = gpu_->tuned();
    const measure_facts facts = measure_facts::of(shape.measure);
    const double p = shape.p_rows, q = shape.q_rows, fresh_q = shape.q_is_prepared ? 0 : q;
    const double value = shape.value_bytes, row = value * shape.bins;
    const double longer = std::max(p, fresh_q), grouped = shape.k == 0 ? p : fresh_q;
    // Normalised rows with their marks of empty bins, two slabs of uploads, and shares of sums.
    double bytes = (p + fresh_q) * (1.125 * row + beside_a_row) +
                   2 * std::min(longer * row, tuned.slab_bytes + row) +
                   std::min(16.0 * gpu_->multiprocessors() * value, p * q * row / 64);

    const std::int64_t features = facts.centred_features * shape.bins;
    const bool centres = shape.bins <= most_centred_bins && features > 0 &&
                         (shape.k > 0 || (facts.centred_exactly && std::min(p, q) >= 8));
    if (centres) {
      const double centre = shape.bins * sizeof(centre_bin<float>) * value / sizeof(float);
      const auto layout = shape.k > 0 ? operand_layout(operand_layout::rough_halves, features)
                                      : operand_layout::exact(shape.value_bytes, features);
      bytes += (p + fresh_q) * layout.row_bytes() + (1 + std::sqrt(2 * grouped)) * centre +
               std::min(grouped, 512.0) * sketch_bytes;
      // A bit of doubt for each entry of a block, and in float64 its product.
      const bool single = value == sizeof(float);
      const double entries = tuned.pairwise_device_entries * (single ? band_rows : 1.0);
      if (shape.k == 0)
        bytes +=
            std::min((p + band_rows) * (q + 8), entries + 8 * p) * ((single ? 0 : value) + 0.125);
    }
    if (shape.k == 0)
      return bytes + 2 * value * std::min<double>(p * q, tuned.pairwise_host_entries);

    const double k = shape.k, height = std::min<double>(p, tuned.nearest_queries_at_once);
    const double results = std::min(height * k, std::max<double>(k, most_list_entries));
    const double spread_lists =
        std::min<double>({1.0 * most_list_entries,
                          k * tuned.nearest_lists_per_multiprocessor * gpu_->multiprocessors(),
                          k * height * (q / sifted_at_once + 1)});
    const double block =
        std::max<double>(tuned.nearest_block_bytes, height * sifted_at_once * value);
    return bytes + std::min(height * (q + 8) * value, block) +
           std::max(results, spread_lists) * sizeof(ranked_row<double>) +
           results * (value + sizeof(std::int64_t));
  }

  double claim(double bytes) override { return gpu_->claim(bytes); }
  void end_call() noexcept override { gpu_->trim(); }

  void write(void* target, const void* source, std::int64_t bytes) override {
    const device_scope scope(*gpu_);
    check_location("a result", static_cast<char*>(target), gpu_->ordinal());
    gpu_->copy(static_cast<char*>(target), static_cast<const char*>(source), bytes);
    gpu_->synchronize();
  }

 private:
  std::shared_ptr<device> gpu_;
};

}  // namespace

std::unique_ptr<memory_planner> make_memory_planner(std::shared_ptr<device> gpu) {
  return std::make_unique<cuda_planner>(std::move(gpu));
}

}  // namespace kullback::cuda
