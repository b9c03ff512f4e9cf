#pragma once

#include <string_view>

#include "kullback/fit.hpp"

namespace kullback::text {

/// A fit's status as the command line and Python spell it.
constexpr std::string_view name_of(fit_status status) {
  switch (status) {
    case fit_status::converged:
      return "converged";
    case fit_status::boundary:
      return "boundary";
    case fit_status::not_converged:
      return "not_converged";
    case fit_status::failed:
      break;
  }
  return "failed";
}

}  // namespace kullback::text
