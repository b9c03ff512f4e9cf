#include "host/engine/models/quantile_table.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "host/engine/fail.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {
namespace {

constexpr int degree = inverse_piece::degree;
constexpr double tolerance = 1e-10;
/// A stretch of no more outcomes than this gets a piece for each.
constexpr double few_outcomes = 64;

/// Outcomes at even steps of the log-odds, out to tails of 1e-12 or as far as doubles reach.
std::vector<double> first_edges(const distribution& model) {
  constexpr double largest = std::numeric_limits<double>::max() / 4;
  constexpr int farthest = 28, stride = 4;
  range room = model.ends();
  if (!model.discrete()) {
    const double least = std::numeric_limits<double>::min();
    room = {std::max(std::nextafter(room.lower, room.upper), room.lower + least),
            std::min(std::nextafter(room.upper, room.lower), room.upper - least)};
  }
  const double median = model.at_log_odds(0);
  std::vector<double> edges{median};
  for (const int way : {-1, 1}) {
    double x = median;
    for (int odds = stride; odds <= farthest; odds += stride)
      edges.push_back(x = model.at_log_odds(way * odds, x));
  }
  for (double& x : edges) {
    if (std::isnan(x)) fail("the quantiles of this {} cannot be found", model.family.name);
    x = std::min(std::max({x, room.lower, -largest}), std::min(room.upper, largest));
  }
  std::ranges::sort(edges);
  if (model.discrete()) ++edges.back();
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

/// Chebyshev's points. Every other one is a node, and those between test the polynomial.
std::vector<double> points_within(double lower, double upper, bool discrete) {
  std::vector<double> x(2 * degree + 1, upper);
  for (int i = 0; i < 2 * degree; ++i) {
    const double rise = (upper - lower) * (1 - std::cos(std::numbers::pi * i / (2 * degree))) / 2;
    x[i] = lower + (discrete ? std::round(rise) : rise);
  }
  return x;
}

/// Fills in the polynomial through the nodes, and returns whether it passes the tests.
bool interpolate(const std::vector<double>& x, const std::vector<double>& masses, double mass,
                 inverse_piece& piece) {
  double way[2 * degree + 1] = {}, differences[degree + 1];
  for (int i = 0; i < 2 * degree; ++i) way[i + 1] = way[i] + masses[i] / mass;
  for (std::size_t i = 0; i <= degree; ++i) differences[i] = x[2 * i] - x[0];
  for (std::size_t order = 1; order <= degree; ++order) {
    for (std::size_t i = degree; i >= order; --i)
      differences[i] = (differences[i] - differences[i - 1]) / (way[2 * i] - way[2 * (i - order)]);
  }
  // From Newton's form to powers.
  for (std::size_t node = degree - 1; node > 0; --node) {
    for (std::size_t i = node; i < degree; ++i)
      differences[i] -= way[2 * node] * differences[i + 1];
  }
  std::copy_n(differences + 1, degree, piece.coefficients + 1);
  for (int i = 1; i < 2 * degree; ++i) {
    const double miss = std::abs(piece.rise(way[i]) - (x[i] - x[0])) / (x[i + 1] - x[i - 1]);
    if (!(miss < 0.1 && miss * (masses[i - 1] + masses[i]) < tolerance / 2)) return false;
  }
  return true;
}

}  // namespace

quantile_table::quantile_table(const distribution& model) : discrete_(model.discrete()) {
  const std::vector<double> edges = first_edges(model);
  add_outcome(edges.front(), std::exp(model.log_mass(-math::infinity, edges.front())));
  for (std::size_t i = 1; i < edges.size(); ++i) cover(model, edges[i - 1], edges[i]);
  add_outcome(edges.back() - (discrete_ ? 1 : 0),
              std::exp(model.log_mass(edges.back(), math::infinity)));
  if (!(std::abs(total_ - 1) < 1e-6))
    fail("the masses of this {} add up to {}, so nothing can be drawn", model.family.name, total_);
  for (inverse_piece& piece : pieces) piece.start /= total_, piece.inverse_width *= total_;
  pieces.push_back({.start = 2});

  guide.resize(std::bit_ceil(16 * pieces.size()));
  for (std::size_t slot = 0, at = 0; slot < guide.size(); ++slot) {
    while (pieces[at + 1].start * static_cast<double>(guide.size()) <= static_cast<double>(slot))
      ++at;
    guide[slot] = static_cast<std::int32_t>(at);
  }
}

void quantile_table::add(inverse_piece piece, double mass) {
  if (mass < 1e-20) return;
  piece.start = total_;
  if (piece.greatest > piece.coefficients[0]) piece.inverse_width = 1 / mass;
  pieces.push_back(piece);
  total_ += mass;
}

void quantile_table::cover(const distribution& model, double lower, double upper) {
  cpu::allow_cancelling();
  if (discrete_ && upper - lower <= few_outcomes && std::abs(upper) < 0x1p53) {
    for (int i = 0; i < upper - lower; ++i)
      add_outcome(lower + i, std::exp(model.log_pdf(lower + i)));
    return;
  }
  const std::vector<double> x = points_within(lower, upper, discrete_);
  const bool divisible = std::ranges::adjacent_find(x, std::greater_equal()) == x.end();
  const std::vector<double> masses = model.masses(divisible ? x : std::vector{lower, upper});
  const double mass = std::accumulate(masses.begin(), masses.end(), 0.);
  inverse_piece piece{.coefficients = {lower, upper - lower},
                      .greatest = discrete_ ? upper - 1 : upper};
  if (!divisible || !(mass > tolerance / 2) || interpolate(x, masses, mass, piece))
    return add(piece, mass);

  const bool spans_decades = (lower > 0 && upper > 4 * lower) || (upper < 0 && lower < 4 * upper);
  double middle = x[degree];
  if (spans_decades)
    middle = std::copysign(std::sqrt(std::abs(lower)) * std::sqrt(std::abs(upper)), lower);
  if (discrete_) middle = std::round(middle);
  cover(model, lower, middle);
  cover(model, middle, upper);
}

}  // namespace kullback
