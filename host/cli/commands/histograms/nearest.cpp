#include <array>

#include "host/cli/commands/commands.hpp"
#include "host/cli/commands/histograms/histogram_job.hpp"
#include "host/cli/report/result_stream.hpp"
#include "host/io/npy/npy.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

/// Each query's nearest rows, written a block of queries at a time.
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
    job_.run("searching", [&]<class Rows>(const Rows& queries, const Rows& database,
                                          const block_options& blocks) {
      const divergence_options options = job_.options();
      const auto sink = [&](const auto& block) { take(stream, block); };
      return nearest<typename precision_of<Rows>::type>(
          session_.engine(), queries, database, k_, sink,
          {options.measure, options.base, options.pseudocount, options.logits, options.temperature},
          blocks);
    });
    stream.finish([&](json_writer& json) { write_rest(json); });
    session_.print(table_.str());
    session_.print_remainder(queries_ * k_, "line");
    if (infinite_pair_) job_.explain_infinite(infinite_pair_->first, infinite_pair_->second);
    job_.print_facts();
  }

 private:
  template <class T>
  void take(result_stream& stream, const result_block<T>& block) {
    stream.add<T>(block.values, [&](io::csv_writer& csv, std::int64_t row) {
      for (std::int64_t rank = 0; rank < k_; ++rank) {
        csv.text(job_.p().row_name(block.first_row + row));
        csv.number(rank + 1);
        csv.text(job_.q().row_name(block.indices(row, rank)));
        csv.number(block.values(row, rank));
        csv.end_row();
      }
    });
    const std::int64_t* const indices = block.indices.data;
    const std::int64_t size = block.indices.rows * k_;
    if (io::output* file = session_.indices_file()) write_elements(*file, indices, size);
    if (stream.writes_json()) indices_.insert(indices_.end(), indices, indices + size);
    for (std::int64_t at = 0; at < size; ++at) observe(indices[at], block.values.data[at]);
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
