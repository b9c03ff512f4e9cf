#include "kernels/cpu/simd/sparse/estimator.hpp"

#include <cstring>

namespace kullback::cpu::KULLBACK_ISA {
namespace {

using sparse::interaction;
using V = pack<double>;

constexpr int most_waiting = 1024;

/// terms[i] = the measure's term of p and q[i], for whole vectors.
void terms_against(measure_choice chosen, double p, const double* q, std::int64_t size,
                   double* terms) {
  measure::visit_sum(chosen, [&](auto summed) {
    // The others take the centred method.
    if constexpr (!summed.centred_exactly) {
      for (std::int64_t at = 0; at < size; at += lanes<double>)
        stored_term(summed, V(p), V::load(q + at)).store(terms + at);
    }
  });
}

/// Adds the lanes to as many totals, or with `begins` sets those.
template <class T>
KULLBACK_HD void add_to(double* totals, pack<T> sums, bool begins) {
  const auto add = [&](int at, V part) KULLBACK_INLINE {
    (begins ? part : part + V::load(totals + at)).store(totals + at);
  };
  if constexpr (std::is_same_v<T, double>) {
    add(0, sums);
  } else {
    const hn::Half<typename pack<T>::tag> half;
    add(0, hn::PromoteTo(V::tag(), hn::LowerHalf(half, sums.raw)));
    add(lanes<double>, hn::PromoteTo(V::tag(), hn::UpperHalf(half, sums.raw)));
  }
}

}  // namespace

void estimator::look_up(const sparse_query& query, const posting_block& block, hits& found) const {
  constexpr std::int64_t ahead = 16;
  const std::int64_t size = query.row.size;
  if (std::ssize(found.room) < 2 * size) found.room.resize(2 * size);
  hit *const dense = found.room.data(), *const listed = dense + size;
  std::size_t dense_count = 0, listed_count = 0;
  for (std::int64_t at = 0; at < std::min(ahead, size); ++at) block.prefetch(query.row.bins[at]);
  for (std::int64_t at = 0; at < size; ++at) {
    block.prefetch(query.row.bins[std::min(at + ahead, size - 1)]);
    const posting_block::posting_list list = block.find(query.row.bins[at]);
    const hit own{static_cast<std::int64_t>(list.first),
                  static_cast<int>(list.count),
                  {query.features[0][at], query.features[1][at]}};
    dense[dense_count] = own;
    listed[listed_count] = own;
    dense_count += list.is_dense;
    listed_count += list.count > 0;
  }
  found.dense = {dense, dense_count};
  found.listed = {listed, listed_count};
}

/// interact(sum, features of p, features of q) adds an interaction to a sum.
///
/// Dense bins go a strip of rows at a time, which stays in the first-level cache for the whole
/// group. They are summed in registers, in runs so short that T keeps the error small. The
/// interactions of the other bins wait in one list, since a loop for each short list would end on a
/// mispredicted branch.
template <class T, int Features, class Interaction>
void estimator::accumulate(const posting_block& block, Interaction interact, double* totals) {
  using W = pack<T>;
  constexpr int held = 4, step = lanes<T>, ahead = 8;
  const T *const q = block.features<T>(0), *const q_second = block.features<T>(Features - 1);
  const auto add = [&](W sum, const hit& found, std::int64_t at) KULLBACK_INLINE {
    return interact(sum, static_cast<T>(found.features[0]), static_cast<T>(found.features[1]),
                    W::load(q + found.first + at), W::load(q_second + found.first + at));
  };
  const int width = block.width;
  if (block.dense_bins == 0) std::fill_n(totals, hits_.size() * width, 0);
  for (int at = 0; block.dense_bins > 0 && at < width; at += held * step) {
    const std::int64_t start = block.dense_offset(at);
    // The next rows' features are fetched in order, a line for each hit.
    const T* coming = q + std::min(at + posting_block::padding, width) * block.dense_bins;
    const T* const last =
        std::min(coming + held * step * block.dense_bins, q + width * block.dense_bins);
    for (double* own = totals + at; const hits& query : hits_) {
      std::span<const hit> rest = query.dense;
      do {
        const auto run = rest.first(std::min<std::size_t>(rest.size(), tuning::sparse_run));
        W strip[held] = {0, 0, 0, 0};
        for (const hit& found : run) {
          if (Features == 1) __builtin_prefetch(coming = std::min(coming + 64 / sizeof(T), last));
          KULLBACK_UNROLLED
          for (int part = 0; part < held; ++part)
            strip[part] = add(strip[part], found, start + part * step);
        }
        KULLBACK_UNROLLED
        for (int part = 0; part < held; ++part)
          add_to(own + part * step, strip[part], run.data() == query.dense.data());
        rest = rest.subspan(run.size());
      } while (!rest.empty());
      own += width;
    }
  }

  const std::uint16_t* const numbers = block.row_numbers();
  double* const values = waiting_values_.reserve(most_waiting + width + step);
  std::uint16_t* const targets = waiting_rows_.reserve(most_waiting + width + step);
  for (const hits& query : hits_) {
    const std::span<const hit> listed = query.listed;
    for (std::size_t next = 0; next < listed.size();) {
      int waiting = 0;
      for (; next < listed.size() && waiting < most_waiting; ++next) {
        const std::int64_t soon = listed[std::min(next + ahead, listed.size() - 1)].first;
        __builtin_prefetch(q + soon);
        __builtin_prefetch(q + soon + step);
        __builtin_prefetch(q_second + soon);
        __builtin_prefetch(numbers + soon);
        const hit found = listed[next];
        for (int at = 0; at < found.count; at += step) {
          add_to(values + waiting + at, add(W(0), found, at), true);
          std::memcpy(targets + waiting + at, numbers + found.first + at, step * sizeof(*numbers));
        }
        waiting += found.count;
      }
#pragma GCC unroll 4
      for (int at = 0; at < waiting; ++at) totals[targets[at]] += values[at];
    }
    totals += width;
  }
}

template <interaction Kind, int Features>
void estimator::accumulate(const posting_block& block) {
  const auto interact = []<class T>(pack<T> sum, T p, T p_second, pack<T> q,
                                    pack<T> q_second) KULLBACK_INLINE {
    return sparse::add_interaction<Kind, pack<T>>(sum, p, p_second, q, q_second);
  };
  form_.in_float ? accumulate<float, Features>(block, interact, first_.data())
                 : accumulate<double, Features>(block, interact, first_.data());
}

/// Turns a query's interactions into its sums.
void estimator::add_levels(const sparse_query& query, const posting_block& block, double* sums,
                           double* errors) {
  const measure_choice chosen = form_.chosen;
  const sparse::error_model model = errors_of(query, block);
  // Each row's entries against the query's background.
  const mass_levels& levels = block.levels;
  level_terms_.resize(std::max<std::size_t>(levels.masses.size(), 2 * block.width));
  double *const terms = level_terms_.data(), *const apart = errors;
  terms_against(chosen, query.row.background, levels.masses.data(), levels.starts.back(), terms);
  for (int row = 0; row < block.rows; ++row) {
    double sum = 0;
    for (std::int64_t at = levels.starts[row]; at < levels.starts[row + 1]; ++at)
      sum += levels.counts[at] * terms[at];
    apart[row] = sum;
  }
  // The query's entries against each row's background.
  double* const excess = terms + block.width;
  std::fill_n(excess, block.width, 0);
  for (std::size_t level = 0; level < query.levels.masses.size(); ++level) {
    terms_against(chosen, query.levels.masses[level], block.backgrounds.data(), block.rows, terms);
    for (int at = 0; at < block.rows; at += lanes<double>) {
      measure::compensated_sum<V> sum{V::load(apart + at), V::load(excess + at)};
      sum.add(V::load(terms + at) * query.levels.counts[level]);
      sum.value.store(apart + at);
      sum.excess.store(excess + at);
    }
  }
  // A term's own error cancels where it is added and taken away, and stays in the sum only once.
  constexpr double term_error = 5e-13;
  const auto bins = static_cast<double>(form_.rows.bins);
  terms_against(chosen, query.row.background, block.backgrounds.data(), block.rows, terms);
  for (int at = 0; at < block.rows; at += lanes<double>) {
    const V entries = V::load(block.figures(sparse::entry_count) + at), rest = V::load(terms + at);
    const V held = entries + static_cast<double>(query.row.size), own = V::load(apart + at);
    const V sum = mul_add(bins - held, rest, own) - V::load(sums + at);
    const V error =
        (mul_add(bins + held, rest, own) + abs(sum)) * mul_add(entries, 0x1p-53, model.rate);
    sum.store(sums + at);
    (mul_add(abs(sum), term_error, error) + 0x1p-1000).store(apart + at);
  }
}

void estimator::add_up(queries group, const posting_block& block) {
  const std::size_t width = block.width;
  for (std::vector<double>* each : {&first_, &second_})
    each->resize(std::max(each->size(), group.size() * width));
  hits_.resize(group.size());
  for (std::size_t at = 0; at < group.size(); ++at) look_up(group[at], block, hits_[at]);

  if (form_.infinite.any()) {
    const auto count = []<class T>(pack<T> sum, T, T, pack<T> q, pack<T>)
                           KULLBACK_INLINE { return select(q == 0, sum, sum + 1); };
    form_.in_float ? accumulate<float, 1>(block, count, second_.data())
                   : accumulate<double, 1>(block, count, second_.data());
    bool all_infinite = true;
    for (std::size_t member = 0; member < group.size(); ++member) {
      for (int at = 0; all_infinite && at < block.rows; at += lanes<double>) {
        const auto figure = [&](int which) { return V::load(block.figures(which) + at); };
        const V shared = V::load(&second_[member * width + at]);
        all_infinite = all(form_.is_infinite(group[member].figures, figure, shared));
      }
    }
    if (all_infinite) return;
  }
  switch (form_.kind) {
    case interaction::product:
      return accumulate<interaction::product, 1>(block);
    case interaction::two_products:
      return accumulate<interaction::two_products, 2>(block);
    case interaction::mixing:
      return accumulate<interaction::mixing, 2>(block);
    case interaction::least:
      return accumulate<interaction::least, 1>(block);
    case interaction::harmonic:
      return accumulate<interaction::harmonic, 1>(block);
    case interaction::terms:
      break;
  }
  const auto by_terms = [chosen = form_.chosen](V sum, double p, double p_rest, V q, V q_rest) {
    constexpr int step = lanes<double>;
    double masses[2 * step], of_p[2 * step], of_rest[2 * step];
    q.store(masses);
    q_rest.store(masses + step);
    terms_against(chosen, p, masses, std::ssize(masses), of_p);
    terms_against(chosen, p_rest, masses, std::ssize(masses), of_rest);
    return sum +
           ((V::load(of_p + step) - V::load(of_p)) + (V::load(of_rest) - V::load(of_rest + step)));
  };
  accumulate<double, 2>(block, by_terms, first_.data());
  for (std::size_t at = 0; at < group.size(); ++at)
    add_levels(group[at], block, &first_[at * width], &second_[at * width]);
}

}  // namespace kullback::cpu::KULLBACK_ISA
