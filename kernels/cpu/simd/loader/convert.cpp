#include "kernels/cpu/simd/loader/convert.hpp"

#include "kernels/cpu/simd/transpose.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

template <class T, class Stored>
void copy_run(const Stored* source, std::int64_t count, T* target) {
  const std::int64_t last = count - lanes<T>;
#pragma GCC unroll 2
  for (std::int64_t at = 0; at < last; at += lanes<T>) load_as<T>(source + at).store(target + at);
  load_as<T>(source + last).store(target + last);
}

template <class T, class Stored>
void copy_rows(matrix_view<const Stored> rows, matrix_view<T> copy) {
  if constexpr (std::is_same_v<T, Stored>) {
    if (rows.row_stride == 1 && rows.column_stride != 1 &&
        std::min(rows.rows, rows.columns) >= lanes<T>)
      return transpose(rows, copy);
  }
  if (rows.column_stride == 1 && rows.row_stride == rows.columns && copy.row_stride == rows.columns)
    rows = {rows.data, 1, rows.rows * rows.columns};
  for (std::int64_t row = 0; row < rows.rows; ++row) {
    if (rows.column_stride == 1 && rows.columns >= lanes<T>) {
      copy_run(&rows(row, 0), rows.columns, &copy(row, 0));
    } else {
      for (std::int64_t bin = 0; bin < rows.columns; ++bin)
        copy(row, bin) = widened<T>(rows(row, bin));
    }
  }
}

/// Stores as many whole vectors as it has a quick way for, and returns how many values that was.
template <class Stored, class T>
std::int64_t store_vectors(const T* values, std::int64_t count, Stored* target) {
  const auto in_vectors = [&]<class Lane>(Lane, auto convert) {
    const hn::Rebind<Lane, typename pack<T>::tag> tag;
    std::int64_t at = 0;
    for (; at + lanes<T> <= count; at += lanes<T>)
      hn::StoreU(convert(tag, pack<T>::load(values + at)), tag,
                 reinterpret_cast<Lane*>(target + at));
    return at;
  };
  const auto demote = [](auto tag, auto wide) { return hn::DemoteTo(tag, wide.raw); };
  if constexpr (std::is_same_v<Stored, T>) {
    return in_vectors(T{}, [](auto, pack<T> same) { return same.raw; });
  } else if constexpr (std::is_same_v<Stored, float>) {
    return in_vectors(float{}, demote);
  } else if constexpr (std::is_same_v<Stored, bfloat16> && sizeof(T) == 4) {
    return in_vectors(std::int16_t{},
                      [&](auto tag, pack<T> wide) { return demote(tag, bfloat16_bits(wide)); });
#ifdef __F16C__
  } else if constexpr (std::is_same_v<Stored, float16> && sizeof(T) == 4) {
    return in_vectors(hwy::float16_t{}, demote);
#endif
  } else {
    return 0;
  }
}

}  // namespace

template <class T>
void copy_densely(const any_input& rows, const matrix_view<T>& copy) {
  visit_element(rows.type, [&]<class Stored>(Stored) { copy_rows(rows.as<const Stored>(), copy); });
}

template <class T>
void store_row(const T* values, const any_output& row) {
  visit_element(row.type, [&]<class Stored>(Stored) {
    if constexpr (!std::is_integral_v<Stored>) {
      const vector_view<Stored> target = row.as<Stored>().row(0);
      std::int64_t at = target.stride == 1 ? store_vectors(values, target.size, target.data) : 0;
      for (; at < target.size; ++at) target[at] = narrowed<Stored>(values[at]);
    }
  });
}

template decltype(copy_densely<float>) copy_densely<float>;
template decltype(copy_densely<double>) copy_densely<double>;
template decltype(store_row<float>) store_row<float>;
template decltype(store_row<double>) store_row<double>;

}  // namespace kullback::cpu::KULLBACK_ISA
