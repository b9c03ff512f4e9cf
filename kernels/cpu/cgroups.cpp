#include "kernels/cpu/cgroups.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <fstream>

namespace kullback::cpu {

std::vector<std::string> enclosing_cgroups(std::string_view controller, const std::string& root) {
  const std::string name(controller), version_2 = root + "/sys/fs/cgroup";
  const std::string version_1 = version_2 + '/' + name;
  std::vector<std::string> folders;
  // A line is "4:cpu,cpuacct:/group" in version 1, and "0::/group" in version 2.
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string number, names, group; std::getline(file, number, ':') &&
                                         std::getline(file, names, ':') &&
                                         std::getline(file, group);) {
    if (!names.empty() && (',' + names + ',').find(',' + name + ',') == std::string::npos) continue;
    const std::string& mount = names.empty() ? version_2 : version_1;
    for (; group.starts_with('/'); group.erase(group.rfind('/'))) folders.push_back(mount + group);
    folders.push_back(mount);
  }
  return folders;
}

int cpu_quota(const std::string& root) {
  double least = INT_MAX;
  for (const std::string& folder : enclosing_cgroups("cpu", root)) {
    double quota = 0, period = 0;
    if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
      std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
      std::ifstream(folder + "/cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) least = std::min(least, std::ceil(quota / period));
  }
  return static_cast<int>(least);
}

}  // namespace kullback::cpu
