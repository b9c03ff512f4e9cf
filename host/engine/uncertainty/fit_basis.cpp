#include "host/engine/uncertainty/fit_basis.hpp"

#include "host/engine/fail.hpp"
#include "host/engine/fit/contest.hpp"

namespace kullback {
namespace {

fit_options options_of(const fit_result& result, fit_options options) {
  if (result.status == fit_status::failed)
    fail("the fit of {} has no model: {}", result.family, result.message);
  const family_definition& family = *find_family(result.family);
  std::erase_if(options.fixed,
                [&](const auto& entry) { return !has_parameter(family, entry.first); });
  options.model.truncate = result.fitted.truncate;
  return options;
}

}  // namespace

fit_basis::fit_basis(const data_set& given, const fit_options& asked, const fit_result& found)
    : result(found),
      options(options_of(found, asked)),
      setup(found.family, options),
      model(found.fitted),
      data(given) {
  if (!result.rounded) return;
  context host("cpu", {.threads = 1});
  data = rounded_.emplace(host, given, options.model).cells();
}

void fit_basis::check_same(const diagnosis& fault, double total) const {
  if (fault || total != result.sample_size) refuse_data();
}

void fit_basis::refuse_data() const {
  fail("the data is not what {} was fitted to, or has changed since", setup.family.name);
}

}  // namespace kullback
