// Numbers that were worked out from the data, or added to it, and would pass for data.

#include "host/engine/fail.hpp"
#include "host/engine/tables/patterns.hpp"
#include "host/text/bands.hpp"
#include "host/text/words.hpp"
#include "kernels/sparse_input.hpp"
#include "kullback/reading.hpp"
#include "kullback/sparse.hpp"

namespace kullback {
namespace {

using namespace patterns;

/// So many lines settle any question here.
constexpr std::int64_t most_lines = 300;
/// Odds of 1 say nothing either way.
constexpr double least_evidence = 1.01;
/// A longer list was not summed up by hand.
constexpr std::int64_t most_terms = 100'000;

/// The greatest step that all the values are multiples of.
double common_step(numbers values) {
  const double digit = last_digit(values);
  std::int64_t steps = 0;
  for (const double value : values)
    steps = std::gcd(steps, std::llround(std::min(std::abs(value) / digit, 1e18)));
  return digit * static_cast<double>(std::max<std::int64_t>(steps, 1));
}

/// The odds against chance making `claim` the sum of `terms`; 0 if it is not.
double odds_of_sum(double claim, numbers terms, bool is_last) {
  const double total = sum(terms);
  if (std::abs(claim - total) > 1) return 0;
  const double digit = last_digit(terms);
  // Figures with decimals may have been rounded after they were added.
  const double slack = digit == 1 ? 0 : digit * std::min(2.0, std::sqrt(terms.size()) / 2);
  const double miss = std::abs(claim - total);
  if (std::isinf(total) || !(miss <= slack + 1e-12 * std::abs(total))) return 0;
  // A half among shares or percentages, and one term among zeros, are no surprise.
  const auto filled = std::count_if(terms.begin(), terms.end(), [](double x) { return x != 0; });
  if (claim == 0.5 || claim == 50 || filled < 2) return 1;
  const double steps = std::abs(claim) / std::max(common_step(terms), 4 * slack);
  // Two terms add up easily. Many seldom do, and a round total is itself a sign.
  const bool telling = (filled >= 5 && is_last) || claim == 100 || claim == 1000;
  return std::max(least_evidence, filled == 2 ? steps / 4 : telling ? 2 * steps : steps);
}

double odds_of_mean(double claim, numbers terms) {
  const double mean = sum(terms) / static_cast<double>(terms.size());
  if (std::abs(claim - mean) > 0.5) return 0;
  const double digit = std::min(last_digit(terms), last_digit({&claim, 1}));
  if (!(std::abs(claim - mean) <= digit / 2)) return 0;
  const auto [least, greatest] = std::minmax_element(terms.begin(), terms.end());
  const bool finer = terms.size() > 3 && digit < last_digit(terms);
  // A mean is where values crowd, so it takes more to rule out chance.
  const double steps = (*greatest - *least) / (finer ? digit / 400 : common_step(terms));
  return steps < 4 ? 1 : std::max(least_evidence, steps / 400);
}

double odds_of(matrix_view<const double> rows, std::int64_t row, bool is_mean) {
  double odds = 1;
  std::vector<double> terms;
  for (std::int64_t line = 0; odds > 0 && line < std::min(rows.columns, most_lines); ++line) {
    const double claim = rows(row, line);
    double total = 0;
    terms.clear();
    for (std::int64_t at = 0; at < rows.rows; ++at) {
      if (at != row) total += terms.emplace_back(rows(at, line));
      // Most tables show at once that they do not add up.
      if (!is_mean && at > 100 && std::abs(total) > 2 * std::abs(claim)) return 0;
    }
    const double own = is_mean ? odds_of_mean(claim, terms) : odds_of_sum(claim, terms, row > 0);
    // Each further line that agrees is evidence, however small its numbers.
    odds = std::min(1e12, odds * (own > 1 && line > 0 ? std::max(own, 3.0) : own));
  }
  return odds;
}

}  // namespace

summary_row find_summary(matrix_view<const double> rows, std::string_view first,
                         std::string_view last) {
  if (rows.rows < 3 || rows.columns == 0) return {};
  for (const bool is_mean : {false, true}) {
    for (const std::int64_t row : {rows.rows - 1, std::int64_t{0}}) {
      const bool named = text::says_total(row == 0 ? first : last) != text::total_word::no;
      if (is_mean && (rows.rows > most_terms || (row == 0 && !named))) continue;
      const double odds = odds_of(rows, row, is_mean);
      // The first bin is often the largest, and so about as large as the rest.
      if (odds < (named ? 1 : is_mean ? 20 : row > 0 ? 8 : 20)) continue;
      const bool sure = !is_mean && (named || (odds >= 1e6 && rows.columns > 2));
      return {sure ? verdict::yes : verdict::perhaps, row, is_mean};
    }
  }
  return {};
}

verdict are_cumulative(matrix_view<const double> rows, const labels& bins) {
  const std::int64_t size = rows.columns, lines = std::min(rows.rows, most_lines);
  if (size < 3 || lines == 0) return verdict::no;
  bool ends_whole = true, levels_off = size >= 6;
  for (std::int64_t row = 0; row < lines; ++row) {
    double step = 0, steepest = 0;
    for (std::int64_t bin = 1; bin < size; ++bin) {
      step = rows(row, bin) - rows(row, bin - 1);
      if (!(step >= 0)) return verdict::no;
      steepest = std::max(steepest, step);
    }
    const double end = rows(row, size - 1);
    ends_whole &= steepest > 0 && (end == 1 || end == 100) && 2 * step <= steepest;
    levels_off &= 4 * step < steepest && end > 20;
  }
  if (text::has_word(bins.argument, {"le", "cum", "cumul", "cumulative", "cumsum", "cdf", "ecdf"}))
    return verdict::yes;

  // Only bins that lie in order can include each other.
  std::vector<double> ends;
  bool open_below = true;
  for (std::string_view label : bins.texts) {
    open_below &= text::take_prefix(label, {"le_", "le=", "le "}) ||
                  text::parse_band(label).value_or(text::band{}).lower == -HUGE_VAL;
    const auto range = text::parse_band(label);
    ends.push_back(range ? range->upper : text::parse_number(label).value_or(NAN));
  }
  if (ends.empty() || !rise(ends)) return verdict::no;
  if (open_below || text::parse_number(bins.texts.back()) == HUGE_VAL) return verdict::yes;
  const bool are_years = all_within(ends, 1800, 2100);
  return !are_years && ((ends_whole && size > 3) || levels_off) ? verdict::perhaps : verdict::no;
}

namespace {

/// `rows` may leave out empty bins.
std::string judge_pseudocount(matrix_view<const double> rows, std::int64_t bins, double pseudocount,
                              std::string_view argument) {
  const double added = pseudocount * static_cast<double>(bins);
  double largest = 0;
  bool shares = true, fractions = false;
  for (std::int64_t row = 0; row < std::min<std::int64_t>(rows.rows, 8); ++row) {
    double total = 0;
    for (std::int64_t bin = 0; bin < rows.columns; ++bin) {
      total += rows(row, bin);
      fractions |= rows(row, bin) != std::floor(rows(row, bin));
    }
    shares &= std::abs(total - 1) < 0.02;
    largest = std::max(largest, total);
  }
  shares &= fractions;
  if (!std::isfinite(added) || largest == 0 || added < (shares ? 0.1 : 2) * largest) return {};
  std::string words = fmt::format(
      "a pseudocount of {} adds {:.4g} to each histogram of {}, whose {} to {:.4g}: give {}a "
      "smaller pseudocount, such as {:.1g}",
      pseudocount, added, argument, shares ? "shares sum" : "own weights come", largest,
      shares ? "counts, or " : "", 0.01 * largest / static_cast<double>(bins));
  if (shares && added >= 1) throw invalid_input(words);
  return words;
}

}  // namespace

std::string check_pseudocount(matrix_view<const double> rows, double pseudocount,
                              std::string_view argument) {
  return judge_pseudocount(rows, rows.columns, pseudocount, argument);
}

std::string check_pseudocount(const any_rows& rows, double pseudocount, std::string_view argument) {
  if (rows.device() != host_memory) fail("check_pseudocount needs its rows in host memory");
  canonical_rows first;
  try {
    first.append(argument, rows, 0, std::min<std::int64_t>(rows.rows, 8), 1);
  } catch (const invalid_input&) {
    return {};  // The call itself will name the fault.
  }
  const std::int64_t width = std::ssize(first.weights);
  std::vector<double> spread(first.rows() * width);
  for (std::int64_t row = 0; row < first.rows(); ++row) {
    std::copy(first.weights.begin() + first.starts[row],
              first.weights.begin() + first.starts[row + 1], spread.begin() + row * width);
  }
  return judge_pseudocount({spread.data(), first.rows(), width}, rows.columns, pseudocount,
                           argument);
}

}  // namespace kullback
