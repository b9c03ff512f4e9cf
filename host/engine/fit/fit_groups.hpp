#pragma once

#include "host/engine/fit/fit_setup.hpp"

namespace kullback {

/// One family's fits, and where they go.
struct fit_target {
  const fit_setup* setup;
  matrix_view<double> table;
};

/// Fits each target's family to every data set, which is tabulated once for them all.
void fit_batch(context& engine, const data_batch& data, std::span<const fit_target> targets);

/// A table of fits in host memory.
class host_fit_table {
 public:
  host_fit_table(const fit_setup& setup, std::size_t sets)
      : values_(setup.fields * sets),
        target{&setup,
               {values_.data(), static_cast<std::int64_t>(setup.fields),
                static_cast<std::int64_t>(sets)}} {}
  host_fit_table(const host_fit_table&) = delete;
  host_fit_table& operator=(const host_fit_table&) = delete;

 private:
  std::vector<double> values_;

 public:
  const fit_target target;
};

}  // namespace kullback
