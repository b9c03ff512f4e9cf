#pragma once

#include <string>
#include <string_view>
#include <vector>

// Linux's control groups, of either version. `root` is the folder that holds proc and sys.

namespace kullback::cpu {

/// The folders of this process's groups for a controller, and of all the groups that hold those.
/// Some may not exist, since a container sees its own group at the top.
std::vector<std::string> enclosing_cgroups(std::string_view controller, const std::string& root);

/// The processors that the tightest of those groups allows, rounded up, or INT_MAX.
int cpu_quota(const std::string& root = "");

}  // namespace kullback::cpu
