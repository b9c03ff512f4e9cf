#include "kernels/cpu/copies.hpp"

#include <unordered_map>
#include <utility>

#include "kernels/cpu/threads.hpp"
#include "kernels/cpu/tuning.hpp"

namespace kullback::cpu {

std::optional<row_copies> find_copies(const context_options& options, std::string_view rows,
                                      std::int64_t count) {
  const std::int64_t draws = std::min(tuning::rows_tried_for_copies, count / 16);
  if (draws == 0) return {};
  const std::int64_t row_bytes = std::ssize(rows) / count, stride = count / draws;
  const auto row_at = [&](std::int64_t row) { return rows.substr(row * row_bytes, row_bytes); };

  // One row from each stretch, at no fixed place, since copies often come in a cycle.
  std::unordered_map<std::string_view, std::int64_t> common(draws);
  for (std::int64_t draw = 0; draw < draws; ++draw) {
    const std::uint64_t mixed = static_cast<std::uint64_t>(draw) * 0x9e3779b97f4a7c15 >> 32;
    ++common[row_at(draw * stride + static_cast<std::int64_t>(mixed) % stride)];
  }
  std::erase_if(common, [](const auto& seen) { return seen.second < 3; });
  if (common.empty()) return {};
  std::int64_t groups = 0;
  for (auto& seen : common) seen.second = groups++;

  // `next` first holds each row's group.
  row_copies found{{}, std::vector<std::int64_t>(count)};
  parallel_runs(options, count, ceil_div(4 * tuning::loading_task_values, row_bytes + 64),
                [&](std::int64_t first, std::int64_t end) {
                  for (std::int64_t row = first; row < end; ++row) {
                    const auto seen = common.find(row_at(row));
                    found.next[row] = seen == common.end() ? -1 : seen->second;
                  }
                });
  std::vector<std::int64_t> last(groups, -1);
  for (std::int64_t row = 0; row < count; ++row) {
    const std::int64_t group = std::exchange(found.next[row], -1);
    const std::int64_t before = group < 0 ? -1 : std::exchange(last[group], row);
    if (before < 0) {
      found.originals.push_back(row);
    } else {
      found.next[before] = row;
    }
  }
  return found;
}

}  // namespace kullback::cpu
