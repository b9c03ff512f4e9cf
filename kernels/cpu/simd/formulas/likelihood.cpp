#include "kernels/cpu/simd/formulas/likelihood.hpp"

namespace kullback::cpu::KULLBACK_ISA {

likelihood_sums::statistics likelihood_sums::load(std::span<const point> points) {
  statistics own;
  const int count = static_cast<int>(points.size());
  double* x = functions_.outcomes();
  for (int i = 0; i < count; ++i) {
    x[i] = points[i].at.x;
    own.weight += weights_[i] = points[i].weight;
    own.weighted_log += points[i].weight * points[i].log_weight;
  }
  std::fill(x + count, x + padded(count), x[count - 1]);
  std::fill(weights_ + count, weights_ + padded(count), 0);
  return own;
}

void likelihood_sums::update(int candidate, int count, std::vector<double>& means) {
  constexpr int lanes = scores::lanes;
  const formula::dependence changed = block_.changed(candidate);
  functions_.run(candidate, changed, count);
  for (int i = 0; i < std::ssize(means); ++i) {
    if ((terms_.depends[i] & changed) == 0) continue;
    const double* values = functions_.output(i).values;
    // Two chains of sums halve the wait.
    scores even = 0, odd = 0;
    int at = 0;
    for (; at + lanes < count; at += 2 * lanes) {
      even = mul_add(scores::load(weights_ + at), scores::load(values + at), even);
      odd = mul_add(scores::load(weights_ + at + lanes), scores::load(values + at + lanes), odd);
    }
    if (at < count) even = mul_add(scores::load(weights_ + at), scores::load(values + at), even);
    means[i] = sum_of_lanes(even + odd);
  }
}

double likelihood_sums::combine(int candidate, const std::vector<double>& means) const {
  double sum = 0;
  for (std::size_t i = 0; i < means.size(); ++i)
    sum += block_(terms_.coefficients[i], candidate) * means[i];
  return sum;
}

void likelihood_sums::add(std::span<const point> points, const double* log_totals, double* sums) {
  const auto add_candidate = [&](int candidate, const statistics& seen,
                                 const std::vector<double>& means) {
    const double offset = block_(terms_.constant, candidate) - log_totals[candidate];
    sums[candidate] += seen.weighted_log - (combine(candidate, means) + seen.weight * offset);
  };
  statistics* all = nullptr;
  bool is_known = false;
  if (terms_.is_sufficient() && !points.empty()) {
    const auto place = sufficient_.try_emplace(
        points.data(), statistics{0, 0, std::vector<double>(terms_.depends.size())});
    all = &place.first->second;
    is_known = !place.second;
  }
  std::vector<double> means(is_known ? 0 : terms_.depends.size());
  for (std::size_t first = 0; !is_known && first < points.size(); first += chunk) {
    const auto count = static_cast<int>(std::min<std::size_t>(chunk, points.size() - first));
    const statistics seen = load(points.subspan(first, count));
    for (int candidate = 0; candidate < (all != nullptr ? 1 : block_.size()); ++candidate) {
      update(candidate, count, means);
      if (all == nullptr) add_candidate(candidate, seen, means);
    }
    if (all == nullptr) continue;
    all->weight += seen.weight;
    all->weighted_log += seen.weighted_log;
    for (std::size_t i = 0; i < means.size(); ++i) all->means[i] += means[i];
  }
  for (int candidate = 0; all != nullptr && candidate < block_.size(); ++candidate)
    add_candidate(candidate, *all, all->means);
}

}  // namespace kullback::cpu::KULLBACK_ISA
