#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <optional>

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
  std::string_view controller;  // As /proc/self/cgroup names it.
  const char *mount, *limit, *anonymous, *shared;
};

constexpr cgroup_files cgroup_versions[] = {
    {"::", "/sys/fs/cgroup", "/memory.max", "anon", "shmem"},
    {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "total_rss", "total_shmem"}};

std::int64_t left_in_groups(const std::string& root, const cgroup_files& files, std::string group) {
  std::int64_t least = INT64_MAX;
  const std::string mount = root + files.mount;
  for (;; group.erase(group.rfind('/'))) {
    const std::string folder = mount + group, usage = folder + "/memory.stat";
    if (const auto limit = number_in(folder + files.limit)) {
      least = std::min(least, *limit - number_in(usage, files.anonymous).value_or(0) -
                                  number_in(usage, files.shared).value_or(0));
    }
    if (!group.starts_with('/')) return least;
  }
}

}  // namespace

std::int64_t free_memory(const std::string& root) {
  constexpr std::int64_t kibibyte = 1024;
  std::int64_t least =
      number_in(root + "/proc/meminfo", "MemAvailable:").value_or(INT64_MAX / kibibyte) * kibibyte;

  std::ifstream memberships(root + "/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    for (const cgroup_files& files : cgroup_versions) {
      const std::size_t at = line.find(files.controller);
      if (at == std::string::npos) continue;
      least =
          std::min(least, left_in_groups(root, files, line.substr(at + files.controller.size())));
    }
  }

  if (rlimit data{}; getrlimit(RLIMIT_DATA, &data) == 0 && data.rlim_cur < INT64_MAX) {
    const std::int64_t used = number_in(root + "/proc/self/status", "VmData:").value_or(0);
    least = std::min(least, static_cast<std::int64_t>(data.rlim_cur) - used * kibibyte);
  }
  return std::max<std::int64_t>(least, 0);
}

}  // namespace kullback::cpu
