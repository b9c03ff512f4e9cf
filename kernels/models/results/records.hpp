#pragma once

#include "kernels/models/batch.hpp"
#include "kernels/models/family_traits.hpp"
#include "kullback/view.hpp"

// One data set's result, and its column of a table. `fields` lists each field once, for storing,
// loading and naming: it calls visit(name, the parameter or pair that it belongs to or -1, value).
// A field whose name starts with an underscore is what the host needs to put the result in words.

namespace kullback {

/// What the wording of any result needs.
struct explanation {
  data_kind kind = {};
  diagnosis why = {};
  /// The candidate to evaluate, or the one that the diagnosis is about.
  family::values model{};

  template <class Visit>
  KULLBACK_HD void fields(int parameters, Visit& visit) {
    visit("_kind", -1, kind);
    visit("_finding", -1, why.found);
    visit("_index", -1, why.index);
    visit("_first", -1, why.first);
    visit("_second", -1, why.second);
    for (int i = 0; i < parameters; ++i) visit("_model", i, model.at[i]);
  }
};

struct sweep_record {
  std::int64_t best_index = -1;
  double divergence = math::not_a_number;
  bool on_edge = false;
  double sample_size = math::not_a_number;
  double best[max_parameters] = {};
  explanation detail = {};

  template <class Visit>
  KULLBACK_HD void fields(const family_traits& family, Visit visit) {
    for (int i = 0; i < family.count; ++i) visit("", i, best[i]);
    visit("best_index", -1, best_index);
    visit("divergence", -1, divergence);
    visit("on_edge", -1, on_edge);
    visit("sample_size", -1, sample_size);
    detail.fields(family.count, visit);
  }
};

/// Where a parameter goes in a fit that has no optimum inside the domain.
enum class drift { none, to_lower, to_upper, undetermined };

/// The `drift` of each parameter.
struct drifts {
  std::int64_t bits = 0;

  KULLBACK_HD drift operator[](int i) const { return drift(bits >> 2 * i & 3); }
  KULLBACK_HD void set(int i, drift way) {
    bits = (bits & ~(std::int64_t{3} << 2 * i)) | std::int64_t(way) << 2 * i;
  }
};

struct estimate {
  double value = math::not_a_number, error = value, lower = value, upper = value;
};

/// Two parameters by position, the lesser first.
struct parameter_pair {
  int first, second;

  KULLBACK_HD static constexpr int among(int count) { return count * (count - 1) / 2; }
  KULLBACK_HD int index() const { return among(second) + first; }
};

/// Why a fit is its family's limit.
enum class limit_reason { none, no_better, collapsed, other_no_better };

struct fit_record {
  static constexpr double none = math::not_a_number;

  fit_status status = fit_status::failed;
  /// A family with an alternative parameter lists that last, unless it is fixed.
  estimate parameters[max_parameters + 1] = {};
  double divergence = none, sample_size = none, log_likelihood = none, aic = none, bic = none;
  double g_statistic = none, degrees_of_freedom = none, p_value = none;
  /// The model's share beyond the data's bins, if that is enough to bias the fit.
  double outside = 0;
  /// The standard deviation of a true model's divergence, if that is an estimate.
  double noise = 0;
  /// At a limit, the drifts and the detail are those of the simpler family.
  limit_reason limit = limit_reason::none;
  drifts drifting = {};
  explanation detail = {};
  /// Of each pair of the parameters; their errors give the rest.
  double covariances[parameter_pair::among(max_parameters)] = {};

  /// `listed` is how many parameters the table has.
  template <class Visit>
  KULLBACK_HD void fields(const family_traits& family, int listed, Visit visit) {
    for (int i = 0; i < listed; ++i) {
      visit("", i, parameters[i].value);
      visit("se", i, parameters[i].error);
      visit("lower", i, parameters[i].lower);
      visit("upper", i, parameters[i].upper);
    }
    visit("divergence", -1, divergence);
    visit("sample_size", -1, sample_size);
    visit("log_likelihood", -1, log_likelihood);
    visit("aic", -1, aic);
    visit("bic", -1, bic);
    visit("g_statistic", -1, g_statistic);
    visit("degrees_of_freedom", -1, degrees_of_freedom);
    visit("p_value", -1, p_value);
    visit("status", -1, status);
    for (int j = 1; j < listed; ++j) {
      for (int i = 0; i < j; ++i) {
        const parameter_pair pair{i, j};
        double& own = covariances[pair.index()];
        if (std::isnan(log_likelihood)) own = none;
        visit("cov", pair, own);
      }
    }
    visit("_outside", -1, outside);
    visit("_noise", -1, noise);
    visit("_limit", -1, limit);
    visit("_drifts", -1, drifting.bits);
    detail.fields(family.count, visit);
  }
};

/// A visitor that writes each field to the next row of a column.
struct to_column {
  matrix_view<double> table;
  std::int64_t column, row = 0;

  template <class Owner, class T>
  KULLBACK_HD void operator()(const char*, Owner, T value) {
    table(row++, column) = static_cast<double>(value);
  }
};

struct from_column {
  matrix_view<const double> table;
  std::int64_t column, row = 0;

  template <class Owner>
  KULLBACK_HD void operator()(const char*, Owner, double& value) {
    value = table(row++, column);
  }
  template <class T>
  requires(!std::is_same_v<T, double>) KULLBACK_HD void operator()(const char*, int, T& value) {
    value = static_cast<T>(static_cast<std::int64_t>(table(row++, column)));
  }
};

}  // namespace kullback
