#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/pairs/prepared.hpp"
#include "kernels/pairs/mirror.hpp"

namespace kullback::cuda {
namespace pairs {
namespace {

/// All that the host needs to know before the matrix is computed, so that it waits once.
struct call_findings {
  row_findings p, q;
  unsigned doubted;
};

/// Cuts the matrix into blocks, which bound the scratch memory and travel to the host in turn.
template <class T>
class pairwise_call {
 public:
  pairwise_call(workspace& kept, const pairwise_job<T>& job)
      : kept_(kept),
        gpu_(*kept.gpu),
        facts_(measure_facts::of(job.measure)),
        layout_(operand_layout::exact(sizeof(T), facts_.centred_features * job.p.columns)),
        out_(job.out),
        finish_(measure::finisher::of(job)),
        upper_only_(facts_.symmetric && job.has_one_input()) {
    const bool same = job.has_one_input();
    auto* findings = kept.findings.reserve<call_findings>(1);
    const unchecked_rows<T> p(kept, kept.p, "p", job.p, job, &findings->p);
    const auto q = same ? p : unchecked_rows<T>(kept, kept.q, "q", job.q, job, &findings->q);
    all_ = {job.measure, facts_.logs, p.rows(), q.rows(), {0, job.p.rows}, {0, job.q.rows}};
    std::int64_t samples = 0;
    if (facts_.centred_exactly && !suits_single_pairs()) {
      groups_.emplace(gpu_, kept.p, all_.p, false);
      centre(0);
      samples = sample_size();
      if (samples > 0) products_of(all_, 0).count_doubted(gpu_, samples, &findings->doubted);
    }
    const call_findings found = gpu_.fetch(findings);
    all_.p = p.checked(found.p);
    all_.q = q.checked(same ? found.p : found.q);
    seeks_clusters_ = samples > 0 && terms() * found.doubted / static_cast<double>(samples) >=
                                         static_cast<double>(gpu_.tuned().pairwise_doubted_terms);
  }

  void run() {
    if (all_.p.rows == 0 || all_.q.rows == 0) return;
    check_location("out", out_.data, out_.device);
    cut_into_blocks_of(block_entries(false));
    if (suits_single_pairs()) {
      // With very long rows, even the least block of tiles takes too long.
      width_ = std::min(width_, block_entries(false));
      height_ = std::min(height_, block_entries(false) / width_);
      for_each_block(all_.rows, all_.rows, [&](const pair_block<T>& block, block_output<T> out) {
        matrix_launch<T>::pair_by_pair(gpu_, kept_.shares, block, width_, out);
      });
    } else if (facts_.centred_exactly) {
      multiply();
    } else {
      for_each_block(all_.rows, all_.rows, [&](const pair_block<T>& block, block_output<T> out) {
        matrix_launch<T>::direct_tiles(gpu_, block, out);
      });
    }
    kept_.outputs.deliver_all();
    if (upper_only_ && out_.device == host_memory) {
      for (std::int64_t band = 0; band < ceil_div(out_.rows, mirror_band_rows); ++band)
        mirror_band(out_, band);
    } else if (upper_only_) {
      matrix_launch<T>::mirror(gpu_, out_);
    }
  }

 private:
  std::int64_t block_entries(bool by_product) const {
    const tuning& tuned = gpu_.tuned();
    // All that a float32 product leaves in scratch memory is a bit for each entry.
    const std::int64_t on_device =
        tuned.pairwise_device_entries * (by_product && math::is_single<T> ? band_rows : 1);
    return std::min(
        out_.device == host_memory ? std::min(tuned.pairwise_host_entries, on_device) : on_device,
        pairs_per_report<T>(gpu_, all_.p.bins, by_product));
  }

  /// Blocks stay low enough for the 65,535 blocks along a grid's y.
  void cut_into_blocks_of(std::int64_t entries, std::int64_t least_height = 256) {
    width_ = std::min(all_.q.rows, std::max<std::int64_t>(64, entries / least_height / 64 * 64));
    height_ = std::clamp<std::int64_t>(entries / width_ / 64 * 64, 64, 1 << 19);
  }

  /// Tiles would be mostly padding, or too few for the device while their rows are long.
  bool suits_single_pairs() const {
    const std::int64_t bins = all_.p.bins, pairs = all_.p.rows * all_.q.rows;
    const std::int64_t at_once =
        facts_.centred_exactly ? pairs : std::min(pairs, pairs_per_report<T>(gpu_, bins, false));
    return std::min(all_.p.rows, all_.q.rows) < 8 || !all_.p.can_be_centred() ||
           !all_.q.can_be_centred() || few_long_pairs(gpu_, at_once, bins);
  }

  double terms() const { return static_cast<double>(all_.p.rows) * all_.q.rows * all_.p.bins; }

  /// How many pairs tell whether clusters are worth seeking: none if they could not be.
  std::int64_t sample_size() const {
    if (terms() < static_cast<double>(gpu_.tuned().pairwise_doubted_terms) ||
        all_.q.rows < least_columns_for_clusters || cluster_sample_size(all_.p.rows) == 0)
      return 0;
    return std::clamp<std::int64_t>(all_.p.rows * all_.q.rows / 1024, 32, 4096);
  }

  /// Makes the features of a group's rows, and of every column, about its centre.
  void centre(std::int64_t group) {
    p_features_ = kept_.p.features.reserve<std::byte>(all_.p.rows * layout_.row_bytes());
    q_features_ = kept_.q.features.reserve<std::byte>(all_.q.rows * layout_.row_bytes());
    p_rows_ = planar<exact_row<T>>::in(kept_.p.sizes, all_.p.rows);
    q_rows_ = planar<exact_row<T>>::in(kept_.q.sizes, all_.q.rows);
    const row_range members = groups_->members(group);
    const auto on = groups_->centre(group);
    centring<T>{all_.measure, side::p, all_.p, members, on, layout_, p_features_, p_rows_}.launch(
        gpu_);
    centring<T>{all_.measure, side::q, all_.q, all_.columns, on, layout_, q_features_, q_rows_}
        .launch(gpu_);
  }

  /// For a block whose first row is the `top`th of its group.
  product_block<T> products_of(const pair_block<T>& block, std::int64_t top) const {
    return {block, p_rows_ + top, q_rows_ + block.columns.first,
            trust_rule<T>::after_roundings(layout_.roundings(), facts_.finish_gain)};
  }

  void multiply() {
    // A product reads least for its size when it is about square.
    const auto edge = static_cast<std::int64_t>(std::sqrt(block_entries(true)));
    cut_into_blocks_of(block_entries(true),
                       std::min(round_up(all_.p.rows, 64), round_up(edge, 64)));
    const std::int64_t pitch = round_up(width_, 8), height = std::min(height_, all_.p.rows);
    auto* doubts = kept_.doubts.reserve<std::uint32_t>(ceil_div(height, band_rows) * pitch);
    if (seeks_clusters_) groups_.emplace(gpu_, kept_.p, all_.p, true);
    for (std::int64_t group = 0; group < groups_->size(); ++group) {
      if (groups_->size() > 1) centre(group);
      const row_range members = groups_->members(group);
      for_each_block(
          members, groups_->on_host(members), [&](const pair_block<T>& block, block_output<T> out) {
            const std::int64_t top = block.rows.first - members.first, bytes = layout_.row_bytes();
            const operands factors{layout_, p_features_ + top * bytes, block.rows.count,
                                   q_features_ + block.columns.first * bytes, block.columns.count};
            product_block<T> job = products_of(block, top);
            job.out = out, job.doubts = doubts;
            if constexpr (math::is_single<T>) {
              multiply_and_finish(gpu_, job, factors);
            } else {
              T* products = kept_.block.reserve<T>(height * pitch);
              kept_.products.multiply(gpu_, factors, products, job.pitch());
              finish_products(gpu_, job, products);
            }
            job.sum_doubted(gpu_);
          });
    }
  }

  template <class Launch>
  void for_each_block(row_range rows, row_range on_host, const Launch& launch) {
    const row_range columns = all_.columns;
    for (std::int64_t top = 0; top < rows.count; top += height_) {
      pair_block<T> block = all_;
      block.rows = rows.part(top, height_);
      // Rows rise within a group. Whole sectors of the output stay together.
      const std::int64_t first_column = upper_only_ ? on_host[top] / 64 * 64 : 0;
      for (std::int64_t left = first_column; left < columns.count; left += width_) {
        block.columns = columns.part(left, width_);
        const block_output<T> out = output_for(on_host.part(top, height_), block.columns);
        launch(block, out);
        if (facts_.defers) matrix_launch<T>::fill_deferred(gpu_, block, out);
        kept_.outputs.send(gpu_);
        gpu_.report_progress(
            rows_done_ * columns.count + block.rows.count * (left + block.columns.count),
            all_.p.rows * columns.count);
      }
      rows_done_ += block.rows.count;
    }
  }

  block_output<T> output_for(row_range rows, row_range columns) {
    if (out_.device != host_memory) return {out_, true, finish_, upper_only_};
    const bool adjacent = rows.row_in_slot == nullptr;
    const matrix_view<T> target{&out_(adjacent ? rows.first : 0, columns.first), out_.rows,
                                columns.count, out_.row_stride, out_.column_stride};
    return {
        kept_.outputs.stage(target, rows.count, adjacent ? nullptr : rows.row_in_slot + rows.first),
        false, finish_, upper_only_};
  }

  workspace& kept_;
  const device& gpu_;
  measure_facts facts_;
  operand_layout layout_;
  matrix_view<T> out_;
  measure::finisher finish_;
  bool upper_only_;
  pair_block<T> all_{};
  bool seeks_clusters_ = false;
  std::optional<centred_groups<T>> groups_;
  std::byte *p_features_ = nullptr, *q_features_ = nullptr;
  planar<exact_row<T>> p_rows_{}, q_rows_{};
  std::int64_t width_ = 0;
  std::int64_t height_ = 0;
  std::int64_t rows_done_ = 0;
};

}  // namespace
}  // namespace pairs

template <class T>
void cuda_histograms<T>::pairwise(const pairwise_job<T>& job) {
  call_scope call(*kept_);
  pairs::pairwise_call<T> matrix(*kept_, job);
  matrix.run();
  call.finish();
}

template void cuda_histograms<float>::pairwise(const pairwise_job<float>&);
template void cuda_histograms<double>::pairwise(const pairwise_job<double>&);

}  // namespace kullback::cuda
