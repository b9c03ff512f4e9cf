#include "kernels/cpu/simd/pairs/groups.hpp"
#include "kernels/cpu/simd/pairs/integer_panels.hpp"
#include "kernels/cpu/simd/pairs/selection.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {
namespace {

// Without a fused instruction, each product needs a register of its own before it is added.
constexpr int rows_at_once = vector_registers == 32 ? 8 : 2;
constexpr int queries_at_once = strip_vectors * lanes<float>;

/// For each row of a strip, a bit for each query whose lower bound is within its limit. The bound
/// is the offsets, less the integer product, less what rounding can have taken from that product.
/// Returns false, and leaves `passed` alone, if no bit would be set.
template <int Panels, class Words>
__attribute__((noinline)) bool sift_strip(const integer_panels<Words>& database, std::int64_t slot,
                                          const integer_panels<Words>& queries, std::int64_t query,
                                          const float* limits,
                                          std::uint64_t (&passed)[rows_at_once]) {
  using V = pack<float>;
  const rounded_panel& rows = database.panel_at(slot);
  const std::int64_t lane = slot & (lanes<float> - 1);
  word_pack sums[rows_at_once][Panels];
  KULLBACK_UNROLLED
  for (int at = 0; at < rows_at_once * Panels; ++at) {
    sums[at / Panels][at % Panels] = rows.correction[lane + at / Panels];
  }
  const std::int64_t panel_size = database.words_per_row() * lanes<float>;
  const std::int32_t* row_words = database.words_at(slot);
  const std::int32_t* query_words = queries.words_at(query);
  const std::int32_t* const end = query_words + panel_size;
  do {
    word_pack asked[Panels];
    KULLBACK_UNROLLED
    for (int panel = 0; panel < Panels; ++panel) {
      asked[panel] = word_pack::load(query_words + panel * panel_size);
    }
    KULLBACK_UNROLLED
    for (int row = 0; row < rows_at_once; ++row) {
      const word_pack word = row_words[row];
      KULLBACK_UNROLLED
      for (int panel = 0; panel < Panels; ++panel) {
        sums[row][panel] = Words::add_products(sums[row][panel], asked[panel], word);
      }
    }
    row_words += lanes<float>;
    query_words += lanes<float>;
  } while (query_words != end);

  V::mask within[rows_at_once][Panels], found = V(0) < 0;
  KULLBACK_UNROLLED
  for (int panel = 0; panel < Panels; ++panel) {
    const std::int64_t first = query + panel * lanes<float>;
    const rounded_panel& asked = (&queries.panel_at(query))[panel];
    const V needed = V::load(asked.offset) - V::load(limits + first);
    const V step = V::load(asked.step), residual = V::load(asked.residual),
            reach = V::load(asked.reach);
    KULLBACK_UNROLLED
    for (int row = 0; row < rows_at_once; ++row) {
      const V slack =
          hn::MulSub(residual.raw, V(rows.reach[lane + row]).raw, V(rows.offset[lane + row]).raw);
      const V product = to_real(Words::total(sums[row][panel])) * rows.step[lane + row];
      within[row][panel] =
          mul_add(product, step, mul_add(reach, V(rows.residual[lane + row]), slack)) >= needed;
      found = found || within[row][panel];
    }
  }
  if (!any(found)) return false;
  KULLBACK_UNROLLED
  for (int row = 0; row < rows_at_once; ++row) {
    std::uint64_t bits = 0;
    KULLBACK_UNROLLED
    for (int panel = 0; panel < Panels; ++panel) {
      bits |= std::uint64_t{bits_of_mask(within[row][panel])} << (panel * lanes<float>);
    }
    passed[row] = bits;
  }
  return true;
}

template <class T, class Words>
class integer_filter final : public filter<T> {
 public:
  integer_filter(const context_options& options, const measure_kernels<T>& kernels,
                 const normalised_rows<T>& database, centred_groups<T> groups)
      : groups_(std::move(groups)),
        depth_(database.bins * kernels.centred_features),
        rows_(groups_.slots(), depth_) {
    std::vector<large_array<T>> features(thread_count(options));
    groups_.for_each_panel(
        options, database, [&](std::int64_t group, std::int64_t slot, const T* panel, int worker) {
          T* own = features[worker].reserve(depth_ * lanes<T>);
          rows_.write(slot, own, kernels.centre_q(panel, groups_.centre(group), own), 0);
        });
  }

  centred_groups<T> take_groups() && { return std::move(groups_); }

  std::int64_t scan(selection<T>& best, std::int64_t part, std::int64_t parts) const override {
    const normalised_rows<T>& queries = best.whole().queries;
    const std::int64_t padded = round_up(best.count(), queries_at_once), bins = queries.bins;
    const large_array<T> masses(padded * bins), features(depth_ * lanes<T>);
    const std::int64_t filled = best.count() <= lanes<float> ? lanes<float> : padded;
    for (std::int64_t query = 0; query < filled; query += lanes<T>) {
      queries.fill_panel(&masses[query * bins], nullptr, best.first() + query);
      if (groups_.groups.size() > 1) guess_limits(best, query, &masses[query * bins]);
    }

    const bool masks = can_be_infinite(best.whole().kernels.logs, queries, best.whole().database);
    std::vector<std::int32_t> empty_bins(masks ? padded * queries.words() : 0);
    for (std::int64_t query = 0; masks && query < padded; query += lanes<float>) {
      queries.fill_empty_panel(&empty_bins[query * queries.words()], best.first() + query);
    }

    std::int64_t given_up = 0;
    integer_panels<Words> asked(padded, depth_);
    const std::int64_t panels = groups_.slots() / lanes<float>;
    for (std::int64_t group = 0; group < std::ssize(groups_.groups); ++group) {
      const auto [first_slot, size] = groups_.groups[group];
      const std::int64_t begin = std::max(first_slot, panels * part / parts * lanes<float>);
      const std::int64_t end =
          std::min(first_slot + size, panels * (part + 1) / parts * lanes<float>);
      if (begin >= end) continue;
      for (std::int64_t query = 0; query < filled; query += lanes<T>) {
        const auto summary = best.whole().kernels.centre_p(&masses[query * bins],
                                                           groups_.centre(group), features.data());
        asked.write(query, features.data(), summary, Words::query_bias);
      }
      for (std::int64_t top = scan_slots(best, asked, empty_bins, begin, begin, end); top < end;) {
        // The limits tighten as rows are seen, so the filter gets another try later.
        const std::int64_t stop = std::min(end, top + 2 * (top - begin));
        scan_directly(best, top, stop, groups_.row_in_slot.data());
        given_up += (stop - top) * best.count();
        top = scan_slots(best, asked, empty_bins, begin, stop, end);
      }
    }
    best.score_nominees();
    return best.scored() + given_up;
  }

 private:
  /// Until a query has met its own cluster, it could not tell apart the rows of any other.
  void guess_limits(selection<T>& best, std::int64_t first, const T* panel) const {
    const pack<T> labels = groups_.labels_of(panel);
    for (int lane = 0; lane < lanes<T> && first + lane < best.count(); ++lane) {
      const auto label = static_cast<int>(lane_at(labels, lane));
      const auto [first_slot, size] = groups_.groups[groups_.group_of_label[label]];
      best.guess_limit(first + lane, std::span(groups_.row_in_slot).subspan(first_slot, size));
    }
  }

  /// A bit, placed as `sift_strip` places it, for each query that is infinitely far from a row.
  static std::uint64_t infinite_bits(const typename selection<T>::search& whole, std::int64_t row,
                                     const std::int32_t* query_panels) {
    const log_sides swapped{whole.kernels.logs.q, whole.kernels.logs.p};
    std::uint64_t bits = 0;
    for (int panel = 0; panel < strip_vectors; ++panel) {
      const std::int32_t* queries = query_panels + panel * whole.queries.words() * lanes<float>;
      bits |= std::uint64_t{bits_of_mask(whole.database.clashes(row, swapped, queries))}
              << (panel * lanes<float>);
    }
    return bits;
  }

  /// Whether a form that is only a bound has passed so much of a block, after `seen` rows, that the
  /// tiled kernel would be faster. So it goes where rows are all about equally far apart.
  static bool tiles_are_faster(const selection<T>& best, std::int64_t seen, std::int64_t scored,
                               std::int64_t rows) {
    return !best.whole().kernels.centred_exactly && best.count() >= 8 &&
           seen >= 16 * best.whole().k && 2 * scored > rows * best.count();
  }

  /// Goes on from `resumed`, and returns the slot at which tiles proved faster, or else `end`.
  std::int64_t scan_slots(selection<T>& best, const integer_panels<Words>& asked,
                          std::span<const std::int32_t> empty_bins, std::int64_t begin,
                          std::int64_t resumed, std::int64_t end) const {
    const normalised_rows<T>& database = best.whole().database;
    const std::int64_t block =
        round_up(ceil_div(tuning::filter_block_words, rows_.words_per_row()), lanes<float>);
    const std::int64_t prefetched_bins =
        std::min<std::int64_t>(database.bins, tuning::prefetched_bytes / sizeof(T));
    const auto sift =
        best.count() <= lanes<float> ? sift_strip<1, Words> : sift_strip<strip_vectors, Words>;
    std::uint64_t passed[rows_at_once];
    for (std::int64_t top = resumed; top < end; top += block) {
      const std::int64_t scored = best.scored();
      for (std::int64_t query = 0; query < best.count(); query += queries_at_once) {
        for (std::int64_t slot = top; slot < std::min(top + block, end); slot += rows_at_once) {
          if (!sift(rows_, slot, asked, query, best.limits(), passed)) continue;
          for (int row = 0; row < rows_at_once && slot + row < end; ++row) {
            std::uint64_t bits = passed[row];
            if (bits == 0) continue;
            const std::int64_t survivor = groups_.row_in_slot[slot + row];
            if (!empty_bins.empty()) {
              bits &= ~infinite_bits(best.whole(), survivor, &empty_bins[query * database.words()]);
              if (bits == 0) continue;
            }
            for (std::int64_t bin = 0; bin < prefetched_bins; bin += 64 / sizeof(T)) {
              __builtin_prefetch(database.row(survivor) + bin);
            }
            for (; bits != 0; bits &= bits - 1) {
              best.nominate(query + std::countr_zero(bits), survivor);
            }
          }
          if (best.waiting() >= tuning::waiting_pairs) best.score_nominees();
        }
      }
      if (tiles_are_faster(best, top - begin, best.scored() - scored, block))
        return std::min(top + block, end);
    }
    return end;
  }

  centred_groups<T> groups_;
  std::int64_t depth_;
  integer_panels<Words> rows_;
};

/// Whether a filter lets through so much that one of half its speed could be faster. It is tried
/// with some of the database's own rows, on a part of the rest.
template <class T>
bool has_many_false_positives(const filter<T>& tried, const measure_kernels<T>& kernels,
                              const normalised_rows<T>& database, double tolerated_share) {
  constexpr std::int64_t k = 4, parts = 8;
  constexpr std::int64_t scored_by_any_filter = 80;
  const typename selection<T>::search trial{kernels, database, database, {}, k, true};
  selection<T> best(trial, database.rows / 2, queries_at_once);
  return 1.0 * tried.scan(best, 0, parts) / queries_at_once >
         scored_by_any_filter + tolerated_share * database.rows / parts;
}

/// Bytes are too coarse where logs span many decades, as in the output of a softmax, or where so
/// many bins leave rows about equally far apart.
template <class Bytes, class Shorts, class T>
std::unique_ptr<filter<T>> coarsest_filter(const context_options& options,
                                           const measure_kernels<T>& kernels,
                                           const normalised_rows<T>& database) {
  centred_groups<T> groups(options, database, true);
  const std::int64_t depth = database.bins * kernels.centred_features;
  const bool repays_a_trial = database.rows >= tuning::least_trial_rows;
  if (depth <= (repays_a_trial ? Bytes::most_features : tuning::most_untried_features)) {
    auto bytes =
        std::make_unique<integer_filter<T, Bytes>>(options, kernels, database, std::move(groups));
    if (!repays_a_trial ||
        !has_many_false_positives(*bytes, kernels, database, Bytes::tolerated_share))
      return bytes;
    groups = std::move(*bytes).take_groups();
  }
  return std::make_unique<integer_filter<T, Shorts>>(options, kernels, database, std::move(groups));
}

}  // namespace

template <class T>
std::unique_ptr<filter<T>> make_integer_filter(const context_options& options,
                                               const measure_kernels<T>& kernels,
                                               const normalised_rows<T>& database) {
#ifdef __AVX512F__
  if (has_vnni())
    return coarsest_filter<fused_byte_words, fused_short_words>(options, kernels, database);
#endif
  return coarsest_filter<byte_words, short_words>(options, kernels, database);
}

template decltype(make_integer_filter<float>) make_integer_filter<float>;
template decltype(make_integer_filter<double>) make_integer_filter<double>;

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
