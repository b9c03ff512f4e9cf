#include "kernels/reference/sparse.hpp"

#include "kernels/interface/sparse.hpp"
#include "kernels/progress.hpp"
#include "kernels/reference/kernels.hpp"

namespace kullback::reference {

sparse_histograms::sparse_histograms(std::string_view argument, const any_rows& source,
                                     double pseudocount)
    : bins_(source.columns), pseudocount_(pseudocount) {
  rows_.append(argument, source, 0, source.rows, pseudocount);
  for (std::int64_t row = 0; row < size(); ++row) {
    careful_sum total;
    total.add(pseudocount_ * bins_);
    for (std::int64_t at = rows_.starts[row]; at < rows_.starts[row + 1]; ++at)
      total.add(rows_.weights[at]);
    totals_.push_back(total.value());
  }
}

bounded sparse_histograms::compare(const textbook_measure& measure, std::int64_t i,
                                   const sparse_histograms& other, std::int64_t j,
                                   double units_per_nat, tolerance allowed) const {
  const canonical_rows &left = rows_, &right = other.rows_;
  std::vector<bin> p, q;
  std::int64_t a = left.starts[i], b = right.starts[j];
  while (a < left.starts[i + 1] || b < right.starts[j + 1]) {
    const std::int64_t p_bin = a < left.starts[i + 1] ? left.bins[a] : bins_;
    const std::int64_t q_bin = b < right.starts[j + 1] ? right.bins[b] : bins_;
    p.push_back(mass(i, p_bin <= q_bin ? left.weights[a++] : 0));
    q.push_back(other.mass(j, q_bin <= p_bin ? right.weights[b++] : 0));
  }
  const std::int64_t others = bins_ - std::ssize(p);
  if (others > 0) {
    p.push_back(mass(i, 0));
    q.push_back(other.mass(j, 0));
  }
  return measure.finish(measure.in_nats(p, q, std::max<real>(others, 1)), units_per_nat, allowed);
}

namespace {

class every_pair final : public sparse_database {
 public:
  every_pair(const context_options& options, const sparse_database_job& job)
      : options_(options),
        rules_(job),
        measure_(textbook_measure::of(job.measure)),
        rows_(job.argument, job.rows, job.q_format.pseudocount) {}

  void pairwise(const std::optional<any_rows>& given, const any_output& out) override {
    const sparse_histograms p = given_or_own("p", given);
    for (std::int64_t i = 0; i < p.size(); ++i) {
      for (std::int64_t j = 0; j < rows_.size(); ++j) set_value(out, i, j, result(p, i, j));
      report_progress(options_, i + 1, p.size());
    }
  }

  void search(const std::optional<any_rows>& given, const any_output& values,
              matrix_view<std::int64_t> indices) override {
    const sparse_histograms queries = given_or_own("queries", given);
    for (std::int64_t query = 0; query < queries.size(); ++query) {
      std::vector<std::pair<double, std::int64_t>> ranked;
      for (std::int64_t row = 0; row < rows_.size(); ++row) {
        if (!given && row == query) continue;
        const double value = result(queries, query, row);
        ranked.emplace_back(values.type == element::float32 ? static_cast<float>(value) : value,
                            row);
      }
      std::sort(ranked.begin(), ranked.end());
      for (std::int64_t place = 0; place < values.columns; ++place) {
        set_value(values, query, place, ranked[place].first);
        indices(query, place) = ranked[place].second;
      }
      report_progress(options_, query + 1, queries.size());
    }
  }

 private:
  sparse_histograms given_or_own(std::string_view argument,
                                 const std::optional<any_rows>& given) const {
    return given ? sparse_histograms(argument, *given, rules_.p_format.pseudocount) : rows_;
  }
  double result(const sparse_histograms& p, std::int64_t i, std::int64_t j) const {
    return static_cast<double>(p.compare(measure_, i, rows_, j, rules_.units_per_nat).value);
  }

  const context_options& options_;
  comparison_rules rules_;
  textbook_measure measure_;
  sparse_histograms rows_;
};

class reference_sparse final : public sparse_kernels {
 public:
  explicit reference_sparse(const context_options& options) : options_(options) {}

  void rowwise(const sparse_rowwise_job& job) override {
    const sparse_histograms p("p", job.p, job.p_format.pseudocount);
    const sparse_histograms q("q", job.q, job.q_format.pseudocount);
    const textbook_measure measure = textbook_measure::of(job.measure);
    for (std::int64_t row = 0; row < job.out.rows; ++row) {
      const bounded found =
          p.compare(measure, row % p.size(), q, row % q.size(), job.units_per_nat);
      set_value(job.out, row, 0, static_cast<double>(found.value));
      if (row % 64 == 63) report_progress(options_, row + 1, job.out.rows);
    }
  }

  std::unique_ptr<sparse_database> prepare(const sparse_database_job& job) override {
    return std::make_unique<every_pair>(options_, job);
  }

 private:
  const context_options& options_;
};

}  // namespace

std::unique_ptr<sparse_kernels> make_sparse_kernels(const context_options& options) {
  return std::make_unique<reference_sparse>(options);
}

}  // namespace kullback::reference
