#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/pairs/prepared.hpp"

namespace kullback::cuda {
namespace pairs {
namespace {

/// Blocks of queries meet blocks of the database. Each block's lower bounds are made, by a product
/// in half precision or by the tiled kernel, and then sifted into the queries' lists.
template <class T>
class resident_database final : public prepared_database<T> {
 public:
  resident_database(std::shared_ptr<workspace> kept, const database_job<T>& job)
      : kept_(std::move(kept)),
        gpu_(*kept_->gpu),
        rules_(job),
        facts_(measure_facts::of(job.measure)),
        layout_(operand_layout::rough_halves, facts_.centred_features * job.rows.columns) {
    call_scope call(*kept_);
    // A single search borrows the context's memory; an index has its own.
    row_memory& memory = job.expected_queries ? kept_->q : own_memory_;
    rows_ = normalise(*kept_, memory, job.argument, job.rows, job);
    // Ruling rows out by lower bounds must save more time than preparing the bounds takes.
    filters_ =
        job.expected_queries.value_or(INT64_MAX) >= 4 && rows_.rows >= 64 && rows_.can_be_centred();
    if (filters_ && facts_.centred_features > 0) {
      const centred_groups<T>& groups = groups_.emplace(gpu_, memory, rows_, true);
      features_ = memory.features.reserve<std::byte>(groups.slots() * layout_.row_bytes());
      sizes_ = memory.sizes.reserve<rough_row>(groups.slots() + 1);
      for (std::int64_t group = 0; group < groups.size(); ++group) {
        const row_range members = groups.members(group);
        centre(side::q, rows_, members, groups.centre(group),
               features_ + members.first * layout_.row_bytes(), sizes_ + members.first);
      }
    }
    call.finish();
  }

  void search(std::optional<matrix_view<const T>> given, neighbours<T> out) override {
    call_scope call(*kept_);
    const stored_rows<T> queries =
        given ? normalise(*kept_, kept_->p, "queries", *given, rules_) : rows_;
    if (queries.rows == 0) return;
    check_location("values", out.values.data, out.values.device);
    check_location("indices", out.indices.data, out.indices.device);

    const std::int64_t k = out.values.columns;
    const std::int64_t pairs = queries.rows * rows_.rows;
    const std::int64_t at_once = groups_ ? pairs : std::min(pairs, block_pairs(false));
    const bool filters =
        filters_ && queries.can_be_centred() && !few_long_pairs(gpu_, at_once, rows_.bins);
    const centred_groups<T>* groups = filters && groups_ ? &*groups_ : nullptr;
    const std::int64_t most = std::clamp<std::int64_t>(
        std::min(most_list_entries / k,
                 block_pairs(groups != nullptr) / std::max<std::int64_t>(k, sifted_at_once)),
        1, gpu_.tuned().nearest_queries_at_once);
    const std::int64_t height = ceil_div(queries.rows, ceil_div(queries.rows, most));
    const std::int64_t parts = parts_for(height, k);
    const search_state<T> state{kept_->lists.reserve<ranked_row<T>>(height * parts * k),
                                kept_->first_limits.reserve<float>(height),
                                k,
                                parts,
                                !given,
                                measure::finisher::of(rules_)};
    const int* labels = groups ? groups->labels_of(gpu_, queries, kept_->p.labels) : nullptr;

    for (std::int64_t top = 0; top < queries.rows; top += height) {
      const pair_block<T> block{rules_.measure,
                                facts_.logs,
                                queries,
                                rows_,
                                row_range{0, queries.rows}.part(top, height),
                                groups ? groups->all() : row_range{0, rows_.rows}};
      search_launch<T>::begin(gpu_, block, state, labels,
                              groups ? groups->group_of_label() : nullptr);
      if (groups) {
        sift_products(block, state, *groups);
      } else {
        sift_sums(block, state, filters);
      }
      const neighbours<T> target{output_for(out.values, block.rows),
                                 output_for(out.indices, block.rows)};
      for (std::int64_t unsorted = k; unsorted > 0; unsorted -= entries_per_step) {
        search_launch<T>::finish(gpu_, block.rows, state, unsorted, target);
        if (k > entries_per_step) gpu_.report_progress(top + block.rows.count, queries.rows);
      }
      kept_->outputs.send(gpu_);
    }
    call.finish();
  }

 private:
  void centre(side which, stored_rows<T> all, row_range rows, planar<centre_bin<T>> on,
              std::byte* features, rough_row* sizes) const {
    centring<T>{rules_.measure, which, all, rows, on, layout_, features, {}, sizes}.launch(gpu_);
  }

  std::int64_t block_pairs(bool by_product) const {
    return pairs_per_report<T>(gpu_, rows_.bins, by_product);
  }

  std::int64_t parts_for(std::int64_t queries, std::int64_t k) const {
    if (k > entries_per_step) return 1;
    const std::int64_t wanted =
        gpu_.tuned().nearest_lists_per_multiprocessor * gpu_.multiprocessors() / queries;
    return std::max<std::int64_t>(
        1, std::min({wanted, rows_.rows / (8 * k), ceil_div(rows_.rows, sifted_at_once),
                     most_list_entries / (queries * k)}));
  }

  /// Calls sift(block, pitch, scratch) on blocks that cover `columns`.
  template <class Bound, class Sift>
  void for_each_block(pair_block<T> block, row_range columns, std::int64_t k, const Sift& sift) {
    const std::int64_t pairs = std::min<std::int64_t>(
        gpu_.tuned().nearest_block_bytes / sizeof(Bound), block_pairs(!std::is_same_v<Bound, T>));
    const std::int64_t fitting =
        std::max<std::int64_t>(1, pairs / block.rows.count / sifted_at_once) * sifted_at_once;
    const std::int64_t slots = block.columns.count;
    // A long list takes most of the rows that it is offered, one after another.
    const std::int64_t pitch = std::min(
        {fitting, round_up(rows_.rows, 8), k > entries_per_step ? entries_per_step : fitting});
    Bound* scratch = kept_->block.reserve<Bound>(block.rows.count * pitch);
    for (std::int64_t left = 0; left < columns.count; left += pitch) {
      block.columns = columns.part(left, pitch);
      sift(block, pitch, scratch);
      gpu_.report_progress(
          block.rows.first * slots + block.rows.count * (block.columns.first + block.columns.count),
          block.p.rows * slots);
    }
  }

  void sift_products(const pair_block<T>& whole, const search_state<T>& state,
                     const centred_groups<T>& groups) {
    auto* features = kept_->p.features.reserve<std::byte>(whole.rows.count * layout_.row_bytes());
    auto* sizes = kept_->p.sizes.reserve<rough_row>(whole.rows.count);
    for (std::int64_t group = 0; group < groups.size(); ++group) {
      centre(side::p, whole.p, whole.rows, groups.centre(group), features, sizes);
      for_each_block<std::uint16_t>(
          whole, groups.members(group), state.k,
          [&](const pair_block<T>& block, std::int64_t pitch, void* products) {
            const std::int64_t slot = block.columns.first;
            kept_->products.multiply(gpu_,
                                     {layout_, features, block.rows.count,
                                      features_ + slot * layout_.row_bytes(), block.columns.count},
                                     products, pitch);
            search_launch<T>::sift(
                gpu_, block, state,
                rough_bounds{products, pitch, sizes, sizes_ + slot, layout_.slack()});
          });
    }
  }

  void sift_sums(const pair_block<T>& whole, const search_state<T>& state, bool in_tiles) {
    for_each_block<T>(
        whole, whole.columns, state.k,
        [&](const pair_block<T>& block, std::int64_t pitch, T* sums) {
          const block_output<T> out{
              {sums, block.rows.count, block.columns.count, pitch}, false, {}};
          if (in_tiles) {
            matrix_launch<T>::direct_tiles(gpu_, block, out);
          } else {
            matrix_launch<T>::pair_by_pair(gpu_, kept_->shares, block, std::min(pitch, rows_.rows),
                                           out);
          }
          search_launch<T>::sift(gpu_, block, state, summed_bounds<T>{sums, pitch, !in_tiles});
        });
  }

  template <class Element>
  matrix_view<Element> output_for(matrix_view<Element> all, row_range queries) {
    const matrix_view<Element> part = all.slice(queries.first, queries.count);
    return all.device == host_memory ? kept_->outputs.stage(part, part.rows) : part;
  }

  std::shared_ptr<workspace> kept_;
  const device& gpu_;
  comparison_rules rules_;
  measure_facts facts_;
  operand_layout layout_;
  bool filters_;
  row_memory own_memory_{buffer::lasting};
  stored_rows<T> rows_;
  std::optional<centred_groups<T>> groups_;
  std::byte* features_ = nullptr;
  rough_row* sizes_ = nullptr;
};

}  // namespace
}  // namespace pairs

template <class T>
std::unique_ptr<prepared_database<T>> cuda_histograms<T>::prepare(const database_job<T>& job) {
  return std::make_unique<pairs::resident_database<T>>(kept_, job);
}

template std::unique_ptr<prepared_database<float>> cuda_histograms<float>::prepare(
    const database_job<float>&);
template std::unique_ptr<prepared_database<double>> cuda_histograms<double>::prepare(
    const database_job<double>&);

}  // namespace kullback::cuda
