#pragma once

#include "kernels/elements.hpp"
#include "tests/rowwise/rows.hpp"

namespace kullback::testing {

/// Rows of any type, and the exact values that they hold.
struct stored_table {
  /// `offset` elements lie before the first, which changes its alignment.
  stored_table(const table<double>& values, element type, int offset = 0)
      : exact(values), memory_(values.values.size() + offset) {
    view = {type, reinterpret_cast<char*>(memory_.data()) + offset * size_of(type), values.view()};
    visit_element(type, [&]<class Stored>(Stored) {
      for (std::int64_t at = 0; double& value : exact.values) {
        if constexpr (std::is_integral_v<Stored>) {
          using limits = std::numeric_limits<Stored>;
          value = std::clamp(value, static_cast<double>(limits::lowest()),
                             static_cast<double>(limits::max()));
        }
        value = widened<double>(static_cast<Stored*>(view.data)[at++] = narrowed<Stored>(value));
      }
    });
  }
  stored_table(const stored_table&) = delete;
  stored_table& operator=(const stored_table&) = delete;

  any_output view;
  table<double> exact;

 private:
  std::vector<double> memory_;
};

template <class T>
std::vector<T> results_of(context& engine, any_input p, any_input q,
                          const divergence_options& options = {}, const row_options& rows = {}) {
  std::vector<T> results(std::max(p.rows, q.rows), T(-1));
  divergence(engine, p, q, vector_view<T>{results.data(), std::ssize(results)}, options, rows);
  return results;
}

/// Whether results are within the bound for their type, for the values as they are stored.
template <class T>
::testing::AssertionResult Holds(context& engine, const stored_table& p, const stored_table& q,
                                 const divergence_options& options) {
  const std::vector<T> found = results_of<T>(engine, p.view, q.view, options);
  const table<T> left{p.exact.rows, p.exact.bins, {p.exact.values.begin(), p.exact.values.end()}};
  const table<T> right{q.exact.rows, q.exact.bins, {q.exact.values.begin(), q.exact.values.end()}};
  const verification report =
      verify_divergence(left.view(), right.view(), {found.data(), std::ssize(found)}, options);
  if (report.passed()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << options.measure << ", " << left.bins << " bins, row " << report.worst_index << ": "
         << found[report.worst_index] << " is off by " << report.error << ", bound "
         << report.bound;
}

/// Values and gradients of some rows, by both sides unless one is left out.
template <class T>
struct differentiated {
  differentiated(context& engine, any_input p, any_input q, const divergence_options& options,
                 sides by = true, row_options rows = {}, std::vector<T> upstream = {})
      : by_p{std::max(p.rows, q.rows), p.columns}, by_q(by_p) {
    std::vector<saved_row> saved(by_p.rows);
    rows.saved = {{saved.data(), by_p.rows}, by};
    results = results_of<T>(engine, p, q, options, rows);
    upstream.resize(by_p.rows, 1);
    const auto into = [](table<T>& gradient, bool wanted) {
      return wanted ? matrix_view<T>{gradient.values.data(), gradient.rows, gradient.bins}
                    : any_output{};
    };
    divergence_backward(engine, p, q, rows.saved, vector_view<T>{upstream.data(), by_p.rows},
                        {into(by_p, by.p), into(by_q, by.q)}, options);
  }

  std::vector<T> results;
  table<T> by_p, by_q;
};

}  // namespace kullback::testing
