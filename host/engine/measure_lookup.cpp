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
                       measure::fits_models<Measure>};
    });
    return table;
  }();
  return all;
}

int find_measure(std::string_view name) {
  for (int index = 0; index < measure::list::size; ++index) {
    if (measures()[index].name == name) return index;
  }
  std::string known;
  for (const measure_info& info : measures()) {
    known += fmt::format("{}{}", known.empty() ? "" : ", ", info.name);
  }
  fail("unknown measure '{}': use one of {}", name, known);
}

double units_per_nat(std::optional<double> base) {
  if (!base) return 1;
  if (!(*base > 1) || std::isinf(*base)) fail("base must be a number above 1, not {}", *base);
  return 1 / std::log(*base);
}

std::string unit_of(std::string_view measure, std::optional<double> base) {
  find_measure(measure);
  if (units_per_nat(base) == 1) return "nats";
  return *base == 2 ? "bits" : fmt::format("base-{} units", *base);
}

}  // namespace kullback
