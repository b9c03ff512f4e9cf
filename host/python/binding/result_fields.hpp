#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <unordered_map>

#include "host/python/binding/arrays.hpp"
#include "kullback/family.hpp"

namespace kullback::python {

/// One lasting Python string for each of the few names that results use, so that a call neither
/// makes nor hashes them.
inline nb::handle interned(std::string_view name) {
  static std::unordered_map<std::string_view, nb::handle> known;
  if (const auto found = known.find(name); found != known.end()) return found->second;
  PyObject* text = nb::cast(name).release().ptr();
  PyUnicode_InternInPlace(&text);
  return known[nb::cast<std::string_view>(nb::handle(text))] = text;
}

/// Gathers results into a dict, field by field. One result gives plain values, with None for what
/// does not exist. A batch gives columns, with NaN for a number that does not exist.
template <class Result>
class result_fields {
 public:
  result_fields(std::span<const Result> results, bool batch) : results_(results), batch_(batch) {}

  nb::dict dict() const { return fields_; }

  /// For one result.
  template <class Field>
  void number(std::string_view name, Field field) {
    fields_[interned(name)] = or_none(std::invoke(field, results_.front()));
  }

  template <class Field>
  void text(std::string_view name, Field field) {
    if (!batch_) {
      fields_[interned(name)] = or_none(std::string_view(std::invoke(field, results_.front())));
      return;
    }
    nb::list column;
    std::string_view latest;
    nb::object shared = nb::none();  // A run of equal texts is one Python object.
    for (const Result& result : results_) {
      if (const std::string_view next = std::invoke(field, result); next != latest) {
        latest = next;
        shared = or_none(next);
      }
      column.append(shared);
    }
    fields_[interned(name)] = nb::module_::import_("numpy").attr("array")(column, "object");
  }

  template <class Field>
  void parameters(std::string_view name, Field field) {
    nb::dict by_name;
    if (batch_) {
      std::vector<std::string_view> order;
      std::map<std::string_view, std::vector<double>> columns;
      for (std::size_t row = 0; row < results_.size(); ++row) {
        for (const named_value& entry : std::invoke(field, results_[row])) {
          const auto [column, is_new] = columns.try_emplace(
              entry.name, results_.size(), std::numeric_limits<double>::quiet_NaN());
          if (is_new) order.push_back(entry.name);
          column->second[row] = entry.value;
        }
      }
      for (const auto key : order) by_name[interned(key)] = to_numpy(std::move(columns[key]));
    } else {
      for (const named_value& entry : std::invoke(field, results_.front())) {
        by_name[interned(entry.name)] = or_none(entry.value);
      }
    }
    fields_[interned(name)] = by_name;
  }

 private:
  static nb::object or_none(std::string_view text) {
    return text.empty() ? nb::none() : nb::cast(text);
  }
  template <class T>
  static nb::object or_none(T value) {
    return std::isnan(static_cast<double>(value)) ? nb::none() : nb::cast(value);
  }

  std::span<const Result> results_;
  bool batch_;
  nb::dict fields_;
};

}  // namespace kullback::python
