#include "host/cli/options/formula_options.hpp"

#include <algorithm>
#include <cmath>

#include "host/cli/options/option_values.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

std::pair<std::string, std::string> split_setting(std::string_view option, std::string_view form,
                                                  text_value text) {
  const std::size_t equals = text.find('=');
  if (equals == text.npos) io::refuse("{} takes {}, not {}", option, form, io::quote(text));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

}  // namespace

void add_formula_options(command& to, arguments& into, bool with_start) {
  const auto family = [&into]() -> family_formula& {
    return into.formula ? *into.formula : into.formula.emplace();
  };
  to.heading("A family of your own");
  to.option("--formula", "TEXT",
            "The mass or density at x, up to a factor, such as 'exp(-x / tau)'",
            [=](text_value text) { family().formula = text; });
  to.option("--parameter", "NAME=LOWER:UPPER", "Once for each, with its open domain: tau=0:inf",
            [=](text_value text) {
              const auto [name, ends] =
                  split_setting("--parameter", "NAME=LOWER:UPPER, such as tau=0:inf", text);
              family().parameters.push_back({name, read_range("--parameter", ends)});
            })
      .list()
      .needs("--formula");
  to.option("--support", "LOWER:UPPER", "By default all numbers, or with --discrete 0:inf",
            [=](text_value text) { family().support = read_range("--support", text); })
      .needs("--formula");
  to.flag("--discrete", "The outcomes are whole numbers", [=] { family().discrete = true; });
  to.flag("--normalised", "The formula sums or integrates to 1, which is checked",
          [=] { family().normalised = true; });
  to.option("--cdf", "TEXT", "A formula for P(X <= x), which makes bins quicker",
            [=](text_value text) { family().cdf = text; })
      .needs("--formula");
  to.option("--name", "NAME", "What results and charts call the family", [=](text_value text) {
      family().name = text;
    }).needs("--formula");
  if (with_start) {
    to.option("--start", "NAME=VALUE", "Where the fit starts, if not everywhere",
              [=](text_value text) {
                const auto [name, value] =
                    split_setting("--start", "NAME=VALUE, such as tau=2", text);
                if (!family().start.emplace(name, read_number("--start", value)).second)
                  io::refuse("--start gives {} twice", io::quote(name));
              })
        .list()
        .needs("--formula");
  }
  to.heading("Options");
}

void define_formula(arguments& parsed) {
  if (!parsed.formula) return;
  family_formula& family = *parsed.formula;
  if (family.formula.empty())
    io::refuse("--formula is missing or empty, but other options describe it");
  for (const auto* settings : {&parsed.grid, &parsed.fixed}) {
    for (const std::string& setting : *settings) {
      const std::string name = setting.substr(0, setting.find('='));
      // In a ranking, it may be another family's.
      if (parsed.families.empty() &&
          std::ranges::count(family.parameters, name, &parameter_domain::name) == 0)
        family.parameters.push_back({name, {-HUGE_VAL, HUGE_VAL}});
    }
  }
  parsed.families.insert(parsed.families.begin(), define(family));
}

}  // namespace kullback::cli
