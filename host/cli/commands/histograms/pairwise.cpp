#include <algorithm>

#include "host/cli/commands/commands.hpp"
#include "host/cli/commands/histograms/histogram_job.hpp"
#include "host/cli/report/result_stream.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

constexpr std::int64_t most_table_columns = 8;

/// The matrix of all pairs, written in bands of rows.
class pairwise_command {
 public:
  explicit pairwise_command(session& session)
      : session_(session),
        job_(session),
        rows_(job_.p().rows()),
        columns_(job_.q().rows()),
        table_("lr") {
    if (session.plots()) chart_.emplace(rows_, columns_, session.args().by_cluster);
  }

  void run() {
    const auto writes_csv = [](const destination& to) { return to.form == format::csv; };
    const auto& destinations = session_.destinations();
    result_stream stream(
        session_, "divergences", {rows_, columns_},
        header(std::any_of(destinations.begin(), destinations.end(), writes_csv) ? columns_ : 0));
    std::vector<std::string> heading = header(columns_shown());
    std::transform(heading.begin(), heading.end(), heading.begin(), shown);
    table_.add(heading);
    job_.run(
        "comparing", [&]<class Rows>(const Rows& p, const Rows& q, const block_options& blocks) {
          using T = typename precision_of<Rows>::type;
          for (const destination& to : destinations) {
            // As text, a number takes at least a digit and a separator.
            to.out.require_room((to.form == format::npy ? sizeof(T) : 2.0) * rows_ * columns_,
                                "use a larger disk, or nearest, which keeps only the closest rows");
          }
          const auto sink = [&](const result_block<T>& band) {
            take(stream, band.first_row, band.values);
          };
          return pairwise<T>(session_.engine(), p, q, sink, job_.options(), blocks);
        });
    stream.finish([&](json_writer& json) {
      if (!job_.p().names.empty()) json.key("rows").texts(job_.p().names);
      if (!job_.q().names.empty()) json.key("columns").texts(job_.q().names);
      job_.write_binning(json);
    });
    if (session_.shows_table()) print_table();
    if (std::isinf(farthest_.value)) job_.explain_infinite(farthest_.row, farthest_.column);
    job_.print_facts();
    if (chart_) {
      session_.save_chart(
          chart_->draw(job_.p().names.strings(), job_.q().names.strings(), session_.quantity()));
    }
  }

 private:
  struct pair {
    std::int64_t row, column;
    double value;
  };

  std::int64_t columns_shown() const {
    return session_.args().all ? columns_ : std::min(columns_, most_table_columns);
  }

  std::vector<std::string> header(std::int64_t columns) {
    std::vector<std::string> names{session_.quantity().label()};
    for (std::int64_t column = 0; column < columns; ++column)
      names.push_back(job_.q().row_name(column));
    return names;
  }

  template <class T>
  void take(result_stream& stream, std::int64_t first, matrix_view<const T> values) {
    stream.add<T>(values, [&](io::csv_writer& csv, std::int64_t row) {
      csv.text(job_.p().row_name(first + row));
      for (std::int64_t column = 0; column < columns_; ++column) csv.number(values(row, column));
      csv.end_row();
    });
    if (chart_) chart_->add(first, values);
    for (std::int64_t row = first; row < first + values.rows; ++row) {
      const T* const line = &values(row - first, 0);
      const std::int64_t itself = job_.has_one_file() ? row : -1;
      for (std::int64_t column = 0; column < columns_; ++column) {
        const double value = line[column];
        if ((value >= closest_.value && value <= farthest_.value) || column == itself) continue;
        if (value < closest_.value || farthest_.row < 0) closest_ = {row, column, value};
        if (value > farthest_.value) farthest_ = {row, column, value};
      }
      if (row >= session_.rows_shown(rows_)) continue;
      std::vector<std::string> cells{shown(job_.p().row_name(row))};
      for (std::int64_t column = 0; column < columns_shown(); ++column)
        cells.push_back(figure(line[column]));
      table_.add(cells);
    }
  }

  void print_table() {
    const auto describe = [&](const pair& found) {
      return fmt::format("{} against {}, with {}", row_title(job_.p(), found.row),
                         row_title(job_.q(), found.column),
                         amount(session_.quantity(), found.value));
    };
    if (farthest_.row >= 0) {
      session_.print(fmt::format("Of {} × {} pairs, the closest is {}.\nThe farthest is {}.\n\n",
                                 rows_, columns_, describe(closest_), describe(farthest_)));
    }
    session_.print(table_.str());
    if (columns_shown() < columns_) {
      session_.print(fmt::format("… and {}{}",
                                 io::counted(columns_ - columns_shown(), "more column"),
                                 session_.rows_shown(rows_) == rows_ ? ": --all shows them" : ""));
    }
    session_.print_remainder(rows_, "row");
  }

  session& session_;
  histogram_job job_;
  std::int64_t rows_, columns_;
  text_table table_;
  std::optional<plot::matrix_chart> chart_;
  pair closest_{-1, -1, HUGE_VAL}, farthest_{-1, -1, -1};
};

}  // namespace

void run_pairwise(session& session) { pairwise_command(session).run(); }

}  // namespace kullback::cli
