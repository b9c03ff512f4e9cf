#include "kernels/cpu/sparse_rows.hpp"

#include <utility>

#include "kernels/cpu/sparse_tuning.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback::cpu {

using sparse::interaction;
using sparse::method;

sparse::row normalise_row(canonical_rows& weights, std::int64_t index, sparse::smoothing rule) {
  const std::int64_t first = weights.starts[index];
  sparse::row made{weights.bins.data() + first, weights.weights.data() + first,
                   weights.starts[index + 1] - first};
  rule.normalise(sparse::one_thread(), made);
  return made;
}

sparse_rows::sparse_rows(const context_options& options, std::string_view argument,
                         const any_rows& source, sparse::smoothing rule)
    : rows_(source.rows) {
  const std::int64_t length = mean_length(source);
  const std::int64_t run = ceil_div(tuning::sparse_task_entries * (source.is_sparse ? 1 : 16),
                                    std::min<std::int64_t>(length, 1 << 30) + 4);
  storage_.resize(ceil_div(source.rows, run));
  parallel_runs(options, source.rows, run, [&](std::int64_t first, std::int64_t end) {
    canonical_rows& own = storage_[first / run];
    if (source.is_sparse) {
      own.bins.reserve((end - first) * (length + length / 8 + 1));
      own.weights.reserve(own.bins.capacity());
    }
    own.append(argument, source, first, end, rule.pseudocount);
    for (std::int64_t row = first; row < end; ++row)
      rows_[row] = normalise_row(own, row - first, rule);
  });
}

void mass_levels::append(const sparse::row& row) {
  const std::int64_t first = starts.back();
  masses.insert(masses.end(), row.masses, row.masses + row.size);
  std::sort(masses.begin() + first, masses.end());
  for (std::int64_t at = first; at < std::ssize(masses); ++at) {
    if (at == first || masses[at] != masses[counts.size() - 1]) {
      masses[counts.size()] = masses[at];
      counts.push_back(0);
    }
    ++counts.back();
  }
  masses.resize(counts.size());
  starts.push_back(std::ssize(counts));
}

sparse_query::sparse_query(const sparse::pair_form& form, const sparse::row& given) : row(given) {
  for (std::vector<double>& each : features) each.resize(row.size);
  figures = form.describe(sparse::one_thread(), sparse::side::p, row,
                          [&](std::int64_t at, double first, double second) {
                            features[0][at] = first;
                            features[1][at] = second;
                          });
  if (form.way == method::levels) levels.append(row);
}

/// Gives each list its place, leaves its count at 0, and returns the room that they take.
std::int64_t posting_block::lay_out(const sparse::pair_form& form,
                                    std::span<const sparse::row> given) {
  std::int64_t entries = 0;
  for (const sparse::row& row : given) {
    entries += row.size;
    longest_row = std::max(longest_row, row.size);
  }
  const std::int64_t places = entries + entries / 2 + 1;
  has_every_bin_ = form.rows.bins <= places;
  lists_.resize(std::min(places, form.rows.bins));
  for (const sparse::row& row : given) {
    for (std::int64_t at = 0; at < row.size; ++at) prefetch(row.bins[at]);
    for (const std::int64_t bin : std::span(row.bins, row.size)) {
      posting_list& list = lists_[place_of(bin)];
      list.bin = bin;
      ++list.count;
    }
  }
  const bool is_costly = form.kind == interaction::mixing || form.kind == interaction::terms ||
                         form.kind == interaction::harmonic;
  const int least_dense = width / (is_costly ? tuning::costly_dense_share : tuning::dense_share);
  std::int64_t room = 0;
  for (posting_list& list : lists_) {
    list.is_dense = list.count >= std::max(least_dense, padding / 2);
    if (list.is_dense) list.first = std::exchange(room, room + padding);
  }
  dense_bins = room / padding;
  room = dense_bins * width;
  for (posting_list& list : lists_) {
    if (!list.is_dense) list.first = std::exchange(room, room + list.count);
    list.count = 0;
  }
  return room + padding;
}

posting_block::posting_block(const sparse::pair_form& form, std::span<const sparse::row> given,
                             std::int64_t first)
    : first_row(first),
      rows(static_cast<int>(given.size())),
      width(static_cast<int>(round_up(rows, padding))),
      figures_(std::int64_t{form.way == method::centred ? sparse::figure_count : 1} * width) {
  const std::int64_t room = lay_out(form, given);
  const std::int64_t size = form.in_float ? sizeof(float) : sizeof(double), bytes = room * size;
  const int kept = form.features();
  std::fill_n(row_numbers_.reserve(room), room, 0);
  for (int which = 0; which < kept; ++which) std::fill_n(features_[which].reserve(bytes), bytes, 0);
  const auto put = [&](int which, std::int64_t place, double value) {
    if (form.in_float) {
      reinterpret_cast<float*>(features_[which].data())[place] = static_cast<float>(value);
    } else {
      reinterpret_cast<double*>(features_[which].data())[place] = value;
    }
  };
  std::vector<std::int64_t> places;
  for (int number = 0; number < rows; ++number) {
    const sparse::row& row = given[number];
    for (std::int64_t at = 0; at < row.size; ++at) prefetch(row.bins[at]);
    places.resize(row.size);
    for (std::int64_t at = 0; at < row.size; ++at) {
      posting_list& list = lists_[place_of(row.bins[at])];
      const std::int64_t place = places[at] =
          list.first + (list.is_dense ? dense_offset(number) : list.count);
      list.count += !list.is_dense;
      __builtin_prefetch(&row_numbers_[place], 1);
      __builtin_prefetch(&features_[0][place * size], 1);
    }
    const sparse::row_figures found = form.describe(
        sparse::one_thread(), sparse::side::q, row, [&](std::int64_t at, double one, double other) {
          row_numbers_[places[at]] = static_cast<std::uint16_t>(number);
          put(0, places[at], one);
          if (kept == 2) put(1, places[at], other);
        });
    for (std::int64_t which = 0; which * width < std::ssize(figures_); ++which)
      figures_[which * width + number] = found.of[which];
    if (form.way != method::levels) continue;
    levels.append(row);
    backgrounds.push_back(row.background);
  }
  if (form.way != method::levels) return;
  backgrounds.resize(width);
  levels.masses.resize(levels.masses.size() + padding);
}

namespace {

/// Each block costs a query a look-up for every entry, so blocks are large, unless their dense bins
/// would then outgrow the cache. Those are many if sampled pairs share many bins and a large part.
std::int64_t rows_per_block(const sparse_rows& rows) {
  constexpr std::int64_t samples = 32;
  if (rows.size() <= tuning::least_block_rows) return tuning::least_block_rows;
  std::vector<std::int64_t> shared;
  double entries = 1;
  for (std::int64_t at = 0; at < samples; ++at) {
    const sparse::row &one = rows[at * rows.size() / (2 * samples)],
                      &other = rows[(at + samples) * rows.size() / (2 * samples)];
    std::set_intersection(one.bins, one.bins + one.size, other.bins, other.bins + other.size,
                          std::back_inserter(shared));
    entries += static_cast<double>(one.size + other.size) / 2;
  }
  const auto count = static_cast<double>(shared.size());
  const double crowding = count / samples * (count / entries);
  const auto most = std::clamp<double>(tuning::crowded_block_rows / crowding,
                                       tuning::least_block_rows, tuning::most_block_rows);
  return ceil_div(rows.size(), ceil_div(rows.size(), static_cast<std::int64_t>(most)));
}

}  // namespace

std::vector<posting_block> index_rows(const context_options& options, const sparse::pair_form& form,
                                      const sparse_rows& rows) {
  const std::int64_t most_rows = rows_per_block(rows);
  std::vector<std::int64_t> starts;
  for (std::int64_t row = 0, entries = 0; row < rows.size(); entries += rows[row++].size) {
    if (row > 0 && row - starts.back() < most_rows && entries < tuning::sparse_block_entries)
      continue;
    starts.push_back(row);
    entries = 0;
  }
  std::vector<posting_block> blocks(starts.size());
  starts.push_back(rows.size());
  parallel_for(options, std::ssize(blocks), [&](std::int64_t at, int) {
    blocks[at] = {form, rows.all().subspan(starts[at], starts[at + 1] - starts[at]), starts[at]};
  });
  return blocks;
}

}  // namespace kullback::cpu
