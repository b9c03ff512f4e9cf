#include "kullback/nearest.hpp"

#include <algorithm>
#include <array>

#include "host/cli/commands/commands.hpp"
#include "host/cli/commands/histograms/histogram_job.hpp"
#include "host/cli/report/result_stream.hpp"
#include "host/io/npy/npy.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

/// The engine keeps a few copies of the rows that it searches, and searches one large part of a
/// database faster than several small ones.
constexpr std::int64_t blocks_per_part = 8;

template <class T>
struct neighbour_lists {
  neighbour_lists(std::int64_t queries, std::int64_t k)
      : values(queries * k),
        indices(queries * k),
        view{{values.data(), queries, k}, {indices.data(), queries, k}} {}

  std::vector<T> values;
  std::vector<std::int64_t> indices;
  neighbours<T> view;
};

/// Searches a block of queries at a time, in parts of the database that fit in memory.
class nearest_command {
 public:
  explicit nearest_command(session& session)
      : session_(session),
        job_(session),
        queries_(job_.p().rows()),
        k_(session.args().neighbours),
        table_("lrlr") {
    const std::int64_t candidates = job_.q().rows() - job_.has_one_file();
    if (k_ > candidates) {
      io::refuse("k is {}, but {} has only {}; give a smaller -k", k_, job_.q().source,
                 io::counted(candidates, job_.has_one_file() ? "other row" : "row"));
    }
  }

  void run() {
    const std::vector<std::string> header{"query", "rank", "neighbour",
                                          session_.quantity().label()};
    result_stream stream(session_, "values", {queries_, k_}, header);
    table_.add(header);
    if (io::output* file = session_.indices_file()) {
      file->write(io::npy_header({'i', 8}, std::array{queries_, k_}));
    }
    job_.run(
        "searching", [&] { compute<float>(stream); }, [&] { compute<double>(stream); });
    stream.finish([&](json_writer& json) { write_rest(json); });
    session_.print(table_.str());
    session_.print_remainder(queries_ * k_, "line");
    if (infinite_pair_) job_.explain_infinite(infinite_pair_->first, infinite_pair_->second);
    job_.print_facts();
  }

 private:
  template <class T>
  void compute(result_stream& stream) {
    const std::int64_t row_bytes = job_.p().bins() * sizeof(T);
    const std::int64_t step = job_.block_rows(queries_, row_bytes + 2 * k_ * (sizeof(T) + 8));
    if (step < queries_) job_.check();
    std::vector<T> scratch;
    for (std::int64_t first = 0; first < queries_; first += step) {
      const auto queries = job_.p().weights.view(first, std::min(step, queries_ - first), scratch);
      neighbour_lists<T> found(queries.rows, k_);
      const std::int64_t part =
          std::min(job_.q().rows(), blocks_per_part * job_.block_rows(job_.q().rows(), row_bytes));
      if (job_.has_one_file() && step == queries_) {
        search<T>(queries, std::nullopt, found.view);
      } else {
        search_parts(first, queries, part, found.view);
      }
      stream.add<T>(found.view.values, [&](io::csv_writer& csv, std::int64_t row) {
        for (std::int64_t rank = 0; rank < k_; ++rank) {
          csv.text(job_.p().row_name(first + row));
          csv.number(rank + 1);
          csv.text(job_.q().row_name(found.view.indices(row, rank)));
          csv.number(found.view.values(row, rank));
          csv.end_row();
        }
      });
      if (io::output* file = session_.indices_file()) {
        write_elements(*file, found.indices.data(), std::ssize(found.indices));
      }
      if (stream.writes_json())
        indices_.insert(indices_.end(), found.indices.begin(), found.indices.end());
      for (std::size_t at = 0; at < found.values.size(); ++at)
        observe(found.indices[at], found.values[at]);
      job_.p().weights.release_pages();
    }
  }

  template <class T>
  void search(matrix_view<const T> queries, std::optional<matrix_view<const T>> database,
              neighbours<T> out) {
    const nearest_options options{job_.options().measure, job_.options().base,
                                  job_.options().pseudocount};
    nearest(session_.engine(), queries, database, out, options);
    if (session_.args().verify)
      session_.add_verification(verify_nearest(queries, database, out, options));
  }

  /// Merges each part's nearest rows into `best`. A query that is in the database finds itself
  /// too, so each part gives one more.
  template <class T>
  void search_parts(std::int64_t first, matrix_view<const T> queries, std::int64_t part,
                    neighbours<T> best) {
    const std::int64_t rows = job_.q().rows();
    std::vector<T> scratch;
    std::vector<std::int64_t> held(queries.rows);
    std::vector<std::pair<T, std::int64_t>> merged;
    for (std::int64_t start = 0; start < rows; start += part) {
      const auto database = job_.q().weights.view(start, std::min(part, rows - start), scratch);
      session_.meter().enter_part((first + 1.0 * queries.rows * start / rows) / queries_,
                                  1.0 * queries.rows / queries_ * database.rows / rows);
      neighbour_lists<T> found(queries.rows, std::min(k_ + job_.has_one_file(), database.rows));
      search<T>(queries, database, found.view);
      for (std::int64_t query = 0; query < queries.rows; ++query) {
        merged.clear();
        for (std::int64_t rank = 0; rank < held[query]; ++rank) {
          merged.emplace_back(best.values(query, rank), best.indices(query, rank));
        }
        for (std::int64_t rank = 0; rank < found.view.values.columns; ++rank) {
          const std::int64_t row = start + found.view.indices(query, rank);
          if (job_.has_one_file() && row == first + query) continue;
          merged.emplace_back(found.view.values(query, rank), row);
        }
        std::sort(merged.begin(), merged.end());
        held[query] = std::min(k_, std::ssize(merged));
        for (std::int64_t rank = 0; rank < held[query]; ++rank) {
          std::tie(best.values(query, rank), best.indices(query, rank)) = merged[rank];
        }
      }
      if (part < rows) job_.q().weights.release_pages();
    }
  }

  void observe(std::int64_t neighbour, double value) {
    const std::int64_t query = lines_ / k_, rank = lines_ % k_;
    if (std::isinf(value) && !infinite_pair_) infinite_pair_.emplace(query, neighbour);
    if (lines_++ >= session_.rows_shown(queries_ * k_)) return;
    table_.add({rank == 0 ? shown(job_.p().row_name(query)) : "", std::to_string(rank + 1),
                shown(job_.q().row_name(neighbour)), figure(value)});
  }

  void write_rest(json_writer& json) {
    json.key("indices").open('[');
    for (std::int64_t query = 0; query < queries_; ++query) {
      json.open('[');
      for (std::int64_t rank = 0; rank < k_; ++rank) json.number(indices_[query * k_ + rank]);
      json.close();
    }
    json.close();
    if (!job_.p().names.empty()) json.key("queries").texts(job_.p().names);
    job_.write_binning(json);
    if (job_.q().names.empty()) return;
    json.key("neighbours").open('[');
    for (std::int64_t query = 0; query < queries_; ++query) {
      json.open('[');
      for (std::int64_t rank = 0; rank < k_; ++rank)
        json.text(job_.q().names[indices_[query * k_ + rank]]);
      json.close();
    }
    json.close();
  }

  session& session_;
  histogram_job job_;
  std::int64_t queries_, k_, lines_ = 0;
  text_table table_;
  std::vector<std::int64_t> indices_;  ///< Kept only for JSON, which lists them after the values.
  std::optional<std::pair<std::int64_t, std::int64_t>> infinite_pair_;
};

}  // namespace

void run_nearest(session& session) { nearest_command(session).run(); }

}  // namespace kullback::cli
