#include "kernels/cpu/cgroups.hpp"

#include <climits>

#include "kernels/cpu/memory.hpp"
#include "tests/io/scratch.hpp"

namespace kullback::testing {
namespace {

/// Made-up system files, in a scratch folder.
class FreeMemory : public ScratchTest {
 protected:
  static void put(const std::filesystem::path& path, std::string_view text) {
    std::filesystem::create_directories(path.parent_path());
    save(path, text);
  }
};

TEST_F(FreeMemory, IsTheLeastOfTheMachineAndEachEnclosingGroup) {
  put("proc/meminfo", "MemTotal: 900 kB\nMemFree: 1 kB\nMemAvailable: 100 kB\n");
  put("proc/self/cgroup", "0::/pod/job\n");
  put("sys/fs/cgroup/pod/job/memory.max", "max\n");
  EXPECT_EQ(cpu::free_memory("."), 102'400);
  put("sys/fs/cgroup/pod/memory.max", "50000\n");
  put("sys/fs/cgroup/pod/memory.stat", "anon 8000\nfile 40000\nshmem 2000\n");
  EXPECT_EQ(cpu::free_memory("."), 40'000);
  put("sys/fs/cgroup/pod/job/memory.max", "30000\n");
  EXPECT_EQ(cpu::free_memory("."), 30'000);
}

TEST_F(FreeMemory, FollowsAContainerOfTheFirstCgroupVersion) {
  put("proc/meminfo", "MemAvailable: 100 kB\n");
  put("proc/self/cgroup", "4:memory:/docker/1f\n1:cpu:/\n0::/\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "70000\n");
  put("sys/fs/cgroup/memory/memory.stat", "rss 5\ntotal_cache 9000\ntotal_rss 60000\n");
  EXPECT_EQ(cpu::free_memory("."), 10'000);
}

using CpuQuota = FreeMemory;

TEST_F(CpuQuota, IsTheLeastOfEachEnclosingGroup) {
  put("proc/self/cgroup", "0::/slurm/job/step\n");
  put("sys/fs/cgroup/slurm/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu::cpu_quota("."), INT_MAX);
  put("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(cpu::cpu_quota("."), 8);
  put("sys/fs/cgroup/slurm/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu::cpu_quota("."), 3);
}

TEST_F(CpuQuota, FindsItsControllerAmongOthersInTheFirstVersion) {
  put("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/pod/job\n");
  for (const auto& [group, quota] : {std::pair("other", "1"), {"pod", "4000"}, {"pod/job", "-1"}}) {
    const auto folder = std::filesystem::path("sys/fs/cgroup/cpu") / group;
    put(folder / "cpu.cfs_quota_us", quota);
    put(folder / "cpu.cfs_period_us", "1000");
  }
  EXPECT_EQ(cpu::cpu_quota("."), 4);
}

}  // namespace
}  // namespace kullback::testing
