#include "kernels/interface/sparse.hpp"
#include <cfloat>
#include <cstring>
#include <utility>

#include "kernels/cpu/best_rows.hpp"
#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/sparse/estimator.hpp"
#include "kernels/cpu/simd/sparse/merger.hpp"
#include "kernels/pairs/mirror.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

using V = pack<double>;
using ranked = pairs::ranked_row<double>;

/// Calls visit(lane) for each lane that is set, below `limit`.
template <class Visit>
KULLBACK_HD void each_lane(V::mask chosen, int limit, Visit visit) {
  for (unsigned bits = pairs::bits_of_mask(chosen); bits != 0; bits &= bits - 1) {
    if (const int lane = std::countr_zero(bits); lane < limit) visit(lane);
  }
}

KULLBACK_HD void store_results(V results, double* target) { results.store(target); }
KULLBACK_HD void store_results(V results, float* target) {
  const hn::Rebind<float, V::tag> tag;
  hn::StoreU(hn::DemoteTo(tag, results.raw), tag, target);
}

void prefetch(const sparse::row& row) {
  for (std::int64_t at = 0; at < std::min<std::int64_t>(row.size, 128); at += 8) {
    __builtin_prefetch(row.bins + at);
    __builtin_prefetch(row.masses + at);
  }
}

bool are_equal(const sparse::row& a, const sparse::row& b) {
  return a.size == b.size && a.background == b.background &&
         std::equal(a.bins, a.bins + a.size, b.bins) &&
         std::memcmp(a.masses, b.masses, a.size * sizeof(*a.masses)) == 0;
}

/// Calls the visitor with the results as floats or doubles.
template <class Visit>
void with_type(const any_output& out, Visit visit) {
  out.type == element::float32 ? visit(out.as<float>()) : visit(out.as<double>());
}

class inverted_index final : public sparse_database {
 public:
  inverted_index(const context_options& options, const sparse_database_job& job)
      : options_(options),
        rules_(job),
        form_(sparse::pair_form::of(job, job.rows.columns, job.tolerance, true)),
        rows_(options, job.argument, job.rows, form_.rows),
        blocks_(index_rows(options, form_, rows_)) {
    for (const posting_block& block : blocks_) widest_ = std::max(widest_, block.width);
  }

  void pairwise(const std::optional<any_rows>& p, const any_output& out) override;
  void search(const std::optional<any_rows>& queries, const any_output& values,
              matrix_view<std::int64_t> indices) override;

 private:
  /// What one thread works with.
  struct worker {
    struct nominee {
      double bound;
      std::int64_t row;
    };
    explicit worker(const inverted_index& index)
        : estimates(index.form_),
          merge(index.rules_, index.form_.rows.bins),
          bounds(index.widest_) {}

    estimator estimates;
    merger merge;
    large_array<double> bounds;
    std::vector<double> least_of_group, ordered;
    std::vector<nominee> nominees;
  };

  /// Calls work(worker, first query, queries, part) for each band of queries and each part.
  template <class Work>
  void each_band(const sparse_rows& p, std::int64_t most_rows, std::int64_t parts,
                 const Work& work) const {
    const cancellation_scope cancellable(options_);
    const int threads = thread_count(options_);
    constexpr std::int64_t least_pairs = 1 << 11;  // Fewer do not repay waking a thread.
    const std::int64_t share = p.size() * parts / (threads == 1 ? 1 : threads * 4);
    const std::int64_t height =
        std::clamp<std::int64_t>(std::max(share, least_pairs / (rows_.size() + 1)), 1, most_rows);
    std::vector<std::optional<worker>> workers(threads);
    parallel_for(options_, ceil_div(p.size(), height) * parts, [&](std::int64_t task, int thread) {
      if (!workers[thread]) workers[thread].emplace(*this);
      const std::int64_t first = task / parts * height;
      std::vector<sparse_query> band;
      for (std::int64_t row = first; row < std::min(first + height, p.size()); ++row)
        band.emplace_back(form_, p[row]);
      work(*workers[thread], first, band, task % parts);
    });
  }

  template <class T>
  void compare(worker& own, const sparse_query& query, const posting_block& block,
               std::int64_t first_wanted, vector_view<T> out) const;
  void sift(worker& own, const sparse_query& query, const posting_block& block,
            best_rows<double>& best, std::int64_t left_out, bool as_float) const;

  const context_options& options_;
  comparison_rules rules_;
  sparse::pair_form form_;
  sparse_rows rows_;
  std::vector<posting_block> blocks_;
  int widest_ = 0;
};

/// Writes the query's results for a block. Those before row `first_wanted` may be wrong.
template <class T>
void inverted_index::compare(worker& own, const sparse_query& query, const posting_block& block,
                             std::int64_t first_wanted, vector_view<T> out) const {
  const auto one_by_one = [&](int at, V results) __attribute__((noinline)) {
    for (int lane = 0; lane < std::min(lanes<double>, block.rows - at); ++lane) {
      const std::int64_t row = block.first_row + at + lane;
      const double result = pairs::lane_at(results, lane);
      const bool is_doubted = std::isnan(result) && row >= first_wanted;
      out[at + lane] =
          static_cast<T>(is_doubted ? own.merge(query.row, rows_[row]).result : result);
    }
  };
  const sparse::pair_form form = form_;
  const int whole_vectors = out.stride == 1 ? block.rows - lanes<double> + 1 : 0;
  T* const target = out.data;
  own.estimates.each(query, block, [&](int at, sparse::estimate<V> found) KULLBACK_INLINE {
    const V results = form.result(found);
    at < whole_vectors&& all(results == results) ? store_results(results, target + at)
                                                 : one_by_one(at, results);
  });
}

void inverted_index::pairwise(const std::optional<any_rows>& given, const any_output& out) {
  std::optional<sparse_rows> other;
  const sparse_rows& p = given ? other.emplace(options_, "p", *given, form_.rows) : rows_;
  const bool mirrors = !given && measure::measure_facts::of(rules_.measure).symmetric;
  const std::int64_t parts = std::clamp<std::int64_t>(thread_count(options_) / (p.size() + 1), 1,
                                                      std::max<std::size_t>(blocks_.size(), 1));
  each_band(
      p, tuning::sparse_band_rows, parts,
      [&](worker& own, std::int64_t first, std::span<const sparse_query> band, std::size_t part) {
        for (std::size_t at = part; at < blocks_.size(); at += parts) {
          const posting_block& block = blocks_[at];
          if (mirrors && block.first_row + block.rows <= first) continue;
          own.estimates.meet(band, block, [&](std::int64_t member) {
            const std::int64_t row = first + member;
            with_type(out.block(row, 1, block.first_row, block.rows), [&](auto line) {
              compare(own, band[member], block, mirrors ? row : 0, line.row(0));
            });
          });
          allow_cancelling();
        }
      });
  if (!mirrors) return;
  parallel_for(options_, ceil_div(p.size(), pairs::mirror_band_rows), [&](std::int64_t band, int) {
    with_type(out, [&](auto matrix) { pairs::mirror_band(matrix, band); });
  });
}

/// Offers the list every row of a block that could belong there. The most promising are merged
/// first, which rules out most of the others.
void inverted_index::sift(worker& own, const sparse_query& query, const posting_block& block,
                          best_rows<double>& best, std::int64_t left_out, bool as_float) const {
  const auto rounded = [as_float](double result) {
    return as_float ? static_cast<float>(result) : result;
  };
  // A bound is infinite if the pair's sum is known: it is infinite, or the rows share no bin.
  constexpr int group = posting_block::padding;
  double* const bounds = own.bounds.data();
  own.estimates.each(query, block, [bounds](int at, sparse::estimate<V> found) KULLBACK_INLINE {
    const V bound = found.sum - found.error;
    select(found.error == 0, math::infinity, select(bound == bound, bound, -math::infinity))
        .store(bounds + at);
  });
  std::fill(bounds + block.rows, bounds + block.width, math::infinity);
  std::vector<double>& least = own.least_of_group;
  least.resize(block.width / group);
  for (int at = 0; at < block.width; at += group) {
    V lowest = V::load(bounds + at);
    for (int part = lanes<double>; part < group; part += lanes<double>)
      lowest = min(lowest, V::load(bounds + at + part));
    least[at / group] = -max_of_lanes(-lowest);
  }

  const auto limit = [&] { return std::min(pairs::passing_limit(best.worst().sum), DBL_MAX); };
  // Merges the rows with bounds up to `most`, the lowest first, and marks them with a NaN.
  const auto merge_up_to = [&](double most) {
    own.nominees.clear();
    for (int first = 0; first < block.width; first += group) {
      for (int at = first; least[first / group] <= most && at < first + group;
           at += lanes<double>) {
        each_lane(V::load(bounds + at) <= most, lanes<double>, [&](int lane) {
          own.nominees.push_back(
              {std::exchange(bounds[at + lane], math::not_a_number), block.first_row + at + lane});
        });
      }
    }
    // A long list's limit would not fall meanwhile, and rows are fetched faster in their order.
    if (best.is_heap()) std::ranges::sort(own.nominees, {}, &worker::nominee::bound);
    sparse::scored_pair found{};
    const worker::nominee* merged = nullptr;
    for (std::size_t at = 0; at < own.nominees.size(); ++at) {
      const auto [bound, row] = own.nominees[at];
      if (bound > limit() || row == left_out) continue;
      if (at + 1 < own.nominees.size()) prefetch(rows_[own.nominees[at + 1].row]);
      if (merged == nullptr || bound != merged->bound ||
          !are_equal(rows_[row], rows_[merged->row])) {
        found = own.merge(query.row, rows_[row]);
        merged = &own.nominees[at];
      }
      best.offer({rounded(found.result), found.sum, row});
    }
  };
  if (best.k() < block.rows && std::isinf(best.worst().sum)) {
    // At least k rows have a bound up to the k-th of these.
    const std::span<const double> known =
        best.k() < std::ssize(least) ? std::span(least) : std::span(bounds, block.rows);
    own.ordered.assign(known.begin(), known.end());
    std::ranges::nth_element(own.ordered, own.ordered.begin() + best.k());
    merge_up_to(std::min(own.ordered[best.k()], DBL_MAX));
    best.cut();
  }
  merge_up_to(limit());

  if (form_.way != sparse::method::overlap) return;
  const double whole = form_.overlap.whole;
  ranked disjoint{rounded(form_.result(sparse::estimate<double>{whole, 0})), whole,
                  block.first_row};
  for (int at = 0; at < block.rows && best.admits(disjoint); ++at, ++disjoint.row) {
    if (bounds[at] == math::infinity && disjoint.row != left_out) best.offer(disjoint);
  }
}

void inverted_index::search(const std::optional<any_rows>& given, const any_output& values,
                            matrix_view<std::int64_t> indices) {
  std::optional<sparse_rows> other;
  const sparse_rows& p = given ? other.emplace(options_, "queries", *given, form_.rows) : rows_;
  const std::int64_t k = values.columns;
  const std::int64_t height = std::clamp<std::int64_t>((1 << 18) / k, 1, tuning::sparse_band_rows);
  each_band(p, height, 1,
            [&](worker& own, std::int64_t first, std::span<const sparse_query> band, std::size_t) {
              const std::int64_t room = best_rows<double>::room_for(k);
              const large_array<ranked> entries(std::ssize(band) * room);
              std::vector<best_rows<double>> lists;
              lists.reserve(band.size());
              for (std::int64_t at = 0; at < std::ssize(band); ++at)
                lists.emplace_back(&entries[at * room], k);
              for (const posting_block& block : blocks_) {
                own.estimates.meet(band, block, [&](std::int64_t at) {
                  sift(own, band[at], block, lists[at], pairs::left_out_by(first + at, !given),
                       values.type == element::float32);
                });
                allow_cancelling();
              }
              std::vector<double> least(k);
              for (std::int64_t at = 0, query = first; at < std::ssize(band); ++at, ++query) {
                lists[at].write({{least.data(), 1, k}, indices.slice(query, 1)}, 0,
                                pairs::left_out_by(query, !given));
                for (std::int64_t rank = 0; rank < k; ++rank)
                  set_value(values, query, rank, least[rank]);
              }
            });
}

class cpu_sparse final : public sparse_kernels {
 public:
  explicit cpu_sparse(const context_options& options) : options_(options) {}

  std::unique_ptr<sparse_database> prepare(const sparse_database_job& job) override {
    return std::make_unique<inverted_index>(options_, job);
  }

  void rowwise(const sparse_rowwise_job& job) override {
    const sparse::smoothing rule = sparse::pair_form::of(job, job.p.columns, 0, false).rows;
    first_argument_first(
        "q", [&] { compare_rows(job, rule); }, [&] { sparse_rows(options_, "p", job.p, rule); });
  }

 private:
  /// A side is read a row at a time, unless it has only one.
  void compare_rows(const sparse_rowwise_job& job, sparse::smoothing rule) const {
    const auto first_row = [&](std::string_view argument, const any_rows& side) {
      return sparse_rows(options_, argument, side.slice(0, side.rows == 1 ? 1 : 0), rule);
    };
    const sparse_rows one_p = first_row("p", job.p), one_q = first_row("q", job.q);
    const std::int64_t run =
        ceil_div(tuning::sparse_task_entries, mean_length(job.p) + mean_length(job.q) + 16);
    parallel_runs(options_, job.out.rows, run, [&](std::int64_t first, std::int64_t end) {
      merger merge(job, rule.bins);
      canonical_rows p_weights, q_weights;
      for (std::int64_t row = first; row < end; ++row) {
        const auto read = [&](std::string_view argument, const any_rows& side,
                              canonical_rows& own) {
          own.clear();
          own.append(argument, side, row, row + 1, rule.pseudocount);
          return normalise_row(own, 0, rule);
        };
        const sparse::row p = job.p.rows == 1 ? one_p[0] : read("p", job.p, p_weights);
        const sparse::row q = job.q.rows == 1           ? one_q[0]
                              : same_rows(job.p, job.q) ? p
                                                        : read("q", job.q, q_weights);
        if (job.p.rows > 1) merge.forget();
        set_value(job.out, row, 0, merge(p, q).result);
      }
    });
  }

  const context_options& options_;
};

}  // namespace

std::unique_ptr<sparse_kernels> make_sparse_kernels(const context_options& options) {
  return std::make_unique<cpu_sparse>(options);
}

}  // namespace kullback::cpu::KULLBACK_ISA
