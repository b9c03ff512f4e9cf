#include "host/io/text/table.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "host/io/refuse.hpp"
#include "host/io/text/row_reader.hpp"

namespace kullback::io {
namespace {

constexpr std::size_t block_bytes = 256 << 10;

void refuse_binary(const std::string& file, std::string_view start, const read_options& options) {
  constexpr std::pair<std::string_view, std::string_view> formats[] = {
      {"PK\3\4", "an Excel workbook or an archive (.xlsx, .npz, .zip): save it as CSV or .npy"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook (.xls): save it as CSV"},
      {"PAR1\x15",
       "Parquet: write it as CSV, or pass pandas.read_parquet(FILE) to the Python package"},
      {{"ARROW1\0", 7},
       "Arrow: write it as CSV, or pass pandas.read_feather(FILE) to the Python package"},
      {"%%MatrixMarket", "a Matrix Market file, which is read only as histograms, and in UTF-8"},
      {"\x28\xB5\x2F\xFD", "compressed with zstd: pipe it in through zstdcat"},
      {"\xFD\x37zXZ", "compressed with xz: pipe it in through xzcat"},
      {"BZh91AY", "compressed with bzip2: pipe it in through bzcat"}};
  for (const auto& [signature, advice] : formats) {
    if (start.starts_with(signature)) refuse("{} is {}", file, advice);
  }
  if (const std::size_t nul = start.find('\0'); nul != start.npos) {
    refuse("{}, line {}: a NUL byte, so this is not UTF-8 text; for UTF-16, pass {}", file,
           1 + std::count(start.begin(), start.begin() + nul, '\n'),
           options.spell(option::encoding, "utf-16le"));
  }
}

[[noreturn]] void refuse_unended(const std::string& file, std::int64_t line, bool ended) {
  if (ended) refuse("{}, line {}: a quote is never closed", file, line);
  refuse(
      "{}, line {}: longer than {} MiB, or a quote is never closed; for very long rows, use .npy",
      file, line, max_line_bytes >> 20);
}

}  // namespace

std::int64_t line_map::operator[](std::int64_t row) const {
  const auto after = std::partition_point(jumps_.begin(), jumps_.end(),
                                          [&](const jump& at) { return at.row <= row; });
  return row + std::prev(after)->offset;
}

table::table(input_file& file, const read_options& options, bool for_models)
    : file_(file), options_(options) {
  const std::string_view start = file.fill(block_bytes);
  if (!options.text.encoding.empty()) {
    file.decode(options.text.encoding);
  } else if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    file.decode("UTF-16");
  }
  if (file.buffered().starts_with("\uFEFF")) file.drop(3);
  refuse_binary(name(), file.buffered().substr(0, block_bytes), options);

  const std::string_view lines = buffer_sample();
  shape_ = sniff(name(), lines, options, for_models);
  if (!shape_.columns.empty()) return;
  if (lines.find('"') != lines.npos) refuse_unended(name(), 1, file.ended());
  refuse("{} is empty", name());
}

std::string_view table::buffer_lines(std::size_t size) {
  file_.fill(size);
  if (file_.ended()) file_.end_last_line();
  return whole_lines(file_.buffered());
}

std::string_view table::buffer_sample() {
  for (std::size_t size = block_bytes;; size *= 2) {
    const std::string_view lines = buffer_lines(size);
    const auto ends = std::max(std::count(lines.begin(), lines.end(), '\n'),
                               std::count(lines.begin(), lines.end(), '\r'));
    if (file_.ended() || ends >= 6 || size > 2 * max_line_bytes) return lines;
    if (file_.buffered().size() - lines.size() >= max_line_bytes) {
      refuse_unended(name(), ends + 1, false);
    }
  }
}

std::optional<column_id> table::find(std::string_view wanted, option which) const {
  if (wanted.empty()) return {};
  std::vector<column_id> all(shape_.columns.size()), exact, loose;
  std::iota(all.begin(), all.end(), 0);
  const std::string key = folded(wanted);
  for (const column_id column : all) {
    if ((*this)[column].name == wanted) exact.push_back(column);
    if (folded((*this)[column].name) == key) loose.push_back(column);
  }
  const std::vector<column_id>& named = exact.empty() ? loose : exact;
  if (named.size() > 1) {
    refuse("{}: several columns are named {}: give {} a number", name(), quote(wanted),
           spell(which));
  }
  if (wanted.starts_with('#')) wanted.remove_prefix(1);
  std::size_t number = 0;
  const char* end = wanted.data() + wanted.size();
  const bool is_position =
      std::from_chars(wanted.data(), end, number).ptr == end && number >= 1 && number <= all.size();
  if (!named.empty() && is_position && named[0] != number - 1) {
    options_.note(fmt::format("{}: {} {} is taken as {}; '#{}' would be the position", name(),
                              spell(which), number, describe(named[0]), number));
  }
  if (!named.empty()) return named[0];
  if (is_position) return number - 1;
  refuse("{} has no column {} for {}; its columns, numbered from 1, are {}", name(), quote(wanted),
         spell(which), list(all));
}

std::string table::describe(column_id column) const {
  const std::string& title = (*this)[column].name;
  if (title.empty()) return fmt::format("column {}", column + 1);
  return fmt::format("column {} ({})", column + 1, text::printable(title, 32));
}

void table::refuse_cell(std::int64_t line, column_id column, std::string_view cause) const {
  refuse("{}, line {}, {}: {}", name(), line, describe(column), cause);
}

std::string table::argument(column_id column) const {
  const std::string& title = (*this)[column].name;
  const auto is_number = [](const column_info& each) { return looks_numeric(each.name); };
  if (title.empty() || looks_numeric(title)) {
    const bool clashes = std::any_of(shape_.columns.begin(), shape_.columns.end(), is_number);
    return clashes ? fmt::format("'#{}'", column + 1) : std::to_string(column + 1);
  }
  return title.find_first_of(" ()*<>&;|$#") == title.npos ? title : quote(title);
}

std::string table::list(const std::vector<column_id>& columns) const {
  std::string listed;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (index == 8) return listed + ", …";
    listed += (index == 0 ? "" : ", ") + argument(columns[index]);
  }
  return listed;
}

void table::check_width(const record& row) const {
  const std::size_t width = shape_.columns.size();
  if (row.fields.size() <= width) return;
  refuse("{}, line {}, column {}: the line has {} cells, but the table has {}{}", name(), row.line,
         width + 1, row.fields.size(), counted(width, "column"),
         shape_.delimiter == ',' ? "; a number or label with a comma in it must be in quotes"
                                 : "; " + spell(option::delimiter) + " says what separates them");
}

table_data table::read(const table_request& request) {
  row_reader rows(*this, request);
  each_block([&](record_splitter& splitter) { rows.read(splitter); });
  return rows.finish();
}

void table::each_block(const std::function<void(record_splitter&)>& take) {
  record_splitter splitter(shape_.delimiter, options_.text.skipped_lines);
  splitter.line = shape_.data_line;
  file_.drop(shape_.data_offset);
  for (std::size_t size = block_bytes;;) {
    const std::string_view lines = splitter.rest = buffer_lines(size);
    take(splitter);
    file_.drop(lines.size() - splitter.rest.size());
    const std::size_t unfinished = file_.buffered().size();
    if (file_.ended() && unfinished == 0) return;
    if (file_.ended() || unfinished >= max_line_bytes) {
      refuse_unended(name(), splitter.line, file_.ended());
    }
    size = std::min(max_line_bytes, block_bytes + 2 * unfinished);
    options_.progress(file_.share_read());
  }
}

}  // namespace kullback::io
