#pragma once

#include "host/python/binding/binding.hpp"
#include "kullback/divergence.hpp"

namespace kullback::python {

/// The package's `Scoring`: measure, base, pseudocount, whether p and q are logits, temperature.
using scoring = std::tuple<std::string, std::optional<double>, double, bool, bool, double>;

template <class Options = divergence_options>
Options options_of(const scoring& score) {
  const auto& [measure, base, pseudocount, p_logits, q_logits, temperature] = score;
  return {measure, base, pseudocount, {p_logits, q_logits}, temperature};
}

}  // namespace kullback::python
