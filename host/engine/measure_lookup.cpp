#include "host/engine/measure_lookup.hpp"

#include <array>
#include <cmath>

#include "host/engine/fail.hpp"
#include "kernels/measures/list.hpp"
#include "kullback/measure.hpp"

namespace kullback {

std::span<const measure_info> measures() {
  static constexpr auto all = [] {
    std::array<measure_info, measure::list::size> table{};
    int next = 0;
    measure::list::for_each([&]<class Measure>(Measure) {
      table[next++] = {Measure::name, Measure::summary, Measure::symmetric,
                       measure::fits_models<Measure>, Measure::rooted};
    });
    return table;
  }();
  return all;
}

int find_measure(std::string_view name) {
  int index = 0;
  int found = -1;
  measure::list::for_each([&]<class Measure>(Measure) {
    if (name == Measure::name || (!name.empty() && name == Measure::alias)) found = index;
    ++index;
  });
  if (found >= 0) return found;
  std::string known;
  for (const measure_info& info : measures()) {
    known += fmt::format("{}{}", known.empty() ? "" : ", ", info.name);
  }
  throw invalid_input(
      fault{.cause = cause::unknown_name,
            .problem = fmt::format("unknown measure '{}': use one of {}", name, known)});
}

double units_per_nat(std::optional<double> base) {
  if (!base) return 1;
  if (!(*base > 1) || std::isinf(*base)) fail("base must be a number above 1, not {}", *base);
  return 1 / std::log(*base);
}

std::string unit_of(std::string_view measure, std::optional<double> base) {
  std::string unit = "nats";
  if (base && units_per_nat(base) != 1) {
    unit = *base == 2 ? "bits" : fmt::format("base-{} units", *base);
  }
  measure::list::visit(find_measure(measure), [&]<class Measure>(Measure) {
    if (!Measure::has_unit) unit.clear();
    if (Measure::has_unit && Measure::rooted) unit = fmt::format("sqrt({})", unit);
  });
  return unit;
}

}  // namespace kullback
