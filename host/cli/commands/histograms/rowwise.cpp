#include <algorithm>
#include <utility>

#include "host/cli/commands/commands.hpp"
#include "host/cli/commands/histograms/histogram_job.hpp"
#include "host/cli/commands/histograms/summary.hpp"
#include "host/cli/report/result_stream.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

/// One result for each row: a divergence between two files, or the entropy of one.
class rowwise_command {
 public:
  explicit rowwise_command(session& session) : session_(session), job_(session) {
    if (compares())
      io::align_rows(job_.p(), job_.q(), session.args().row_matching, session.reading());
    rows_ = job_.paired_rows();
    plotted_.row = session.row_to_plot(job_.named_side().names, rows_).value_or(-1);
  }

  void run() {
    std::vector<std::string> header{"row", session_.quantity().label()};
    if (top() > 0) header.insert(header.end(), {"bin", "p", "q", "contribution"});
    result_stream stream(session_, compares() ? "divergences" : "entropies", {rows_}, header);
    summarises_ = stream.writes_json() ? rows_ > 1 : session_.shows_table() && rows_ >= many_rows;
    job_.run("computing", [&]<class Rows>(const Rows& p, const Rows& q,
                                          const block_options& blocks) {
      using T = typename precision_of<Rows>::type;
      const auto sink = [&](const auto& block) { take(stream, block); };
      const divergence_options options = job_.options();
      return compares() ? divergence<T>(session_.engine(), p, q, sink, options, blocks)
                        : entropy<T>(session_.engine(), p, sink,
                                     {options.base, options.logits, options.temperature}, blocks);
    });
    if (summarises_) summary_.emplace(results_);
    if (counts_agreement())
      summary_->top_agreement = static_cast<double>(agreeing_) / static_cast<double>(rows_);
    stream.finish([&](json_writer& json) { write_rest(json); });
    print_table();
    if (std::isinf(largest_.value))
      job_.explain_infinite(job_.p_row(largest_.row), job_.q_row(largest_.row));
    job_.print_facts();
    if (session_.plots()) {
      const result& drawn = plotted_.row < 0 ? largest_ : plotted_;
      job_.plot_pair(job_.p_row(drawn.row), job_.q_row(drawn.row), drawn.value);
    }
  }

 private:
  struct result {
    std::int64_t row;
    double value;
  };

  /// Fewer are taken in at a glance.
  static constexpr std::int64_t many_rows = 10;

  bool counts_agreement() const { return summarises_ && compares() && job_.options().logits; }
  bool compares() const { return !job_.has_one_file(); }
  std::int64_t top() const { return session_.args().top_bins; }
  std::vector<bin_share> top_bins(std::int64_t row) {
    return job_.top_bins(job_.p_row(row), job_.q_row(row), top());
  }

  std::string row_name(std::int64_t row) { return job_.named_side().row_name(row); }

  template <class T>
  void take(result_stream& stream, const result_block<T>& block) {
    for (std::int64_t row = 0; row < block.values.rows; ++row)
      observe({block.first_row + row, block.values(row, 0)});
    if (counts_agreement()) {
      agreeing_ +=
          count_agreeing(job_.p().weights, job_.q().weights, block.first_row, block.values.rows);
    }
    stream.add<T>(block.values, [&](io::csv_writer& csv, std::int64_t row) {
      write_csv(csv, block.first_row + row, block.values(row, 0));
    });
  }

  void observe(result seen) {
    if (seen.value > largest_.value) largest_ = seen;
    if (seen.value < least_.value || seen.row == 0) least_ = seen;
    if (seen.row == plotted_.row) plotted_ = seen;
    infinite_ += std::isinf(seen.value);
    if (seen.row < rows_shown_) listed_.push_back(seen.value);
    if (summarises_) results_.push_back(seen.value);
  }

  template <class T>
  void write_csv(io::csv_writer& csv, std::int64_t row, T value) {
    const auto start_line = [&] {
      csv.text(row_name(row));
      csv.number(value);
    };
    if (top() == 0) {
      start_line();
      return csv.end_row();
    }
    for (const bin_share& share : top_bins(row)) {
      start_line();
      csv.text(job_.p().bin_name(share.bin));
      for (const double part : {share.p, share.q, share.contribution}) csv.number(part);
      csv.end_row();
    }
  }

  void write_rest(json_writer& json) {
    if (!job_.named_side().names.empty()) json.key("names").texts(job_.named_side().names);
    job_.write_binning(json);
    if (summary_) summary_->write(json);
    if (top() == 0) return;
    json.key("top_bins").open('[');
    for (std::int64_t row = 0; row < rows_; ++row) {
      json.open('[');
      for (const bin_share& share : top_bins(row)) {
        json.open('{').key("bin").text(job_.p().bin_name(share.bin));
        json.key("p").number(share.p).key("q").number(share.q);
        json.key("contribution").number(share.contribution).close();
      }
      json.close();
    }
    json.close();
  }

  void print_table() {
    const plot::quantity& quantity = session_.quantity();
    if (rows_ == 1) {
      session_.print(amount(quantity, largest_.value));
    } else {
      session_.print(
          fmt::format("Of {} rows, the largest is {}, with {}; the least is {}, with {}.", rows_,
                      row_title(job_.named_side(), largest_.row), amount(quantity, largest_.value),
                      row_title(job_.named_side(), least_.row), figure(least_.value)));
      if (infinite_ > 1) session_.print(fmt::format("{} rows are infinite.", infinite_));
      if (summary_ && rows_ >= many_rows) session_.print("\n" + summary_->table());
    }
    if (rows_ == 1 && top() == 0) return;

    text_table table(rows_ == 1 ? "lr" : "lrlr");
    const auto add = [&](std::vector<std::string> cells) {
      if (rows_ == 1) cells.erase(cells.begin(), cells.begin() + 2);
      if (top() == 0) cells.resize(2);
      table.add(cells);
    };
    add({"row", quantity.label(), "bin", "share of p", "share of q", "contribution"});
    for (std::int64_t row = 0; row < std::ssize(listed_); ++row) {
      std::string name = shown(row_name(row)), value = figure(listed_[row]);
      if (top() == 0) {
        add({name, value});
        continue;
      }
      for (const bin_share& share : top_bins(row)) {
        add({std::exchange(name, ""), std::exchange(value, ""), shown(job_.p().bin_name(share.bin)),
             figure(share.p), figure(share.q), figure(share.contribution)});
      }
    }
    session_.print("\n" + table.str());
    session_.print_remainder(rows_, "row");
  }

  session& session_;
  histogram_job job_;
  std::int64_t rows_ = 0, infinite_ = 0;
  std::int64_t rows_shown_ = session_.rows_shown(job_.paired_rows());
  result largest_{0, -1}, least_{0, 0}, plotted_{-1, 0};
  std::vector<double> listed_, results_;
  bool summarises_ = false;
  std::optional<summary> summary_;
  std::int64_t agreeing_ = 0;
};

}  // namespace

void run_compare(session& session) { rowwise_command(session).run(); }
void run_entropy(session& session) { rowwise_command(session).run(); }

}  // namespace kullback::cli
