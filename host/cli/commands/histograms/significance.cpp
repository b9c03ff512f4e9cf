#include "kullback/significance.hpp"

#include <algorithm>
#include <numeric>

#include "host/cli/commands/commands.hpp"
#include "host/cli/commands/histograms/histogram_job.hpp"
#include "host/cli/report/result_stream.hpp"
#include "host/io/npy/npy.hpp"
#include "host/io/refuse.hpp"
#include "host/text/significance_fields.hpp"

namespace kullback::cli {
namespace {

enum field : std::uint8_t { divergence, noise_floor, lower, p_value, q_value, field_count };

/// `compare --significance`. The q-values need every row, so the results are held until the end.
class significance_command {
 public:
  explicit significance_command(session& session) : session_(session), job_(session) {
    io::align_rows(job_.p(), job_.q(), session.args().row_matching, session.reading());
    rows_ = job_.paired_rows();
    memory_.resize(rows_ * field_count);
    results_ = {memory_.data(), rows_, field_count};
  }

  void run() {
    const auto plotted = session_.row_to_plot(job_.named_side().names, rows_);
    job_.run("testing",
             [&](const auto&, const auto&, const block_options& blocks) { return test(blocks); });
    q_values(session_.engine(), column(p_value, 0, rows_), column(q_value, 0, rows_));
    session_.meter().clear();
    for (const destination& to : session_.destinations()) write(to);

    const std::vector<std::int64_t> worst = worst_rows();
    print_table(worst);
    for (std::int64_t row = 0; row < rows_; ++row) {
      if (!std::isinf(results_(row, divergence))) continue;
      job_.explain_infinite(job_.p_row(row), job_.q_row(row));
      break;
    }
    job_.print_facts();
    const std::int64_t drawn = plotted.value_or(worst.front());
    if (session_.plots())
      job_.plot_pair(job_.p_row(drawn), job_.q_row(drawn), results_(drawn, divergence));
  }

 private:
  vector_view<double> column(field which, std::int64_t first, std::int64_t count) const {
    return {&results_(first, which), count, field_count};
  }
  std::vector<bin_share> top_bins(std::int64_t row) {
    const std::int64_t count = session_.args().top_bins;
    return count == 0 ? std::vector<bin_share>()
                      : job_.top_bins(job_.p_row(row), job_.q_row(row), count);
  }

  verification test(const block_options& blocks) {
    const arguments& args = session_.args();
    const significance_options options{args.measure, args.base, args.pseudocount, args.model,
                                       args.seed};
    const std::int64_t step = std::max<std::int64_t>(1, blocks.bytes / (16 * job_.p().bins()));
    std::vector<double> scratch[2];
    verification checked;
    for (std::int64_t first = 0; first < rows_; first += step) {
      const std::int64_t count = std::min(step, rows_ - first);
      const auto block = [&](io::histograms& file, std::vector<double>& room) {
        const auto source = file.weights.source<double>();
        return source.rows == 1 ? source.read(0, 1, room) : source.read(first, count, room);
      };
      const auto p = block(job_.p(), scratch[0]), q = block(job_.q(), scratch[1]);
      const significance_results out{column(divergence, first, count),
                                     column(noise_floor, first, count), column(lower, first, count),
                                     column(p_value, first, count)};
      try {
        significance(session_.engine(), p, q, out, options);
      } catch (invalid_input& error) {
        if (error.row >= 0)
          error.row += error.argument == "p" ? job_.p_row(first) : job_.q_row(first);
        throw;
      }
      if (blocks.verify)
        checked = combined(checked, verify_divergence(p, q, out.divergence, job_.options()));
    }
    return checked;
  }

  /// As many as the table lists, and at least one.
  std::vector<std::int64_t> worst_rows() const {
    std::vector<std::int64_t> order(rows_);
    std::iota(order.begin(), order.end(), 0);
    const auto rank = [&](std::int64_t row) {
      return std::tuple(!differs(row), -results_(row, lower), results_(row, p_value), row);
    };
    const auto end = order.begin() + std::max<std::int64_t>(1, session_.rows_shown(rows_));
    std::partial_sort(order.begin(), end, order.end(), [&](std::int64_t left, std::int64_t right) {
      return rank(left) < rank(right);
    });
    return {order.begin(), end};
  }
  bool differs(std::int64_t row) const { return results_(row, q_value) <= false_discovery_rate; }

  void print_table(const std::vector<std::int64_t>& worst) {
    if (!session_.shows_table()) return;
    std::int64_t differing = 0;
    for (std::int64_t row = 0; row < rows_; ++row) differing += differs(row);
    session_.print(
        rows_ == 1
            ? fmt::format("{}, which is {} noise: the p-value is {}.",
                          amount(session_.quantity(), results_(0, divergence)),
                          differs(0) ? "more than" : "within the", figure(results_(0, p_value), 2))
            : fmt::format("{} of {} rows {} by more than noise, at a false-discovery rate of {}%.",
                          differing, rows_, differing == 1 ? "differs" : "differ",
                          100 * false_discovery_rate));
    text_table table("lrrrrrl");
    std::vector<std::string> cells{
        "row", session_.quantity().label(), "noise floor", "at least", "p-value", "q-value"};
    if (session_.args().top_bins > 0) cells.emplace_back("top bins");
    table.add(cells);
    for (const std::int64_t row : worst) {
      cells = {shown(job_.named_side().row_name(row))};
      for (int at = 0; at < field_count; ++at) cells.push_back(figure(results_(row, at), 3));
      std::string bins;
      for (const bin_share& share : top_bins(row))
        bins += (bins.empty() ? "" : ", ") + shown(job_.p().bin_name(share.bin));
      cells.push_back(bins);
      table.add(cells);
    }
    session_.print("\n" + table.str());
    session_.print_remainder(rows_, "row");
  }

  void write(const destination& to) {
    if (to.form == format::csv) return write_csv(to.out);
    if (to.form == format::json) return write_json(to.out);
    to.out.write(
        io::npy_header({'f', sizeof(double)}, std::vector<std::int64_t>{rows_, field_count}));
    write_elements(to.out, memory_.data(), rows_ * field_count);
  }

  void write_csv(io::output& out) {
    io::csv_writer csv(out);
    csv.text("row");
    for (const std::string_view name : text::significance_fields) csv.text(name);
    for (std::int64_t rank = 1; rank <= std::min(session_.args().top_bins, job_.p().bins()); ++rank)
      csv.text(fmt::format("top_bin_{}", rank));
    csv.end_row();
    for (std::int64_t row = 0; row < rows_; ++row) {
      csv.text(job_.named_side().row_name(row));
      for (int at = 0; at < field_count; ++at) csv.number(results_(row, at));
      for (const bin_share& share : top_bins(row)) csv.text(job_.p().bin_name(share.bin));
      csv.end_row();
    }
  }

  void write_json(io::output& out) {
    json_writer json(out);
    write_provenance(json.open('{'), session_);
    for (int at = 0; at < field_count; ++at) {
      // The divergences keep the key that they have without a test.
      json.key(at == divergence ? "divergences" : text::significance_fields[at]).open('[');
      for (std::int64_t row = 0; row < rows_; ++row) json.number(results_(row, at));
      json.close();
    }
    if (!job_.named_side().names.empty()) json.key("names").texts(job_.named_side().names);
    job_.write_binning(json);
    if (session_.args().top_bins > 0) {
      json.key("top_bins").open('[');
      for (std::int64_t row = 0; row < rows_; ++row) {
        json.open('[');
        for (const bin_share& share : top_bins(row))
          json.open('{').key("bin").text(job_.p().bin_name(share.bin)).close();
        json.close();
      }
      json.close();
    }
    json.close();
  }

  session& session_;
  histogram_job job_;
  std::int64_t rows_ = 0;
  std::vector<double> memory_;
  matrix_view<double> results_;
};

}  // namespace

void run_significance(session& session) {
  if (session.args().histograms.logits)
    io::refuse("--significance needs counts, which --logits are not");
  significance_command(session).run();
}

}  // namespace kullback::cli
