#pragma once

#include "kernels/math/compensated.hpp"

namespace kullback {

/// The threads that work on one data set: one alone, or on a GPU with few data sets a warp. They
/// all run the same code on the same values, and share out only these loops over the indices below
/// n.
struct team {
  int size = 1;

  /// The first index at which `holds`, or n.
  template <class Holds>
  KULLBACK_HD std::int64_t find(std::int64_t n, Holds holds) const {
    for (std::int64_t base = 0; base < n; base += threads()) {
      if (const unsigned found = vote(base + rank() < n && holds(base + rank())))
        return base + (threads() == 1 ? 0 : count_of((found & -found) - 1));
    }
    return n;
  }

  template <class Body>
  KULLBACK_HD void for_each(std::int64_t n, Body body) const {
    for (std::int64_t i = rank(); i < n; i += threads()) body(i);
    synchronise();
  }

  /// `term` may write at its index.
  template <class Term>
  KULLBACK_HD double sum(std::int64_t n, Term term) const {
    math::compensated own;
    for (std::int64_t i = rank(); i < n; i += threads()) own += term(i);
    return combined(own.value(), [](double a, double b) { return a + b; });
  }

  template <class Value>
  KULLBACK_HD double least(std::int64_t n, Value value) const {
    double own = math::infinity;
    for (std::int64_t i = rank(); i < n; i += threads()) own = math::min(own, value(i));
    return combined(own, [](double a, double b) { return math::min(a, b); });
  }

  /// Calls write(place, make(i)) for each i that `keeps`, with places counted from 0, and returns
  /// how many. It may work in place if `make` reads nothing before its index.
  template <class Keeps, class Make, class Write>
  KULLBACK_HD std::int64_t compact(std::int64_t n, Keeps keeps, Make make, Write write) const {
    std::int64_t count = 0;
    for (std::int64_t base = 0; base < n; base += threads()) {
      const bool kept = base + rank() < n && keeps(base + rank());
      decltype(make(base)) made{};
      if (kept) made = make(base + rank());
      const unsigned all = vote(kept);
      if (kept) write(count + count_of(all & ((1U << rank()) - 1)), made);
      count += count_of(all);
      synchronise();
    }
    return count;
  }

 private:
#ifdef __CUDA_ARCH__
  __device__ int threads() const { return size; }
  __device__ int rank() const { return threadIdx.x & (size - 1); }
  __device__ static int count_of(unsigned votes) { return __popc(votes); }
  __device__ void synchronise() const {
    if (size > 1) __syncwarp();
  }
  __device__ unsigned vote(bool yes) const {
    synchronise();
    return size == 1 ? yes : __ballot_sync(~0U, yes);
  }
  template <class Combine>
  __device__ double combined(double value, Combine combine) const {
    synchronise();
    for (int step = 1; step < size; step *= 2)
      value = combine(value, __shfl_xor_sync(~0U, value, step));
    return value;
  }
#else
  static constexpr int threads() { return 1; }
  static constexpr int rank() { return 0; }
  static constexpr int count_of(unsigned votes) { return static_cast<int>(votes); }
  static constexpr void synchronise() {}
  static constexpr unsigned vote(bool yes) { return yes ? 1 : 0; }
  template <class Combine>
  static constexpr double combined(double value, Combine) {
    return value;
  }
#endif
};

}  // namespace kullback
