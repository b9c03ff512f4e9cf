#include "host/io/number_matrix.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

namespace kullback::io {
namespace {

/// IEEE 754 binary16.
struct half {
  std::uint16_t bits;

  explicit operator float() const {
    const float size = std::bit_cast<float>((bits & 0x7fff) << 13) * 0x1p112F;
    const int beyond = size < 65536 ? 0 : 0x7f800000;
    return std::bit_cast<float>(std::bit_cast<int>(size) | beyond | bits >> 15 << 31);
  }
};

/// bfloat16: the upper half of a float.
struct upper_half {
  std::uint16_t bits;

  explicit operator float() const { return std::bit_cast<float>(bits << 16); }
};

/// Calls `use` with a value of the C++ type that matches, if there is one.
template <class Use>
bool with_type(element_type type, const Use& use) {
  const auto among = [&]<class... Types>(Types... values) {
    return ((sizeof(Types) == static_cast<std::size_t>(type.size) && (use(values), true)) || ...);
  };
  switch (type.kind) {
    case 'f':
      return among(half{}, 0.0F, 0.0, 0.0L);
    case 'V':
      return among(upper_half{});
    case 'i':
      return among(std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{});
    case 'b':
    case 'u':
      return among(std::uint8_t{}, std::uint16_t{}, std::uint32_t{}, std::uint64_t{});
    default:
      return false;
  }
}

template <class Stored, class T>
void convert(const char* from, std::int64_t count, bool swapped, T* to) {
  using number = std::conditional_t<std::is_class_v<Stored>, float, Stored>;
  const auto one = [&](std::int64_t index, bool reversed) {
    std::array<char, sizeof(Stored)> bytes;
    std::memcpy(bytes.data(), from + index * sizeof(Stored), bytes.size());
    if (reversed) std::reverse(bytes.begin(), bytes.end());
    return static_cast<T>(static_cast<number>(std::bit_cast<Stored>(bytes)));
  };
  std::int64_t index = 0;
  // Runs of a fixed length, in memory of their own, are what the compiler vectorises.
  for (std::array<T, 16> run; !swapped && index + std::ssize(run) <= count; index += run.size()) {
    for (std::size_t at = 0; at < run.size(); ++at) run[at] = one(index + at, false);
    std::ranges::copy(run, to + index);
  }
  for (; index < count; ++index) to[index] = one(index, swapped);
}

}  // namespace

bool element_type::supported() const {
  return with_type(*this, [](auto) {});
}

number_matrix::number_matrix(number_buffer values, std::int64_t rows, std::int64_t columns)
    : rows_(rows), columns_(columns) {
  const auto owner = std::make_shared<const number_buffer>(std::move(values));
  storage_ = {owner, {reinterpret_cast<const char*>(owner->data()), owner->span().size_bytes()}};
}

number_matrix::number_matrix(shared_bytes storage, element_type type, std::int64_t rows,
                             std::int64_t columns, bool column_major)
    : storage_(std::move(storage)),
      type_(type),
      rows_(rows),
      columns_(columns),
      column_major_(column_major) {}

number_matrix::number_matrix(std::span<const matrix_entry> entries, std::int64_t rows,
                             std::int64_t columns)
    : rows_(rows), columns_(columns) {
  compressed made{std::vector<std::int64_t>(rows + 1), std::vector<std::int64_t>(entries.size()),
                  std::vector<double>(entries.size())};
  for (const matrix_entry& entry : entries) ++made.starts[entry.row];
  std::partial_sum(made.starts.begin(), made.starts.end(), made.starts.begin());
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    const std::int64_t place = --made.starts[entry->row];
    made.bins[place] = entry->bin;
    made.values[place] = entry->value;
  }
  sparse_ = std::make_shared<const compressed>(std::move(made));
}

number_matrix number_matrix::transposed() const {
  return {storage_, type_, columns_, rows_, !column_major_};
}

template <class T>
matrix_view<const T> number_matrix::view(std::int64_t first, std::int64_t count,
                                         std::vector<T>& scratch) const {
  const auto laid_out = [&](const T* start, std::int64_t rows) -> matrix_view<const T> {
    if (column_major_ && rows > 1) return {start, rows, columns_, 1, rows};
    return {start, rows, columns_};
  };
  if (is_sparse()) {
    scratch.assign(count * columns_, 0);
    for (const matrix_entry& entry : entries(first, count))
      scratch[(entry.row - first) * columns_ + entry.bin] += static_cast<T>(entry.value);
    return laid_out(scratch.data(), count);
  }
  const char* start = storage_.bytes.data();
  if (type_.kind == 'f' && type_.size == sizeof(T) && !type_.swapped &&
      reinterpret_cast<std::uintptr_t>(start) % alignof(T) == 0) {
    return laid_out(reinterpret_cast<const T*>(start), rows_).slice(first, count);
  }
  scratch.resize(count * columns_);
  with_type(type_, [&]<class Stored>(Stored) {
    const std::int64_t runs = column_major_ ? columns_ : 1;
    const std::int64_t length = column_major_ ? count : count * columns_;
    for (std::int64_t run = 0; run < runs; ++run) {
      const std::int64_t offset = column_major_ ? run * rows_ + first : first * columns_;
      convert<Stored>(start + offset * type_.size, length, type_.swapped,
                      scratch.data() + run * length);
    }
  });
  return laid_out(scratch.data(), count);
}

template matrix_view<const float> number_matrix::view(std::int64_t, std::int64_t,
                                                      std::vector<float>&) const;
template matrix_view<const double> number_matrix::view(std::int64_t, std::int64_t,
                                                       std::vector<double>&) const;

std::vector<double> number_matrix::row(std::int64_t index) const {
  std::vector<double> values;
  const vector_view<const double> stored = view(index, 1, values).row(0);
  if (values.empty()) {
    values.resize(columns_);
    for (std::int64_t column = 0; column < columns_; ++column) values[column] = stored[column];
  }
  return values;
}

std::vector<matrix_entry> number_matrix::entries(std::int64_t first, std::int64_t count) const {
  std::vector<matrix_entry> found;
  for (std::int64_t index = first; index < first + count; ++index) {
    if (is_sparse()) {
      for (std::int64_t at = sparse_->starts[index]; at < sparse_->starts[index + 1]; ++at)
        found.push_back({index, sparse_->bins[at], sparse_->values[at]});
      continue;
    }
    for (std::int64_t bin = 0; const double value : row(index)) {
      if (value != 0) found.push_back({index, bin, value});
      ++bin;
    }
  }
  return found;
}

any_rows number_matrix::whole(std::vector<double>& scratch) const {
  if (!is_sparse()) return any_rows(view(0, rows_, scratch));
  return csr_view<double, std::int64_t>{
      sparse_->values.data(),     sparse_->bins.data(), sparse_->starts.data(), rows_, columns_,
      std::ssize(sparse_->values)};
}

void number_matrix::release_pages() const {
  if (!storage_.mapped) return;
  const auto* start = static_cast<const char*>(storage_.owner.get());
  madvise(const_cast<char*>(start), storage_.bytes.data() - start + storage_.bytes.size(),
          MADV_DONTNEED);
}

}  // namespace kullback::io
