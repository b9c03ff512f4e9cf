#include "kernels/cpu/best_rows.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/cpu/tabulate.hpp"
#include "kernels/cpu/threads.hpp"
#include "support/large_array.hpp"

namespace kullback::cpu {
namespace {

/// Sorts numbers in place of the entries: the leading bits of each value, and then its place.
template <class T>
void sort_entries(std::span<pairs::ranked_row<T>> entries) {
  const std::int64_t size = std::ssize(entries);
  const std::uint64_t place_mask = std::bit_ceil(entries.size()) - 1;
  const large_array<double> keys(2 * size);
  const large_array<pairs::ranked_row<T>> given(size);
  for (std::int64_t place = 0; place < size; ++place) {
    given[place] = entries[place];
    // Halved and raised, the bits are those of a normal number.
    const auto bits = std::bit_cast<std::uint64_t>(std::abs(double{entries[place].value}));
    keys[place] = std::bit_cast<double>(((bits / 2 + (1ULL << 52)) & ~place_mask) | place);
  }
  const double* sorted = &keys[size];
  sort_into({keys.data(), entries.size()}, &keys[size], keys.data(), 1);

  const auto key = [&](std::int64_t rank) { return std::bit_cast<std::uint64_t>(sorted[rank]); };
  for (std::int64_t rank = 0; rank < size; ++rank) {
    if ((rank + 1) % pairs::entries_per_step == 0) allow_cancelling();
    entries[rank] = given[key(rank) & place_mask];
  }
  for (std::int64_t first = 0, end = 1; first < size; first = end++) {
    while (end < size && (key(first) ^ key(end)) <= place_mask) ++end;
    const auto alike = entries.subspan(first, end - first);
    if (alike.size() > 1 && !std::is_sorted(alike.begin(), alike.end()))
      std::sort(alike.begin(), alike.end());
  }
}

}  // namespace

template <class T>
best_rows<T>::best_rows(entry* room, std::int64_t k) : list_{room, k} {
  clear();
}

template <class T>
void best_rows<T>::clear() {
  if (is_heap()) std::fill_n(list_.entries, list_.k, entry::none());
  worst_ = entry::none();
  size_ = 0;
  is_cut_ = is_heap();
}

template <class T>
void best_rows<T>::cut() {
  if (std::exchange(is_cut_, true)) return;
  if (size_ > 1) sort_entries<T>({list_.entries, static_cast<std::size_t>(size_)});
  size_ = std::min(size_, list_.k);
  std::fill(list_.entries + size_, list_.entries + list_.k, entry::none());
  worst_ = list_.entries[list_.k - 1];
}

template <class T>
void best_rows<T>::write(neighbours<T> out, std::int64_t query, std::int64_t left_out) {
  static_assert(tuning::longest_heap <= pairs::entries_per_step);
  if (is_heap()) return list_.sort_step(list_.k, out, query, left_out);
  cut();
  list_.write_sorted(out, query, left_out);
}

template class best_rows<float>;
template class best_rows<double>;

}  // namespace kullback::cpu
