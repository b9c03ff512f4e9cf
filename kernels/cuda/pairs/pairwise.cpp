#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/pairs/prepared.hpp"
#include "kernels/pairs/mirror.hpp"

namespace kullback::cuda {
namespace pairs {
namespace {

/// Cuts the matrix into blocks, which bound the scratch memory and travel to the host in turn.
template <class T>
class pairwise_call {
 public:
  pairwise_call(workspace& kept, const pair_block<T>& all, matrix_view<T> out,
                measure::finisher finish, bool upper_only)
      : kept_(kept),
        gpu_(*kept.gpu),
        all_(all),
        out_(out),
        finish_(finish),
        upper_only_(upper_only) {}

  void run() {
    const row_range rows{0, all_.p.rows};
    cut_into_blocks_of(block_entries(false));
    if (suits_single_pairs(facts_.centred_exactly)) {
      // With very long rows, even the least block of tiles takes too long.
      width_ = std::min(width_, block_entries(false));
      height_ = std::min(height_, block_entries(false) / width_);
      for_each_block(rows, rows, [&](const pair_block<T>& block, block_output<T> out) {
        matrix_launch<T>::pair_by_pair(gpu_, kept_.shares, block, width_, out);
      });
    } else if (facts_.centred_exactly) {
      multiply();
    } else {
      for_each_block(rows, rows, [&](const pair_block<T>& block, block_output<T> out) {
        matrix_launch<T>::direct_tiles(gpu_, block, out);
      });
    }
    kept_.outputs.deliver_all();
  }

 private:
  std::int64_t block_entries(bool by_product) const {
    const tuning& tuned = gpu_.tuned();
    return std::min(
        out_.device == host_memory ? tuned.pairwise_host_entries : tuned.pairwise_device_entries,
        pairs_per_report<T>(gpu_, all_.p.bins, by_product));
  }

  /// Blocks stay low enough for the 65,535 blocks along a grid's y.
  void cut_into_blocks_of(std::int64_t entries, std::int64_t least_height = 256) {
    width_ = std::min(all_.q.rows, std::max<std::int64_t>(64, entries / least_height / 64 * 64));
    height_ = std::clamp<std::int64_t>(entries / width_ / 64 * 64, 64, 1 << 19);
  }

  /// Tiles would be mostly padding, or too few for the device while their rows are long.
  bool suits_single_pairs(bool by_product) const {
    const std::int64_t bins = all_.p.bins, pairs = all_.p.rows * all_.q.rows;
    const std::int64_t at_once =
        by_product ? pairs : std::min(pairs, pairs_per_report<T>(gpu_, bins, false));
    return std::min(all_.p.rows, all_.q.rows) < 8 || !all_.p.can_be_centred() ||
           !all_.q.can_be_centred() || few_long_pairs(gpu_, at_once, bins);
  }

  void multiply() {
    const auto layout = operand_layout::exact<T>(facts_.centred_features * all_.p.bins);
    const auto trust = trust_rule<T>::after_roundings(blas::roundings(layout), facts_.finish_gain);
    // A product reads least for its size when it is about square.
    const std::int64_t entries =
        std::min(block_entries(true), gpu_.tuned().pairwise_device_entries / layout.planes());
    const auto edge = static_cast<std::int64_t>(std::sqrt(entries));
    cut_into_blocks_of(entries, std::min(round_up(all_.p.rows, 64), round_up(edge, 64)));
    const std::int64_t pitch = round_up(width_, 8), plane = std::min(height_, all_.p.rows) * pitch;
    product_block<T> products{
        kept_.block.reserve<T>(layout.planes() * plane),
        kept_.corrections.reserve<std::uint16_t>(math::is_single<T> ? plane : 0), pitch};
    auto* p_features = kept_.p.features.reserve<std::byte>(all_.p.rows * layout.row_bytes());
    auto* q_features = kept_.q.features.reserve<std::byte>(all_.q.rows * layout.row_bytes());
    const auto p_sizes = planar<exact_row<T>>::in(kept_.p.sizes, all_.p.rows);
    const auto q_sizes = planar<exact_row<T>>::in(kept_.q.sizes, all_.q.rows);

    const centred_groups<T> groups(gpu_, kept_.p, all_.p,
                                   all_.q.rows >= least_columns_for_clusters);
    for (std::int64_t group = 0; group < groups.size(); ++group) {
      const row_range members = groups.members(group), columns{0, all_.q.rows};
      const auto centre = groups.centre(group);
      centring<T>{all_.measure, side::p, all_.p, members, centre, layout, p_features, p_sizes}
          .launch(gpu_);
      centring<T>{all_.measure, side::q, all_.q, columns, centre, layout, q_features, q_sizes}
          .launch(gpu_);
      for_each_block(
          members, groups.on_host(members), [&](const pair_block<T>& block, block_output<T> out) {
            const std::int64_t top = block.rows.first - members.first, left = block.columns.first;
            kept_.products.multiply(
                gpu_,
                {layout, p_features + top * layout.row_bytes(), block.rows.count,
                 q_features + left * layout.row_bytes(), block.columns.count},
                products);
            matrix_launch<T>::finish_products(gpu_, block, products, p_sizes + top, q_sizes + left,
                                              trust, out);
          });
    }
    // Deliveries and uploads read the grouping.
    kept_.outputs.deliver_all();
    gpu_.synchronize();
  }

  template <class Launch>
  void for_each_block(row_range rows, row_range on_host, const Launch& launch) {
    const row_range columns{0, all_.q.rows};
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
  pair_block<T> all_;
  measure_facts facts_ = measure_facts::of(all_.measure);
  matrix_view<T> out_;
  measure::finisher finish_;
  bool upper_only_;
  std::int64_t width_ = 0;
  std::int64_t height_ = 0;
  std::int64_t rows_done_ = 0;
};

}  // namespace
}  // namespace pairs

template <class T>
void cuda_histograms<T>::pairwise(const pairwise_job<T>& job) {
  using namespace pairs;
  call_scope call(*kept_);
  const auto facts = measure_facts::of(job.measure);
  const bool same = same_rows(job.p, job.q), upper_only = facts.symmetric && same;
  const stored_rows<T> p = normalise(*kept_, kept_->p, "p", job.p, job);
  const stored_rows<T> q = same ? p : normalise(*kept_, kept_->q, "q", job.q, job);
  if (p.rows == 0 || q.rows == 0) return;
  check_location("out", job.out.data, job.out.device);

  pairwise_call<T>(*kept_, {job.measure, facts.logs, p, q}, job.out, measure::finisher::of(job),
                   upper_only)
      .run();
  if (upper_only && job.out.device == host_memory) {
    for (std::int64_t band = 0; band < ceil_div(p.rows, mirror_band_rows); ++band)
      mirror_band(job.out, band);
  } else if (upper_only) {
    matrix_launch<T>::mirror(*kept_->gpu, job.out);
  }
  call.finish();
}

template void cuda_histograms<float>::pairwise(const pairwise_job<float>&);
template void cuda_histograms<double>::pairwise(const pairwise_job<double>&);

}  // namespace kullback::cuda
