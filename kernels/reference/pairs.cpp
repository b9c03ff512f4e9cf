#include "kernels/reference/pairs.hpp"

#include <algorithm>

#include "kernels/progress.hpp"
#include "kernels/reference/kernels.hpp"

namespace kullback::reference {
namespace {

template <class T>
class sorted_search final : public prepared_database<T> {
 public:
  sorted_search(const context_options& options, std::string_view argument,
                matrix_view<const T> rows, const pair_rules& rules)
      : options_(options), rules_(rules), weights_(rows.rows * rows.columns) {
    const matrix_view<T> copy{weights_.data(), rows.rows, rows.columns};
    for (std::int64_t row = 0; row < rows.rows; ++row) {
      for (std::int64_t bin = 0; bin < rows.columns; ++bin) copy(row, bin) = rows(row, bin);
    }
    rows_ = histograms_of<T>(argument, copy, rules);
  }

  void search(std::optional<matrix_view<const T>> given, neighbours<T> out) override {
    const auto queries = given ? histograms_of("queries", *given, rules_) : rows_;
    const formula& measure = formula_of(rules_.measure);
    for (std::int64_t query = 0; query < std::ssize(queries); ++query) {
      std::vector<std::pair<T, std::int64_t>> ranked;
      for (std::int64_t row = 0; row < std::ssize(rows_); ++row) {
        if (!given && row == query) continue;
        ranked.emplace_back(measure(queries[query], rows_[row], rules_.units_per_nat).value, row);
      }
      std::sort(ranked.begin(), ranked.end());
      for (std::int64_t place = 0; place < out.values.columns; ++place) {
        std::tie(out.values(query, place), out.indices(query, place)) = ranked[place];
      }
      report_progress(options_, query + 1, std::ssize(queries));
    }
  }

 private:
  const context_options& options_;
  pair_rules rules_;
  std::vector<T> weights_;
  std::vector<histogram<T>> rows_;
};

template <class T>
void compare_all(const context_options& options, matrix_view<const T> p, matrix_view<const T> q,
                 matrix_view<T> out, const pair_rules& rules) {
  const auto p_rows = histograms_of("p", p, rules);
  const auto q_rows = histograms_of("q", q, rules);
  const formula& measure = formula_of(rules.measure);
  for (std::int64_t i = 0; i < p.rows; ++i) {
    for (std::int64_t j = 0; j < q.rows; ++j) {
      out(i, j) = static_cast<T>(measure(p_rows[i], q_rows[j], rules.units_per_nat).value);
    }
    report_progress(options, i + 1, p.rows);
  }
}

}  // namespace

std::unique_ptr<pair_kernels> make_pair_kernels(const context_options& options) {
  return std::make_unique<pair_kernels>(
      [&options](const auto&... arguments) { compare_all(options, arguments...); },
      [&options]<class T>(std::string_view argument, matrix_view<const T> rows,
                          const pair_rules& rules, std::optional<std::int64_t>) {
        return std::make_unique<sorted_search<T>>(options, argument, rows, rules);
      });
}

}  // namespace kullback::reference
