#include "host/engine/drift/columns.hpp"

#include <numeric>

#include "host/engine/drift/dates.hpp"
#include "host/engine/fail.hpp"
#include "host/text/words.hpp"

namespace kullback {
namespace {

/// Fewer values than this may all differ, or count up, by chance.
constexpr std::int64_t telling_size = 10;

bool says_identifier(std::string_view name) {
  return text::has_word(name, {"id", "uuid", "guid", "key", "pk"}) ||
         text::meaning_of(name) == text::column_meaning::index;
}

struct label_tally {
  std::int64_t distinct, total;

  explicit label_tally(const column_side& side)
      : distinct(std::ssize(side.uses) - std::count(side.uses.begin(), side.uses.end(), 0)),
        total(std::accumulate(side.uses.begin(), side.uses.end(), std::int64_t{0})) {}
  bool hardly_repeats() const { return 10 * distinct >= 9 * total; }
};

/// Whether they are each whole number of their range once, as far as their sum can tell.
bool counts_rows(const sample& values, const survey& facts) {
  const auto count = static_cast<double>(facts.count);
  if (facts.count < telling_size || facts.extent.upper - facts.extent.lower + 1 != count)
    return false;
  long double sum = 0;
  values.each_finite_block([&](sample::block block, cpu::extent) {
    for (const double value : block) sum += value - facts.extent.lower;
  });
  return sum == static_cast<long double>(count) * (count - 1) / 2;
}

bool is_identifier(const column_pair& pair) {
  const bool is_named = says_identifier(pair[0].given->name);
  if (pair[0].kind == column_kind::category) {
    const label_tally current(pair[0]), reference(pair[1]);
    if (is_named && std::max(current.distinct, reference.distinct) > 100) return true;
    return current.total + reference.total >= (is_named ? 1 : 2 * telling_size) &&
           current.hardly_repeats() && reference.hardly_repeats();
  }
  // Most columns show at once that they are not whole numbers.
  double scratch[sample::block_size];
  const sample& first = pair[0].values;
  const cpu::extent start = cpu::passes().extent_of(first.read(0, first.size(), scratch));
  if (!start.whole && !std::isnan(start.lower)) return false;

  const survey current(first), reference(pair[1].values);
  if (!current.extent.whole || !reference.extent.whole) return false;
  if (counts_rows(first, current) && counts_rows(pair[1].values, reference)) return true;
  return is_named && !choose_bins({&first, 1}, {&pair[1].values, 1}, 1).edges.empty();
}

bool is_in_order(const sample& values) {
  bool rises = false, falls = false;
  double last = NAN;
  values.each_finite_block([&](sample::block block, cpu::extent) {
    for (const double value : block) {
      rises |= value > last;
      falls |= value < last;
      last = value;
    }
  });
  return !(rises && falls);
}

/// Whether the dates say when each row was recorded, so that two periods differ in them by design.
bool is_clock(const column_pair& pair) {
  const survey current(pair[0].values), reference(pair[1].values);
  if (current.count == 0 || reference.count == 0 ||
      (current.extent.lower < reference.extent.upper &&
       reference.extent.lower < current.extent.upper))
    return false;
  return text::is_one_of(text::folded(pair[0].given->name),
                         {"date", "time", "timestamp", "datetime", "day", "ts", "created at"}) ||
         (is_in_order(pair[0].values) && is_in_order(pair[1].values));
}

}  // namespace

column_side::column_side(const data_column& column)
    : given(&column), values{column.values}, kind(column.kind) {
  const auto is_readable = [](auto view) {
    return view.device == host_memory && view.size >= 0 && (view.data != nullptr || view.size == 0);
  };
  if (!std::visit(is_readable, column.values))
    fail("the values of the column {} must be in host memory", in_quotes(column.name));
  if (kind == column_kind::category) uses.resize(column.labels.size());
  values.each_block([&](sample::block block) {
    if (kind != column_kind::category) {
      is_empty = std::all_of(block.begin(), block.end(), [](double x) { return std::isnan(x); });
      return is_empty;
    }
    const auto size = static_cast<double>(uses.size());
    for (const double value : block) {
      if (value >= size)
        fail("the column {} has {} labels, but the value {}", in_quotes(column.name), size, value);
      if (value >= 0) ++uses[static_cast<std::uint32_t>(value)];
    }
    return true;
  });
  if (kind == column_kind::category) is_empty = label_tally(*this).total == 0;
  if (kind == column_kind::other) is_empty = false;
}

bool reconcile(column_pair& pair) {
  for (const int side : {0, 1}) {
    column_side &own = pair[side], &other = pair[1 - side];
    if (own.is_empty && own.kind != other.kind && other.kind != column_kind::other) {
      static constexpr double gap = NAN;
      own.values = {vector_view<const double>{&gap, own.values.size(), 0}};
      own.kind = other.kind;
    }
    if (own.kind == column_kind::number && !own.is_empty &&
        std::holds_alternative<vector_view<const float>>(own.values.values))
      own.values.as_float = other.values.as_float = true;
  }
  return pair[0].kind == pair[1].kind;
}

std::optional<date_problem> read_dates(std::span<column_side> sides,
                                       std::optional<bool> day_first) {
  std::vector<std::pair<column_side*, dates::date_texts>> texts;
  for (column_side& side : sides) {
    if (side.kind != column_kind::category || side.is_empty) continue;
    const dates::date_texts& read = texts.emplace_back(&side, side.given->labels).second;
    if (read.stranger)
      return {{in_quotes(side.given->labels[*read.stranger]) + " is not a date", false}};
    if (!day_first) day_first = read.settled();
  }
  for (const auto& [side, read] : texts) {
    if (const auto at = read.ambiguous(); at && !day_first) {
      return {{fmt::format("{} may be {} or {}: write the year first, or give the order of dates",
                           in_quotes(side->given->labels[*at]),
                           dates::label(read.day_first[*at], false),
                           dates::label(read.month_first[*at], false)),
               true}};
    }
  }
  for (auto& [side, read] : texts) {
    const std::vector<double>& seconds =
        read.settled().value_or(day_first.value_or(true)) ? read.day_first : read.month_first;
    std::vector<double>& converted = side->converted;
    converted.reserve(side->values.size());
    side->values.each_block([&](sample::block codes) {
      for (const double code : codes)
        converted.push_back(code >= 0 ? seconds[static_cast<std::size_t>(code)] : NAN);
      return true;
    });
    side->values = {vector_view<const double>{converted.data(), std::ssize(converted)}};
    side->kind = column_kind::date;
  }
  return {};
}

std::string describe_kind(const column_side& side) {
  constexpr std::string_view names[] = {"numbers", "categories", "booleans", "dates",
                                        "values that cannot be counted"};
  const std::string& remark = side.given->remark;
  const std::string_view name = names[static_cast<int>(side.kind)];
  return remark.empty() ? std::string(name) : fmt::format("{} ({})", name, remark);
}

std::string reason_to_skip(const column_pair& pair) {
  if (pair[0].kind == column_kind::date)
    return is_clock(pair) ? "it dates the rows, and the tables cover different times" : "";
  if (pair[0].kind == column_kind::boolean || !is_identifier(pair)) return {};
  return pair[0].kind == column_kind::category ? "it looks like an identifier or free text"
                                               : "it looks like an identifier";
}

std::string label_of(double value, const column_side& side, bool with_time) {
  if (side.kind == column_kind::date) return dates::label(value, with_time);
  if (side.kind == column_kind::boolean) return value != 0 ? "true" : "false";
  const bool is_float =
      side.values.as_float || std::holds_alternative<vector_view<const float>>(side.values.values);
  return is_float ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
}

bool any_has_time(std::span<const double> seconds) {
  return std::any_of(seconds.begin(), seconds.end(), [](double each) {
    return std::isfinite(each) && each != dates::start_of(dates::period::day, each);
  });
}

}  // namespace kullback
