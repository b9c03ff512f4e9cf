#pragma once

#include "host/engine/models/model_setup.hpp"
#include "kernels/models/results/records.hpp"
#include "kullback/error.hpp"

// What the stages found, in words.

namespace kullback {

/// Why a data set has no result. `doing` opens the reason for an infinite divergence.
fault fault_of(const explanation& detail, const model_setup& setup, std::string_view doing);

/// What a reader must know about a divergence from data of this kind; or nothing.
std::string_view note_on(data_kind kind, const cell_rules& rules);

/// A visitor of a record's fields that collects their names. `parameter` names one by position.
template <class Parameter>
auto field_namer(std::vector<std::string>& names, Parameter parameter) {
  return [&names, parameter](std::string_view figure, auto owner, auto) {
    const std::string name(figure);
    if constexpr (std::is_same_v<decltype(owner), parameter_pair>) {
      names.push_back(name + "(" + std::string(parameter(owner.first)) + "," +
                      std::string(parameter(owner.second)) + ")");
    } else {
      const std::string own(owner < 0 ? "" : parameter(owner));
      names.push_back(own.empty() || name.empty() ? own + name
                      : name[0] == '_'            ? name + "_" + own
                                                  : own + "_" + name);
    }
  };
}

}  // namespace kullback
