#include <algorithm>

#include "kernels/progress.hpp"
#include "kernels/reference/gradients.hpp"
#include "kernels/reference/kernels.hpp"
#include "kernels/reference/measures.hpp"

namespace kullback::reference {
namespace {

std::int64_t rows_per_report(std::int64_t bins) { return 1 + 100'000 / bins; }

/// It saves no totals, but only that the row is good.
saved_row compare_row(const rowwise_job& job, const textbook_measure& measure,
                      std::int64_t row) try {
  const std::vector<double> p = row_of(job.p, row), q = row_of(job.q, row);
  const auto checked = [&](const std::vector<double>& values, row_format format) {
    return histograms_of<double>({}, {values.data(), 1, job.p.columns}, format)[0];
  };
  const real result =
      measure(checked(p, job.p_format), checked(q, job.q_format), job.units_per_nat).value;
  return {1, 0, 1, 0, static_cast<double>(result)};
} catch (const invalid_input&) {
  return {std::nan(""), 0, 0, 0, std::nan("")};
}

template <class T>
class sorted_search final : public prepared_database<T> {
 public:
  sorted_search(const context_options& options, const database_job<T>& job)
      : options_(options), rules_(job), values_(job.rows.rows * job.rows.columns) {
    const matrix_view<T> copy{values_.data(), job.rows.rows, job.rows.columns};
    for (std::int64_t row = 0; row < copy.rows; ++row) {
      for (std::int64_t bin = 0; bin < copy.columns; ++bin) copy(row, bin) = job.rows(row, bin);
    }
    rows_ = histograms_of<T>(job.argument, copy, job.format_of(job.argument));
  }

  void search(std::optional<matrix_view<const T>> given, neighbours<T> out) override {
    const auto queries = given ? histograms_of("queries", *given, rules_.p_format) : rows_;
    const textbook_measure& measure = textbook_measure::of(rules_.measure);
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

  void rowwise(const rowwise_job& job) override {
    if (job.check) job.check_on_host();
    const textbook_measure measure = textbook_measure::of(job.measure);
    each_row(job, [&](std::int64_t row) {
      const saved_row found = job.includes(row) ? compare_row(job, measure, row) : saved_row{};
      set_value(job.out, row, 0, found.result);
      if (job.saved.data != nullptr) job.saved[row] = found;
    });
  }

  void gradient(const gradient_job& job) override {
    each_row(job, [&](std::int64_t row) { differentiate_row(job, row); });
  }

  void pairwise(const pairwise_job<T>& job) override {
    const auto p = histograms_of("p", job.p, job.p_format),
               q = histograms_of("q", job.q, job.q_format);
    const textbook_measure& measure = textbook_measure::of(job.measure);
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
  template <class Work>
  void each_row(const paired_rows& job, const Work& work) const {
    for (std::int64_t row = 0; row < job.p.rows; ++row) {
      work(row);
      if ((row + 1) % rows_per_report(job.p.columns) == 0)
        report_progress(options_, row + 1, job.p.rows);
    }
  }

  const context_options& options_;
};

}  // namespace

backend open(const context_options& options) {
  return {"reference", for_each_type<reference_histograms>(options), make_model_kernels(options),
          make_significance_kernels(options), make_sparse_kernels(options)};
}

}  // namespace kullback::reference
