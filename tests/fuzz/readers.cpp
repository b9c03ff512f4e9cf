// Feeds tables and .npy arrays to the readers, which must either refuse them or give sound data.
// The first two bytes choose the options, and a form feed separates two files.

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fmt/ranges.h>

#include <cstdint>
#include <cstdlib>
#include <limits>

#include "host/cli/options/flags.hpp"
#include "host/io/layout/align.hpp"
#include "host/io/layout/data_sets.hpp"
#include "host/io/layout/records.hpp"
#include "kullback/error.hpp"

namespace {

using namespace kullback;

class memory_file {
 public:
  explicit memory_file(std::string_view bytes) {
    if (write(descriptor_, bytes.data(), bytes.size()) != std::ssize(bytes)) std::abort();
  }
  ~memory_file() { close(descriptor_); }
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_ = memfd_create("input", 0);
};

io::read_options choose_options(std::uint8_t text, std::uint8_t layout) {
  io::read_options options{cli::flag_for};
  if (text & 1) options.text.delimiter = text & 2 ? ' ' : ',';
  if (text & 4) options.text.decimal = text & 2 ? '.' : ',';
  if (text & 8) options.text.header = (text & 2) != 0;
  if (text & 16) options.text.skipped_lines = {{2, 3}};
  if (text & 32) options.text.totals = io::totals_rule::drop;
  options.text.skip_missing = (text & 64) != 0;
  const io::layout_options layouts[] = {{},
                                        {.column = "1"},
                                        {.column = "1", .counts = "2"},
                                        {.by = "1"},
                                        {.column = "2", .density = "1"},
                                        {.by = "1", .edges = {"2", "3"}},
                                        {.edges = {"1"}},
                                        {.rows = true}};
  options.text.missing_zero = (text & 128) != 0;
  options.layout = layouts[layout % 8];
  if (layout % 8 < 4 && layout >> 6 == 2) options.layout.exposure = "3";
  if (layout % 8 < 4 && layout >> 6 == 3) options.layout.censored = {"3"};
  if (options.layout.rows && (layout & 32) != 0) options.layout.transpose = true;
  return options;
}

void require(bool holds) {
  if (!holds) std::abort();
}

std::string listed(std::span<const double> values) {
  return fmt::format("{};", fmt::join(values, ","));
}

std::string listed(const label_list& labels) {
  return fmt::format("{};", fmt::join(labels.strings(), "\n"));
}

std::string listed(const io::histograms& rows) {
  require(rows.rows() >= 1 && rows.bins() >= 1);
  require(rows.names.empty() || rows.names.size() == rows.rows());
  require(rows.labels.empty() || rows.labels.size() == rows.bins());
  std::string text = listed(rows.names) + listed(rows.labels);
  for (const io::matrix_entry& entry : rows.weights.entries(0, rows.rows()))
    text += fmt::format("{} {} {};", entry.row, entry.bin, entry.value);
  return text;
}

std::string listed(const io::data_sets& data) {
  require(!data.sets.empty());
  require(data.names.empty() || data.names.size() == std::ssize(data.sets));
  std::string text = listed(data.names);
  const auto add = [&]<class Set>(const Set& set) {
    if constexpr (std::is_same_v<Set, observations>) {
      text += listed(set.values);
    } else if constexpr (std::is_same_v<Set, counts>) {
      text += listed(set.values) + listed(set.counts);
    } else if constexpr (std::is_same_v<Set, bins>) {
      text += listed(set.edges) + listed(set.counts);
    } else if constexpr (std::is_same_v<Set, censored>) {
      require(set.lower.size() == set.upper.size());
      text += listed(set.lower) + listed(set.upper) + listed(set.counts);
    } else if constexpr (std::is_same_v<Set, exposed>) {
      require(set.values.size() == set.exposure.size());
      text += listed(set.values) + listed(set.exposure) + listed(set.counts);
    } else {
      text += listed(set.x) + listed(set.density);
    }
  };
  for (const data_set& set : data.sets) std::visit(add, set);
  return text;
}

std::string drift_between(const memory_file& first, const memory_file& second,
                          const io::read_options& options) {
  const auto all = [](const std::string&) { return true; };
  const io::record_table current = io::read_records(first.path(), options, all);
  const io::record_table reference = io::read_records(second.path(), options, all);
  context engine("cpu", {.threads = 1});
  const std::string by = options.layout.by.empty() ? "" : current.names[0] + ":week";
  const drift_result result = drift(engine, current.columns, reference.columns, {.by = by});
  for (const drift_row& row : result.rows) require(row.p_value >= 0 && row.q_value <= 1);
  return result.summary;
}

/// All that the files were read as, or why they were refused.
std::string outcome(const memory_file& first, const memory_file& second,
                    const io::read_options& options, std::uint8_t job) try {
  if (job >> 5 == 2) return drift_between(first, second, options);
  if (job & 8)
    return listed(io::read_data_sets(
        first.path(), options, (job & 16) != 0 ? io::outcome_kind::counts : io::outcome_kind::any));
  io::histogram_options wanted{.logits = job > 200, .by_position = (job & 16) != 0};
  if (job >> 5 == 4) wanted.bins = 3;
  auto both = io::read_histograms({first.path(), second.path()}, options, wanted);
  io::align_rows(both[0], both[1], io::row_matching::common_names, options);
  require(both[0].bins() == both[1].bins());
  return listed(both[0]) + listed(both[1]);
} catch (const invalid_input& error) {
  return error.what();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  io::read_options options = choose_options(data[0], data[1]);
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 2, size - 2);
  const std::size_t cut = bytes.find('\f');
  const memory_file first(bytes.substr(0, cut)), second(bytes.substr(cut + 1));
  const std::string quick = outcome(first, second, options, data[1]);

  // Any line to skip turns off the quick path for plain lines, which must make no difference.
  constexpr auto never = std::numeric_limits<std::int64_t>::max();
  options.text.skipped_lines.push_back({never, never});
  const std::string careful = outcome(first, second, options, data[1]);
  if (quick != careful) fmt::print(stderr, "quick:   {}\ncareful: {}\n", quick, careful);
  require(quick == careful);
  return 0;
}
