#include "kernels/cpu/simd/formulas/machine.hpp"

#include <utility>

namespace kullback::cpu::KULLBACK_ISA {
namespace {

constexpr int lanes = scores::lanes;
constexpr formula::dependence everything = ~0U;

void take(std::span<const bound_step> steps, formula::dependence changed, int count) {
  for (const bound_step& step : steps) {
    if ((step.depends & changed) == 0) continue;
    const column a = step.operands[0], b = step.operands[1], c = step.operands[2],
                 d = step.operands[3];
    double* result = step.result;
    switch (step.what) {
#define KULLBACK_CASE(name, operands, cost)                                                \
  case formula::operation::name:                                                           \
    for (std::ptrdiff_t i = 0; i < count; i += lanes)                                      \
      formula::operations::name<scores>(KULLBACK_FIRST_##operands(a[i], b[i], c[i], d[i])) \
          .store(result + i);                                                              \
    break;
      KULLBACK_FORMULA_OPERATIONS(KULLBACK_CASE)
#undef KULLBACK_CASE
      default:
        break;
    }
  }
}

/// Each step's result follows the columns that there are.
std::vector<bound_step> bind(std::span<const formula::step> steps, std::vector<column>& columns,
                             double* results, int capacity) {
  std::vector<bound_step> bound;
  bound.reserve(steps.size());
  for (const auto& [what, from, depends] : steps) {
    bound.push_back({what,
                     depends,
                     results,
                     {columns[from[0]], columns[from[1]], columns[from[2]], columns[from[3]]}});
    columns.push_back({results, 1});
    results += capacity;
  }
  return bound;
}

}  // namespace

prepared_block::prepared_block(const formula::program& compiled)
    : program(compiled), slots_(new scores[compiled.prepared.depends.size() * capacity / lanes]) {
  std::vector<column> columns;
  columns.reserve(compiled.prepared.depends.size());
  for (int i = 0; i < compiled.parameters(); ++i) columns.push_back({slot_at(i), 1});
  for (const double constant : compiled.prepared.constants) {
    double* own = slot_at(static_cast<int>(columns.size()));
    std::fill_n(own, capacity, constant);
    columns.push_back({own, 1});
  }
  steps_ =
      bind(compiled.prepared.steps, columns, slot_at(static_cast<int>(columns.size())), capacity);
}

void prepared_block::load(std::span<const family::values> candidates) {
  size_ = static_cast<int>(candidates.size());
  std::fill_n(changed_, size_, 0);
  changed_[0] = everything;
  for (int i = 0; i < program.parameters(); ++i) {
    double* values = slot_at(i);
    for (int at = 0; at < round_up(size_, lanes); ++at)
      values[at] = candidates[std::min(at, size_ - 1)][i];
    for (int at = 1; at < size_; ++at) changed_[at] |= values[at] != values[at - 1] ? 1U << i : 0;
  }
  take(steps_, everything, size_);
}

routine_runner::routine_runner(const prepared_block& block, const formula::routine& steps,
                               int capacity)
    : block_(block),
      slots_(new scores[steps.inputs.size() + (1 + steps.steps.size()) * capacity / lanes]) {
  std::vector<column> columns{{outcomes(), 1}};
  double* next = outcomes() + capacity;
  for (const int slot : steps.inputs) {
    inputs_.push_back({slot, block.program.prepared.depends[slot], next});
    columns.push_back({next, 0});
    next += lanes;
  }
  steps_ = bind(steps.steps, columns, next, capacity);
  for (const int slot : steps.outputs) outputs_.push_back(columns[slot]);
}

void routine_runner::run(int candidate, formula::dependence changed, int count) {
  for (const input& each : inputs_) {
    if (changed == everything || (each.depends & changed) != 0)
      scores(block_(each.slot, candidate)).store(each.vector);
  }
  take(steps_, changed, count);
}

routine_runner::routine_runner(const prepared_block& block, const formula::routine& steps)
    : block_(block), slots_(new scores[1 + steps.steps.size() * prepared_block::capacity / lanes]) {
  std::vector<column> columns{{outcomes(), 0}};
  for (const int slot : steps.inputs) columns.push_back(block.values_of(slot));
  steps_ = bind(steps.steps, columns, outcomes() + lanes, prepared_block::capacity);
  for (const int slot : steps.outputs) outputs_.push_back(columns[slot]);
}

void routine_runner::run_at(double x) {
  scores(x).store(outcomes());
  take(steps_, everything, block_.size());
}

integrand::integrand(const prepared_block& block)
    : block_(block), density_(block, block.program.far_density, formula::panel_size) {
  for (const formula::routine& each : block.program.features)
    features_.emplace_back(block, each, formula::panel_size);
}

void integrand::at(const double* x, int count, double* mantissas, double* exponents) {
  for (int i = 0; i < count; i += lanes) scores::load(x + i).store(density_.outcomes() + i);
  density_.run(candidate_, std::exchange(is_loaded_, true) ? formula::on_outcome : everything,
               count);
  for (int i = 0; i < count; i += lanes) {
    density_.output(0)[i].store(mantissas + i);
    density_.output(1)[i].store(exponents + i);
  }
}

void integrand::feature(int index, const double* x, double* heights) {
  routine_runner& own = features_[index];
  std::copy_n(x, formula::panel_size, own.outcomes());
  own.run(candidate_, everything, formula::panel_size);
  for (int i = 0; i < formula::panel_size; i += lanes) own.output(0)[i].store(heights + i);
}

formula::integral integrand::integrate(range cell, const formula::landmarks& marks,
                                       formula::bulk expected, int budget) {
  return formula::integrate<scores>(*this, cell, marks, expected, budget);
}

void integrand::find_landmarks(range covered, formula::bulk expected, formula::landmarks& found) {
  formula::find_landmarks<scores>(*this, covered, expected, found);
}

}  // namespace kullback::cpu::KULLBACK_ISA
