#include "host/io/layout/array_set.hpp"

#include "host/io/npy/npy.hpp"
#include "host/io/refuse.hpp"

namespace kullback::io {

data_sets read_array_set(input_file& file, const read_options& options, value_rule outcomes) {
  const layout_options& layout = options.layout;
  data_sets made;
  made.source = file.name();
  if (!layout.by.empty() || !layout.edges.empty() || layout.cumulative == true) {
    refuse("{}: {}, {} and {} need a text table; {} takes each row as counts", made.source,
           options.spell(option::by), options.spell(option::edges),
           options.spell(option::cumulative), options.spell(option::rows));
  }
  const bool has_limits = layout.censored.size() == 2;
  if (layout.transpose || (layout.censored.size() == 1 && layout.censored[0] != "none")) {
    refuse("{}: an array takes {}, or {} with {} or {}", made.source,
           options.spell(option::censored, "LOWER,UPPER"), options.spell(option::exposure),
           options.spell(option::column), options.spell(option::rows));
  }
  made.array = read_npy(file);
  if (made.array.rows() > 1) made.array = made.array.transposed();
  if (made.array.rows() > 1 && layout.column.empty() && !has_limits) {
    refuse(
        "{} has {} columns: number the observations or outcomes with {}, or pass {} if each row "
        "holds counts",
        made.source, made.array.rows(), options.spell(option::column), options.spell(option::rows));
  }
  const auto column = [&](const std::string& wanted, value_rule rule, number_buffer& copy) {
    const double number = parse_number(wanted).value_or(0);
    if (number < 1 || number > static_cast<double>(made.array.rows()) ||
        number != std::floor(number)) {
      refuse("{} has no column {}; they are numbered from 1 to {}", made.source, quote(wanted),
             made.array.rows());
    }
    const auto stored = made.array.view(std::lround(number) - 1, 1, made.converted).row(0);
    const bool in_place = made.array.rows() == 1;
    if (!in_place) copy = number_buffer(stored.size);
    for (std::int64_t row = 0; row < stored.size; ++row) {
      if (!objection(rule, stored[row]).empty()) {
        refuse("{}, index {}, column {}: {} {}", made.source, row, number, stored[row],
               explain(rule, stored[row], options));
      }
      if (!in_place) copy[row] = stored[row];
    }
    return std::span(in_place ? stored.data : copy.data(), stored.size);
  };
  const std::string amount =
      (layout.counts == "none" ? "" : layout.counts) + layout.weights + layout.density;
  const std::string value = has_limits              ? layout.censored[0]
                            : layout.column.empty() ? "1"
                                                    : layout.column;
  if (amount == value)
    refuse("{}: pass {} to take one column as counts of 0, 1, 2, …", made.source,
           options.spell(option::rows));
  const value_rule rule = has_limits               ? value_rule::edge
                          : layout.density.empty() ? outcomes
                                                   : value_rule::finite;
  const auto values = column(value, rule, made.values);
  std::span<const double> amounts;
  if (!amount.empty()) {
    made.reading = fmt::format("outcomes in column {}, amounts in column {}", value, amount);
    amounts = column(amount, amount == layout.counts ? value_rule::count : value_rule::weight,
                     made.amounts);
  }
  if (has_limits) {
    made.reading += fmt::format(", limits in columns {} and {}", value, layout.censored[1]);
    made.sets.emplace_back(
        censored{values, column(layout.censored[1], rule, made.partners), amounts});
  } else if (!layout.exposure.empty()) {
    made.reading += ", exposure in column " + layout.exposure;
    made.sets.emplace_back(
        exposed{values, column(layout.exposure, value_rule::finite, made.partners), amounts});
  } else if (amount.empty()) {
    made.sets.emplace_back(observations{values});
  } else {
    made.sets.push_back(layout.density.empty() ? data_set(counts{values, amounts})
                                               : data_set(kullback::density{values, amounts}));
  }
  return made;
}

}  // namespace kullback::io
