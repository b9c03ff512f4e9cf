#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <optional>

#include "kernels/cpu/cgroups.hpp"
#include "kernels/cpu/memory.hpp"

namespace kullback::cpu {
namespace {

/// The number after the word `key`, or with no key the file's first.
std::optional<std::int64_t> number_in(const std::string& path, std::string_view key = "") {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  std::int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct cgroup_files {
  const char *limit, *anonymous, *shared;
};

constexpr cgroup_files cgroup_versions[] = {{"/memory.max", "anon", "shmem"},
                                            {"/memory.limit_in_bytes", "total_rss", "total_shmem"}};

}  // namespace

std::int64_t free_memory(const std::string& root) {
  constexpr std::int64_t kibibyte = 1024;
  std::int64_t least =
      number_in(root + "/proc/meminfo", "MemAvailable:").value_or(INT64_MAX / kibibyte) * kibibyte;

  for (const std::string& folder : enclosing_cgroups("memory", root)) {
    const auto used = [&](const char* kind) {
      return number_in(folder + "/memory.stat", kind).value_or(0);
    };
    for (const cgroup_files& files : cgroup_versions) {
      if (const auto limit = number_in(folder + files.limit))
        least = std::min(least, *limit - used(files.anonymous) - used(files.shared));
    }
  }

  if (rlimit data{}; getrlimit(RLIMIT_DATA, &data) == 0 && data.rlim_cur < INT64_MAX) {
    const std::int64_t used = number_in(root + "/proc/self/status", "VmData:").value_or(0);
    least = std::min(least, static_cast<std::int64_t>(data.rlim_cur) - used * kibibyte);
  }
  return std::max<std::int64_t>(least, 0);
}

}  // namespace kullback::cpu
