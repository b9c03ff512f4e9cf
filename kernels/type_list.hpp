#pragma once

#include "kernels/math/scalar.hpp"

namespace kullback {

/// Types, such as the measures or the families, that a run-time index chooses among.
template <class... Types>
struct type_list {
  static constexpr int size = sizeof...(Types);

  template <class Type>
  static constexpr int position_of = [] {
    int position = 0;
    (void)((std::is_same_v<Type, Types> || (++position, false)) || ...);
    return position;
  }();

  template <class Visitor>
  static constexpr void for_each(Visitor&& visitor) {
    (visitor(Types{}), ...);
  }

  /// Calls the visitor with the type at `index`.
  KULLBACK_EITHER_SIDE
  template <class Visitor>
  KULLBACK_HD static void visit(int index, Visitor&& visitor) {
    int position = 0;
    (void)((position++ == index && (visitor(Types{}), true)) || ...);
  }
};

template <int index, class List>
struct type_in;
template <int index, class First, class... Rest>
struct type_in<index, type_list<First, Rest...>> : type_in<index - 1, type_list<Rest...>> {};
template <class First, class... Rest>
struct type_in<0, type_list<First, Rest...>> : std::type_identity<First> {};
template <int index, class List>
using type_at = typename type_in<index, List>::type;

}  // namespace kullback
