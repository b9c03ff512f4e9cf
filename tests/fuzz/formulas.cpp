// Feeds text to the parser and the compiler, which must refuse it or give steps that read only what
// has been computed.

#include <cstdlib>

#include "kernels/formula/program.hpp"
#include "kullback/error.hpp"

namespace {

using namespace kullback;

void require(bool holds) {
  if (!holds) std::abort();
}

void check_order(const std::vector<formula::step>& steps, int first_result) {
  for (const formula::step& step : steps) {
    require(step.what < formula::operation::constant);
    for (const int slot : step.operands) require(slot >= 0 && slot < first_result);
    ++first_result;
  }
}

void check(const formula::program& compiled) {
  const auto prepared = static_cast<int>(compiled.prepared.depends.size());
  check_order(compiled.prepared.steps, prepared - static_cast<int>(compiled.prepared.steps.size()));
  std::vector<formula::routine> all = compiled.features;
  all.insert(all.end(),
             {compiled.log_density, compiled.log_terms.functions, compiled.plain_density,
              compiled.density, compiled.far_density, compiled.edges.value_or(formula::routine{})});
  for (const formula::routine& each : all) {
    check_order(each.steps, each.first_result());
    for (const int slot : each.inputs) require(slot >= 0 && slot < prepared);
    for (const int slot : each.outputs)
      require(slot >= 0 && slot < each.first_result() + std::ssize(each.steps));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::string names[] = {"a", "b", "λ"};
  const bool discrete = size % 2 == 1;
  try {
    check(formula::compile({formula::parse(text, names, "the formula"),
                            {},
                            discrete ? family::counts : family::outcomes{family::real},
                            {family::real, family::positive, family::open_unit},
                            false}));
  } catch (const invalid_input& error) {
    require(error.cause != cause::bad_formula ||
            (error.value >= 1 && error.value <= static_cast<double>(size + 1)));
  }
  return 0;
}
