#include "host/cli/options/option_values.hpp"

#include <algorithm>
#include <cmath>

#include "host/io/refuse.hpp"
#include "host/io/text/numbers.hpp"

namespace kullback::cli {

using io::quote;
using io::refuse;

double read_number(std::string_view option, std::string_view text) {
  const auto value = io::number_format{}.read(text);
  if (!value) refuse("{} takes a number, not {}", option, quote(text));
  return *value;
}

std::int64_t read_whole(std::string_view option, std::string_view text, std::int64_t least,
                        std::int64_t most) {
  const double value = read_number(option, text);
  if (value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    refuse("{} takes a whole number from {} to {}, not {}", option, least, most, quote(text));
  }
  return static_cast<std::int64_t>(value);
}

std::int64_t read_mebibytes(std::string_view option, std::string_view text) {
  const double size = read_number(option, text);
  if (!(size > 0 && size < 1e9)) refuse("{} takes mebibytes, not {}", option, quote(text));
  return std::llround(std::ceil(size * (1 << 20)));
}

int read_choice(std::string_view option, std::string_view text,
                const std::vector<std::string>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), text);
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  std::string listed;
  for (const std::string& choice : choices) listed += (listed.empty() ? "" : ", ") + quote(choice);
  refuse("{} takes one of {}, not {}", option, listed, quote(text));
}

range read_range(std::string_view option, std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == text.npos)
    refuse("{} takes LOWER:UPPER, such as 1:24 or 1:, not {}", option, quote(text));
  const auto end = [=](std::string_view part, double open) {
    return part.empty() ? open : read_number(option, part);
  };
  return {end(text.substr(0, colon), -HUGE_VAL), end(text.substr(colon + 1), HUGE_VAL)};
}

bin_choice read_bins(std::string_view text) {
  if (text.find(',') == text.npos) return {read_whole("--bins", text, 1, 100'000'000)};
  bin_choice bins;
  for (std::size_t start = 0, end = 0; end != text.npos; start = end + 1) {
    end = text.find(',', start);
    bins.edges.push_back(read_number("--bins", text.substr(start, end - start)));
  }
  return bins;
}

io::line_range read_lines(std::string_view text) {
  constexpr std::int64_t last = std::int64_t{1} << 53;
  const std::size_t dash = text.find('-');
  const std::int64_t first = read_whole("--skip-lines", text.substr(0, dash), 1, last);
  if (dash == text.npos) return {first, first};
  if (dash + 1 == text.size()) return {first, last};
  return {first, read_whole("--skip-lines", text.substr(dash + 1), first, last)};
}

char read_delimiter(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  if (text.size() != 1 || text == "\"" || text == "\r") {
    refuse("--delimiter takes one character, 'tab' or 'space', not {}", quote(text));
  }
  return text[0];
}

}  // namespace kullback::cli
