#include "kullback/fit.hpp"

#include "host/engine/fit/fit_groups.hpp"
#include "host/engine/models/data_group.hpp"
#include "host/engine/models/wording.hpp"

namespace kullback {
namespace {

std::vector<fit_result> read_all(const fit_setup& setup, matrix_view<const double> table) {
  std::vector<fit_result> results;
  results.reserve(table.columns);
  for (std::int64_t set = 0; set < table.columns; ++set) results.push_back(setup.read(table, set));
  return results;
}

}  // namespace

std::vector<std::string> fit_fields(std::string_view family, const fit_options& options) {
  const fit_setup setup(family, options);
  std::vector<std::string> names;
  fit_record().fields(setup.family.traits, setup.listed,
                      field_namer(names, [&](int i) { return setup.listed_name(i); }));
  return names;
}

void fit_into(context& context, const data_batch& batch, std::string_view family,
              matrix_view<double> table, const fit_options& options) {
  const fit_setup setup(family, options);
  const fit_target target{&setup, table};
  fit_batch(context, batch, {&target, 1});
}

std::vector<fit_result> read_fits(matrix_view<const double> table, std::string_view family,
                                  const fit_options& options) {
  const fit_setup setup(family, options);
  check_table(table, setup.fields, table.columns);
  if (table.device != host_memory) fail("copy the table to the host to read it");
  return read_all(setup, table);
}

std::vector<fit_result> fit(context& context, std::span<const data_set> batch,
                            std::string_view family, const fit_options& options) {
  const fit_setup setup(family, options);
  const host_fit_table fits(setup, batch.size());
  fit_batch(context, batch, {&fits.target, 1});
  return read_all(setup, fits.target.table);
}

fit_result fit(context& context, const data_set& data, std::string_view family,
               const fit_options& options) {
  const fit_setup setup(family, options);
  const host_fit_table fits(setup, 1);
  fit_batch(context, std::span(&data, 1), {&fits.target, 1});
  fit_result result = setup.read(fits.target.table, 0);
  if (result.status == fit_status::failed) throw invalid_input(result.why);
  return result;
}

}  // namespace kullback
