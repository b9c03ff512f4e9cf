#include <algorithm>

#include "kernels/progress.hpp"
#include "kernels/reference/formulas.hpp"
#include "kernels/reference/kernels.hpp"

namespace kullback::reference {
namespace {

std::int64_t rows_per_report(std::int64_t bins) { return 1 + 100'000 / bins; }

template <class T>
class sorted_search final : public prepared_database<T> {
 public:
  sorted_search(const context_options& options, const database_job<T>& job)
      : options_(options), rules_(job), values_(job.rows.rows * job.rows.columns) {
    const matrix_view<T> copy{values_.data(), job.rows.rows, job.rows.columns};
    for (std::int64_t row = 0; row < copy.rows; ++row) {
      for (std::int64_t bin = 0; bin < copy.columns; ++bin) copy(row, bin) = job.rows(row, bin);
    }
    rows_ = histograms_of<T>(job.argument, copy, job.format);
  }

  void search(std::optional<matrix_view<const T>> given, neighbours<T> out) override {
    const auto queries = given ? histograms_of("queries", *given, rules_.format) : rows_;
    const formula& measure = formula_of(rules_.measure);
    for (std::int64_t query = 0; query < std::ssize(queries); ++query) {
      std::vector<std::pair<T, std::int64_t>> ranked;
      for (std::int64_t row = 0; row < std::ssize(rows_); ++row) {
        if ((row + 1) % rows_per_report(rows_[row].size()) == 0)
          report_progress(options_, query, std::ssize(queries));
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
  comparison_rules rules_;
  std::vector<T> values_;
  std::vector<histogram<T>> rows_;
};

template <class T>
class reference_histograms final : public histogram_kernels<T> {
 public:
  explicit reference_histograms(const context_options& options) : options_(options) {}

  void rowwise(const rowwise_job<T>& job) override {
    job.check_on_host();
    const formula& measure = formula_of(job.measure);
    for (std::int64_t row = 0; row < job.out.size; ++row) {
      const histogram<T> p(job.p.row(row), job.format), q(job.q.row(row), job.format);
      job.out[row] = static_cast<T>(measure(p, q, job.units_per_nat).value);
      if ((row + 1) % rows_per_report(p.size()) == 0)
        report_progress(options_, row + 1, job.out.size);
    }
  }

  void pairwise(const pairwise_job<T>& job) override {
    const auto p = histograms_of("p", job.p, job.format), q = histograms_of("q", job.q, job.format);
    const formula& measure = formula_of(job.measure);
    for (std::int64_t i = 0; i < job.p.rows; ++i) {
      for (std::int64_t j = 0; j < job.q.rows; ++j) {
        job.out(i, j) = static_cast<T>(measure(p[i], q[j], job.units_per_nat).value);
      }
      report_progress(options_, i + 1, job.p.rows);
    }
  }

  std::unique_ptr<prepared_database<T>> prepare(const database_job<T>& job) override {
    return std::make_unique<sorted_search<T>>(options_, job);
  }

 private:
  const context_options& options_;
};

}  // namespace

backend open(const context_options& options) {
  return {"reference", for_each_type<reference_histograms>(options), make_model_kernels(options),
          make_significance_kernels(options)};
}

}  // namespace kullback::reference
