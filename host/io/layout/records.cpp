#include "host/io/layout/records.hpp"

#include <algorithm>
#include <cmath>

#include "host/io/npy/npy.hpp"
#include "host/io/refuse.hpp"
#include "host/io/text/cell_column.hpp"

namespace kullback::io {
namespace {

class record_reader {
 public:
  record_reader(table& table, const std::function<bool(const std::string&)>& wanted)
      : table_(table), made_{table.name()} {
    for (column_id at = 0; at < width(); ++at) {
      const bool is_named = !table[at].name.empty();
      // An unnamed column goes by the name that pandas would give it.
      std::string name = is_named                   ? table[at].name
                         : table.shape().has_header ? fmt::format("Unnamed: {}", at)
                                                    : std::to_string(at + 1);
      if (wanted(name)) columns_.emplace_back(table, at, name);
      made_.names.push_back(std::move(name));
    }
  }

  record_table read() {
    record row;
    table_.each_block([&](record_splitter& splitter) {
      while (splitter.next(row)) take(row);
    });
    while (made_.rows > 1 && !footers_.empty() && footers_.back().row == made_.rows - 1) {
      note(fmt::format("line {} is {}, and is left out", footers_.back().line,
                       footers_.back().what));
      footers_.pop_back();
      --made_.rows;
    }
    // Of one column, an empty row is a missing value, unless the lines are double-spaced.
    if (width() == 1 && empty_rows_ > 0 && empty_rows_ < made_.rows - 1 && !columns_.empty()) {
      note(fmt::format("took {} as missing", counted(empty_rows_, "empty row")));
      columns_[0].keep(made_.rows);
      made_.rows += empty_rows_;
    }
    if (comments_ > 0) note("left out " + counted(comments_, "comment"));
    if (headers_ > 0) note("left out " + counted(headers_, "repeated header"));
    for (cell_column& column : columns_) {
      column.keep(made_.rows);
      if (table_[column.position].blank && column.is_empty()) continue;
      made_.columns.push_back(
          column.finish(made_.numbers.emplace_back(), made_.codes.emplace_back()));
    }
    made_.reading =
        fmt::format("{}; {} of observations", table_.shape().has_header ? "a header" : "no header",
                    counted(std::ssize(made_.columns), "column"));
    return std::move(made_);
  }

 private:
  struct footer {
    std::int64_t row, line;
    std::string_view what;
  };

  std::size_t width() const { return table_.shape().columns.size(); }
  void note(const std::string& sentence) const {
    table_.options().note(table_.name() + ": " + sentence);
  }

  void take(const record& row) {
    if (made_.rows > 0) empty_rows_ += row.empty_rows_above;
    if (row.is_comment()) return void(++comments_);
    if (is_header(row)) return void(++headers_);
    table_.check_width(row);
    if (const std::string_view what = as_footer(row); !what.empty())
      footers_.push_back({made_.rows, row.line, what});
    for (cell_column& column : columns_) {
      if (column.position < row.fields.size())
        column.add(made_.rows, row.fields[column.position], row.line);
    }
    ++made_.rows;
  }

  /// As where several exports were joined.
  bool is_header(const record& row) const {
    for (column_id at = 0; at < width(); ++at) {
      if (row[at] != table_[at].name) return false;
    }
    return width() > 1 || table_[0].numeric;
  }

  /// What the row is, should it prove to be at the table's end.
  std::string_view as_footer(const record& row) const {
    if (table_.options().text.totals == totals_rule::keep) return {};
    column_id first = 0;
    while (row[first].empty()) ++first;
    const total_word word = says_total(row[first]);
    const bool is_stranger = table_[first].is_stranger(row[first]);
    const bool stands_alone = row.fields.size() == 1 && width() > 1;
    if (word == total_word::no && !stands_alone) return {};
    for (const cell_column& column : columns_) {
      if (column.position == first && column.has_seen(row[first])) return {};
    }
    if (word == total_word::no)
      return is_stranger || (width() > 2 && row.empty_rows_above > 0) ? "a footer" : "";
    return is_stranger || (word == total_word::yes && width() > 1) ? "a total" : "";
  }

  table& table_;
  record_table made_;
  std::vector<cell_column> columns_;
  std::vector<footer> footers_;
  std::int64_t empty_rows_ = 0, comments_ = 0, headers_ = 0;
};

record_table read_array(input_file& file, const std::function<bool(const std::string&)>& wanted) {
  number_matrix columns = read_npy(file);
  if (columns.rows() > 1) columns = columns.transposed();
  record_table made{.source = file.name(), .rows = columns.columns()};
  for (std::int64_t at = 0; at < columns.rows(); ++at) {
    if (!wanted(made.names.emplace_back(std::to_string(at + 1)))) continue;
    const std::vector<double>& values = made.numbers.emplace_back(columns.row(at));
    made.columns.push_back(
        {made.names.back(), vector_view<const double>{values.data(), made.rows}});
  }
  made.reading = counted(std::ssize(made.columns), "column") + " of observations";
  return made;
}

}  // namespace

record_table read_records(const std::string& path, const read_options& options,
                          const std::function<bool(const std::string&)>& wanted) {
  input_file file(path);
  if (is_npy(file)) return read_array(file, wanted);
  table table(file, options);
  return record_reader(table, wanted).read();
}

}  // namespace kullback::io
