#pragma once

#include <memory>
#include <span>

#include "kernels/cpu/simd/models/blocks.hpp"
// After the vectors, which its functions must see.
#include "kernels/formula/numerics/scoring.hpp"
#include "kernels/formula/program.hpp"

// Interprets a formula's steps, each over a run of vectors, so that choosing the step costs little.

namespace kullback::cpu::KULLBACK_ISA {

/// How many outcomes a routine takes at a time, so that its slots stay in the nearest cache.
inline constexpr int chunk = 256;

inline int padded(std::int64_t count) { return static_cast<int>(round_up(count, scores::lanes)); }

/// The lanes of the vector at `at` that come before `count`.
KULLBACK_HD auto is_before(int at, int count) { return scores::iota() < count - at; }

/// A slot's values. One that the outcome does not change is a single vector.
struct column {
  const double* values;
  std::ptrdiff_t stride;

  KULLBACK_HD scores operator[](std::ptrdiff_t at) const {
    return scores::load(values + at * stride);
  }
};

/// A step, with the addresses of its slots.
struct bound_step {
  formula::operation what;
  formula::dependence depends;
  double* result;
  column operands[4];
};

/// What depends on the candidate alone, for a block of them, a candidate to a lane.
class prepared_block {
 public:
  static constexpr int capacity = 128;

  explicit prepared_block(const formula::program& compiled);
  void load(std::span<const family::values> candidates);

  int size() const { return size_; }
  double operator()(int slot, int candidate) const { return slot_at(slot)[candidate]; }
  column values_of(int slot) const { return {slot_at(slot), 1}; }
  /// The parameters in which a candidate differs from the one before; everything for the first.
  formula::dependence changed(int candidate) const { return changed_[candidate]; }

  const formula::program& program;

 private:
  double* slot_at(int slot) const {
    return reinterpret_cast<double*>(slots_.get()) + std::ptrdiff_t{slot} * capacity;
  }

  std::unique_ptr<scores[]> slots_;
  std::vector<bound_step> steps_;
  formula::dependence changed_[capacity];
  int size_ = 0;
};

/// A routine with its own slots, an outcome to a lane. They keep their values from one candidate to
/// the next, so only the steps that depend on what has changed are taken again.
class routine_runner {
 public:
  routine_runner(const prepared_block& block, const formula::routine& steps, int capacity);

  /// One with a candidate to a lane instead, for `run_at`.
  routine_runner(const prepared_block& block, const formula::routine& steps);

  void run_at(double x);
  /// Fill whole vectors of it, and then `run` with everything changed.
  double* outcomes() { return reinterpret_cast<double*>(slots_.get()); }
  void run(int candidate, formula::dependence changed, int count);
  column output(int index) const { return outputs_[index]; }

 private:
  struct input {
    int slot;
    formula::dependence depends;
    double* vector;
  };

  const prepared_block& block_;
  std::unique_ptr<scores[]> slots_;
  std::vector<input> inputs_;
  std::vector<bound_step> steps_;
  std::vector<column> outputs_;
};

/// One candidate of a block, as `formula::integrate` takes it.
class integrand {
 public:
  explicit integrand(const prepared_block& block);

  void choose(int candidate) { candidate_ = candidate, is_loaded_ = false; }
  formula::integral integrate(range cell, const formula::landmarks& marks, formula::bulk expected,
                              int budget);
  void find_landmarks(range covered, formula::bulk expected, formula::landmarks& found);

  bool discrete() const { return block_.program.stated.support.discrete; }
  bool only_at_whole_numbers() const { return block_.program.only_at_whole_numbers; }
  void at(const double* x, int count, double* mantissas, double* exponents);
  int roots() const { return static_cast<int>(block_.program.roots.size()); }
  double root(int index) const { return block_(block_.program.roots[index], candidate_); }
  int features() const { return static_cast<int>(features_.size()); }
  void feature(int index, const double* x, double* heights);

 private:
  const prepared_block& block_;
  routine_runner density_;
  std::vector<routine_runner> features_;
  int candidate_ = 0;
  bool is_loaded_ = false;
};

}  // namespace kullback::cpu::KULLBACK_ISA
