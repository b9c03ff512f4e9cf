#include "host/engine/measure_lookup.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "host/engine/fail.hpp"
#include "host/text/numbers.hpp"
#include "kernels/measures/list.hpp"
#include "kullback/measure.hpp"

namespace kullback {
namespace {

constexpr auto every_measure = [] {
  std::array<measure_info, measure::list::size> table{};
  int next = 0;
  measure::list::for_each([&]<class Measure>(Measure) {
    table[next++] = {Measure::name, Measure::summary, Measure::symmetric,
                     measure::fits_models<Measure>, Measure::rooted};
  });
  return table;
}();

constexpr std::size_t without_parameter = std::ranges::count_if(
    every_measure, [](const measure_info& info) { return info.name.find(':') == info.name.npos; });

[[noreturn]] void refuse_unknown(std::string_view name) {
  std::string known;
  for (const measure_info& info : every_measure)
    known += fmt::format("{}{}", known.empty() ? "" : ", ", info.name);
  throw invalid_input(
      fault{.cause = cause::unknown_name,
            .problem = fmt::format("unknown measure '{}': use one of {}", name, known)});
}

/// For a name that begins as `Measure::name` does, up to its colon.
template <class Measure>
measure_choice with_parameter_in(std::string_view name, int index) {
  const std::size_t start = std::min(Measure::name.find(':') + 1, name.size());
  const auto parameter = text::parse_plain(name.substr(start), '.');
  const auto chosen = measure::with_parameter<Measure>(parameter.value_or(NAN));
  if (!chosen.is_in_domain()) {
    fail("the measure '{}' must be written {}, where {} is a number {}", name, Measure::name,
         Measure::name.back(), Measure::domain);
  }
  return chosen.special_case().empty() ? measure_choice{index, *parameter}
                                       : choose_measure(chosen.special_case());
}

}  // namespace

std::span<const measure_info> measures() {
  return std::span(every_measure).first(without_parameter);
}

std::span<const measure_info> measures_with_parameter() {
  return std::span(every_measure).subspan(without_parameter);
}

const measure_info& describe_measure(measure_choice chosen) { return every_measure[chosen.index]; }

const measure_info& describe_measure(std::string_view name) {
  return describe_measure(choose_measure(name));
}

measure_choice choose_measure(std::string_view name) {
  const auto stem = [](std::string_view whole) { return whole.substr(0, whole.find(':')); };
  std::optional<measure_choice> found;
  int index = 0;
  measure::list::for_each([&]<class Measure>(Measure) {
    if constexpr (std::is_empty_v<Measure>) {
      if (name == Measure::name || (!name.empty() && name == Measure::alias)) found = {index};
    } else if (!found && stem(name) == stem(Measure::name)) {
      found = with_parameter_in<Measure>(name, index);
    }
    ++index;
  });
  if (!found) refuse_unknown(name);
  return *found;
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
