#include "kernels/cpu/formula_values.hpp"
#include "kernels/cpu/simd/formulas/machine.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

using formula::program;

constexpr int run_length = 64;

/// Callers ask many things of one candidate, so each thread keeps the last. A program is never
/// freed, so its address tells it from any other.
class single_candidate {
 public:
  static single_candidate& of(const program& compiled, const family::values& theta) {
    thread_local std::unique_ptr<single_candidate> last;
    const bool is_new = !last || &last->block.program != &compiled;
    if (is_new) last = std::make_unique<single_candidate>(compiled);
    if (is_new || !std::equal(theta.at, theta.at + compiled.parameters(), last->theta_.at)) {
      last->theta_ = theta;
      last->block.load({&theta, 1});
      last->function.choose(0);
      last->is_located_ = false;
    }
    return *last;
  }

  explicit single_candidate(const program& compiled) : block(compiled) {
    if (compiled.edges) edges.emplace(block, *compiled.edges);
  }

  const formula::landmarks& landmarks(formula::bulk expected) {
    const family::outcomes& support = block.program.stated.support;
    if (!is_located_)
      function.find_landmarks({support.ends.lower, support.end()}, expected, marks_);
    is_located_ = true;
    return marks_;
  }

  prepared_block block;
  integrand function{block};
  routine_runner log_density{block, block.program.log_density, run_length};
  std::optional<routine_runner> edges;

 private:
  family::values theta_{};
  formula::landmarks marks_;
  bool is_located_ = false;
};

void log_densities(const program& compiled, const family::values& theta, std::span<const double> x,
                   double* out) {
  routine_runner& runner = single_candidate::of(compiled, theta).log_density;
  for (std::size_t first = 0; first < x.size(); first += run_length) {
    const auto count = static_cast<int>(std::min<std::size_t>(run_length, x.size() - first));
    for (int i = 0; i < round_up(count, scores::lanes); ++i)
      runner.outcomes()[i] = x[first + std::min(i, count - 1)];
    runner.run(0, ~0U, count);
    for (int i = 0; i < count; i += scores::lanes)
      store_within(runner.output(0)[i], out + first + i, count - i);
  }
}

formula::integral integrate(const program& compiled, const family::values& theta, range cell,
                            formula::bulk expected) {
  single_candidate& own = single_candidate::of(compiled, theta);
  return own.function.integrate(cell, own.landmarks(expected), expected, formula::most_panels);
}

double closed_mass(const program& compiled, const family::values& theta, range cell) {
  std::optional<routine_runner>& edges = single_candidate::of(compiled, theta).edges;
  if (!edges) return math::not_a_number;
  const auto edge_at = [&](double x) {
    edges->run_at(x);
    return formula::closed_edge<double>{*edges->output(0).values, *edges->output(1).values,
                                        *edges->output(2).values};
  };
  const formula::closed_edge<double> lower = edge_at(cell.lower);
  const formula::closed_mass<double> found(lower, edge_at(cell.upper));
  return found.is_accurate() ? found.mass : math::not_a_number;
}

double rounding(const program& compiled, const family::values& theta) {
  return formula::rounding_of(
      single_candidate::of(compiled, theta).block(compiled.size_of_terms, 0), 0);
}

formula::landmarks landmarks_of(const program& compiled, const family::values& theta,
                                formula::bulk expected) {
  return single_candidate::of(compiled, theta).landmarks(expected);
}

}  // namespace

extern const formula_values formulas{log_densities, integrate, closed_mass, rounding, landmarks_of};

}  // namespace kullback::cpu::KULLBACK_ISA
