#include <fmt/format.h>

#include "host/cli/commands/commands.hpp"
#include "host/cli/report/report.hpp"
#include "host/io/write/csv_writer.hpp"
#include "kullback/family.hpp"
#include "kullback/measure.hpp"

namespace kullback::cli {
namespace {

using text_rows = std::vector<std::vector<std::string>>;

/// `rows` starts with the header. `write_json` writes the members of one object.
template <class WriteJson>
void write_listing(session& session, const text_rows& rows, const WriteJson& write_json) {
  text_table table("l");
  for (const auto& row : rows) table.add(row);
  session.print(table.str());
  for (const destination& to : session.destinations()) {
    if (to.form == format::json) {
      json_writer json(to.out);
      write_json(json.open('{'));
      json.close();
      continue;
    }
    io::csv_writer csv(to.out);
    for (const auto& row : rows) {
      for (const std::string& cell : row) csv.text(cell);
      csv.end_row();
    }
  }
}

const char* yes_or_no(bool answer) { return answer ? "yes" : "no"; }

std::string describe_parameters(const family_info& family) {
  std::string text;
  for (const parameter_info& parameter : family.parameters) {
    text += fmt::format("{}{} in {}", text.empty() ? "" : "; ", parameter.name, parameter.domain);
    if (!parameter.alternative.empty()) text += fmt::format(" or {}", parameter.alternative);
    if (parameter.given) text += ", given";
  }
  return text;
}

}  // namespace

void list_families(session& session) {
  text_rows rows{{"family", "kind", "parameters"}};
  for (const family_info& family : families()) {
    rows.push_back({std::string(family.name), family.discrete ? "discrete" : "continuous",
                    describe_parameters(family)});
  }
  write_listing(session, rows, [](json_writer& json) {
    json.key("families").open('[');
    for (const family_info& family : families()) {
      json.open('{').key("name").text(family.name).key("discrete").boolean(family.discrete);
      json.key("summary").text(family.summary).key("parameters").open('[');
      for (const parameter_info& parameter : family.parameters) {
        json.open('{').key("name").text(parameter.name).key("domain").text(parameter.domain);
        json.key("alternative").text_or_null(parameter.alternative);
        json.key("given").boolean(parameter.given).close();
      }
      json.close().close();
    }
    json.close();
  });
}

void list_measures(session& session) {
  std::vector all(measures().begin(), measures().end());
  all.insert(all.end(), measures_with_parameter().begin(), measures_with_parameter().end());
  text_rows rows{{"measure", "symmetric", "fits models", "summary"}};
  for (const measure_info& measure : all) {
    rows.push_back({std::string(measure.name), yes_or_no(measure.symmetric),
                    yes_or_no(measure.fits_models), std::string(measure.summary)});
  }
  write_listing(session, rows, [](json_writer& json) {
    for (const auto& [key, listed] :
         {std::pair{"measures", measures()}, {"with_parameter", measures_with_parameter()}}) {
      json.key(key).open('[');
      for (const measure_info& measure : listed) {
        json.open('{').key("name").text(measure.name).key("summary").text(measure.summary);
        json.key("symmetric").boolean(measure.symmetric);
        json.key("fits_models").boolean(measure.fits_models).close();
      }
      json.close();
    }
  });
}

void list_devices(session& session) {
  const std::vector<device_info> found = devices();
  text_rows rows{{"device", "available", "description"}};
  for (const device_info& device : found) {
    rows.push_back({device.name, yes_or_no(device.available), device.description});
  }
  write_listing(session, rows, [&](json_writer& json) {
    json.key("devices").open('[');
    for (const device_info& device : found) {
      json.open('{').key("name").text(device.name).key("available").boolean(device.available);
      json.key("description").text(device.description).close();
    }
    json.close();
  });
}

}  // namespace kullback::cli
