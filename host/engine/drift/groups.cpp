#include "host/engine/drift/groups.hpp"

#include <map>
#include <numeric>
#include <unordered_map>

#include "host/engine/drift/dates.hpp"
#include "host/engine/fail.hpp"
#include "host/text/words.hpp"

namespace kullback {
namespace {

/// One table's groups in rising order, with any for missing values last.
struct own_groups {
  std::vector<std::string> labels;
  std::vector<std::int32_t> of_row;
};

own_groups split(const column_side& side, std::optional<dates::period> period) {
  const bool is_text = side.kind == column_kind::category;
  // Keys are numbered as they come. Infinity stands for a missing one.
  std::unordered_map<double, std::int32_t> number_of;
  std::vector<double> keys;
  own_groups made;
  made.of_row.reserve(side.values.size());
  side.values.each_block([&](sample::block values) {
    for (const double value : values) {
      const bool is_missing = !std::isfinite(value) || (is_text && value < 0);
      const double key = is_missing ? HUGE_VAL : period ? dates::start_of(*period, value) : value;
      const auto [entry, is_new] = number_of.try_emplace(key, keys.size());
      if (is_new) keys.push_back(key);
      made.of_row.push_back(entry->second);
    }
    return true;
  });

  const auto text_of = [&](double key) -> const std::string& {
    return side.given->labels[static_cast<std::size_t>(key)];
  };
  std::sort(keys.begin(), keys.end(), [&](double left, double right) {
    return is_text && std::isfinite(left + right) ? text_of(left) < text_of(right) : left < right;
  });
  const bool with_time = side.kind == column_kind::date && any_has_time(keys);
  std::vector<std::int32_t> place(keys.size());
  for (const double key : keys) {
    std::string label = std::isinf(key) ? std::string(missing_label)
                        : is_text       ? text_of(key)
                        : period        ? dates::label(*period, key)
                                        : label_of(key, side, with_time);
    if (made.labels.empty() || made.labels.back() != label) made.labels.push_back(std::move(label));
    place[number_of[key]] = static_cast<std::int32_t>(made.labels.size() - 1);
  }
  for (std::int32_t& group : made.of_row) group = place[group];
  return made;
}

/// Takes a period such as ":month" off the name.
std::optional<dates::period> take_period(std::string_view& name) {
  const std::size_t colon = name.rfind(':');
  if (colon == name.npos) return {};
  const std::string word = text::folded(name.substr(colon + 1));
  const auto* found =
      std::find(std::begin(dates::period_names), std::end(dates::period_names), word);
  if (found == std::end(dates::period_names))
    fail("by: {} is not a period: use hour, day, week, month, quarter or year", in_quotes(word));
  name = name.substr(0, colon);
  return static_cast<dates::period>(found - std::begin(dates::period_names));
}

void require_dates(std::span<column_side> sides, std::optional<bool> day_first) {
  const std::string name = in_quotes(sides[0].given->name);
  if (const auto problem = read_dates(sides, day_first))
    fail("by: a period needs dates, but in the column {}, {}", name, problem->words);
  for (const column_side& side : sides) {
    if (side.kind != column_kind::date && !side.is_empty)
      fail("by: a period needs dates, but the column {} holds {}", name, describe_kind(side));
  }
}

/// Longer identifiers are rounded as they are read, which would merge groups and misname them.
void require_exact(const column_side& side) {
  if (side.kind != column_kind::number) return;
  const cpu::extent extent = survey(side.values).extent;
  if (std::max(-extent.lower, extent.upper) >= 0x1p53) {
    fail("by: the column {} has numbers too long to tell apart: make them text, such as 'id123'",
         in_quotes(side.given->name));
  }
}

/// Whether two tables cover the same times, rather than one following the other.
bool share_times(std::span<const column_side> sides, std::size_t shared_periods,
                 std::size_t periods) {
  const survey current(sides[0].values), reference(sides[1].values);
  return 2 * shared_periods > periods && current.extent.lower <= reference.extent.upper &&
         reference.extent.lower <= current.extent.upper;
}

}  // namespace

const data_column* find_column(std::span<const data_column> table, std::string_view name) {
  for (const data_column& column : table) {
    if (column.name == name) return &column;
  }
  const std::string key = text::folded(name);
  const auto is_alike = [&](const data_column& each) { return text::folded(each.name) == key; };
  if (std::count_if(table.begin(), table.end(), is_alike) != 1) return nullptr;
  return &*std::find_if(table.begin(), table.end(), is_alike);
}

std::string listed(std::span<const std::string> names, std::size_t most) {
  const std::size_t shown = names.size() <= most + 1 ? names.size() : most;
  std::string list;
  for (std::size_t at = 0; at < shown; ++at)
    list += (at == 0 ? "" : at + 1 == names.size() ? " and " : ", ") + in_quotes(names[at]);
  return shown == names.size() ? list : fmt::format("{} and {} more", list, names.size() - shown);
}

grouping group_rows(std::span<const data_column> current, std::span<const data_column> reference,
                    const drift_options& options) {
  if (options.by.empty()) return {};
  std::string_view name = options.by;
  const auto period = find_column(current, name) != nullptr ? std::nullopt : take_period(name);
  grouping made{.source = {find_column(current, name), find_column(reference, name)}};
  if (made.source[0] == nullptr) fail("by: the current table has no column {}", in_quotes(name));
  std::vector<column_side> sides;
  for (const data_column* column : made.source) {
    if (column != nullptr && sides.emplace_back(*column).kind == column_kind::other)
      fail("by: the column {} holds {}", in_quotes(name), describe_kind(sides.back()));
  }
  if (period) {
    require_dates(sides, options.day_first);
    made.noun = dates::period_names[static_cast<int>(*period)];
  } else {
    read_dates(sides, options.day_first);  // Then they sort as dates, if that is what they are.
  }

  for (const column_side& side : sides) require_exact(side);

  own_groups own = split(sides[0], period);
  made.labels = std::move(own.labels);
  made.of_row[0] = std::move(own.of_row);
  own_groups other = sides.size() > 1 ? split(sides[1], period) : own_groups();
  std::map<std::string_view, std::int32_t> unmatched;
  for (const std::string& label : made.labels) unmatched.emplace(label, unmatched.size());
  std::vector<std::int32_t> place;
  std::vector<std::string> gone;
  for (const std::string& label : other.labels) {
    const auto found = unmatched.extract(label);
    place.push_back(found ? found.mapped() : static_cast<std::int32_t>(made.size()));
    if (!found) gone.push_back(label);
  }
  const std::size_t shared = made.labels.size() - unmatched.size();
  if (shared == 0 || (period && !share_times(sides, shared, made.labels.size()))) {
    made.notes = {fmt::format("Each {} is compared with the whole reference.", made.noun)};
    return made;
  }

  made.of_row[1] = std::move(other.of_row);
  for (std::int32_t& group : made.of_row[1]) group = place[group];
  made.notes = {fmt::format("Each {0} is compared with the same {0} of the reference.", made.noun)};
  std::vector<std::string> fresh;
  fresh.reserve(unmatched.size());
  for (const auto& entry : unmatched) fresh.emplace_back(entry.first);
  if (!fresh.empty()) {
    made.notes.push_back(fmt::format("The reference lacks {}, so all of it stands in for {}.",
                                     listed(fresh), fresh.size() == 1 ? "that" : "each"));
  }
  if (!gone.empty() && !period)
    made.notes.push_back(fmt::format("The current table has no rows of {}.", listed(gone)));
  return made;
}

}  // namespace kullback
