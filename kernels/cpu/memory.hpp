#pragma once

#include <memory>
#include <string>

#include "kernels/interface/memory.hpp"
#include "kullback/context.hpp"

namespace kullback::cpu {

/// The least that the machine, each enclosing cgroup and `ulimit -d` still allow, in bytes.
/// Cached file pages count as free. `root` is the folder that holds proc and sys.
std::int64_t free_memory(const std::string& root = "");

std::unique_ptr<memory_planner> make_memory_planner(const context_options& options);

}  // namespace kullback::cpu
