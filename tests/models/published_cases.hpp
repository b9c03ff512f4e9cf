#pragma once

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/models/samples.hpp"

// Maximum-likelihood fits to published data, solved in 40-digit arithmetic. Each case credits its
// data's source. Those whose data is under the GPL are not in the project, and are read from a
// folder beside it where there is one.

namespace kullback::testing {

class published_case {
 public:
  published_case(const std::filesystem::path& folder, nlohmann::json entry)
      : expected(std::move(entry)), id(expected["id"]), family(expected["family"]) {
    read_columns(folder / expected["file"].get<std::string>());
    const auto fixed = expected.value("fixed", nlohmann::json::object());
    for (const auto& item : fixed.items()) options.fixed[item.key()] = item.value();
    if (options.fixed.contains("minimum")) drop_outcomes_below(options.fixed["minimum"]);
    if (expected["kind"] == "bins") {
      columns_[0].push_back(columns_[1].back());
      options.model.truncate = range{columns_[0].front(), columns_[0].back()};
    }
  }

  data_set data() const {
    const std::string kind = expected["kind"];
    if (kind == "censored") return censored{columns_[0], columns_[1]};
    if (kind == "counts") return counts{columns_[0], columns_[1]};
    if (kind == "bins") return bins{columns_[0], columns_[2]};
    const numbers& values = column(expected.value("column", names_[0]));
    if (kind == "observations") return observations{values};
    return exposed{values, column(names_[0] == "size_factor" ? "size_factor" : "exposure")};
  }

  nlohmann::json expected;
  std::string id, family;
  fit_options options;

 private:
  void read_columns(const std::filesystem::path& path) {
    std::ifstream file(path);
    for (std::string line, cell; std::getline(file, line);) {
      const bool is_header = names_.empty();
      std::istringstream cells(line);
      for (std::size_t at = 0; std::getline(cells, cell, ','); ++at) {
        if (is_header) names_.push_back(cell.substr(0, cell.find('\r')));
        if (is_header) columns_.emplace_back();
        if (!is_header) columns_.at(at).push_back(std::stod(cell));
      }
    }
  }
  const numbers& column(const std::string& name) const {
    return columns_.at(std::ranges::find(names_, name) - names_.begin());
  }
  void drop_outcomes_below(double least) {
    for (std::size_t i = 0; i < columns_[0].size(); ++i) {
      if (columns_[0][i] < least) columns_[1][i] = 0;
    }
  }

  std::vector<std::string> names_;
  std::vector<numbers> columns_;
};

/// The cases of the project, or else those that only the folder beside it has.
inline std::vector<published_case> published_cases(bool beside = false) {
  const std::filesystem::path folder = beside ? "../shared/cases" : "tests/golden/fits";
  std::vector<published_case> cases;
  std::ifstream file(folder / "more_fits.json");
  if (!file) return cases;
  for (const auto& entry : nlohmann::json::parse(file)) {
    if (!beside || entry["source"].get<std::string>().find("GPL") != std::string::npos)
      cases.emplace_back(folder, entry);
  }
  return cases;
}

}  // namespace kullback::testing
