#include "kernels/cpu/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <limits>
#include <mutex>
#include <utility>

#include "kernels/cpu/cgroups.hpp"
#include "kernels/progress.hpp"

namespace kullback::cpu {
namespace {

// Linux flags a process that was forked and has not called exec: PF_FORKNOEXEC in its stat file.
bool loaded_after_fork() {
  std::string stat;
  std::getline(std::ifstream("/proc/self/stat"), stat);
  unsigned flags = 0;
  const std::size_t name_end = stat.rfind(')');
  return name_end != std::string::npos &&
         std::sscanf(&stat[name_end], ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 &&
         (flags & 0x40) != 0;
}

// GNU OpenMP waits for ever on threads that a fork left behind, so a forked child stays serial.
std::atomic<bool> forked = loaded_after_fork();
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { forked = true; });

thread_local const context_options* cancellable = nullptr;
thread_local double share_done = 0;

}  // namespace

cancellation_scope::cancellation_scope(const context_options& options)
    : outer_(std::exchange(cancellable, &options)) {
  share_done = 0;
}
cancellation_scope::~cancellation_scope() { cancellable = outer_; }

void allow_cancelling() {
  if (cancellable != nullptr && cancellable->progress && !cancellable->progress(share_done))
    throw cancelled();
}

bool in_forked_child() { return forked; }

int thread_count(const context_options& options) {
  if (forked) return 1;
  if (options.threads > 0) return options.threads;
  // OpenMP reads the affinity mask, but not a container's quota.
  static const int limit =
      std::getenv("OMP_NUM_THREADS") != nullptr ? std::numeric_limits<int>::max() : cpu_quota();
  return std::min(omp_get_max_threads(), limit);
}

void run_tasks(const context_options& options, std::int64_t tasks,
               void (*call)(const void*, std::int64_t, int), const void* body) {
  std::atomic<std::int64_t> next = 0;
  std::mutex failure_lock;
  std::exception_ptr failure;
  std::int64_t failed_task = tasks;

  const auto work = [&](int worker) {
    for (std::int64_t task = next++; task < tasks; task = next++) {
      try {
        call(body, task, worker);
        if (worker != 0) continue;
        if (options.progress)
          share_done = static_cast<double>(task + 1) / static_cast<double>(tasks);
        options.progress ? report_progress(options, task + 1, tasks) : allow_cancelling();
      } catch (...) {
        // Tasks start in order, so every lower one has started and will still be heard.
        next = tasks;
        const std::lock_guard guard(failure_lock);
        if (task < failed_task) {
          failed_task = task;
          failure = std::current_exception();
        }
      }
    }
  };

  const int workers = static_cast<int>(std::min<std::int64_t>(thread_count(options), tasks));
  if (workers <= 1) {
    work(0);
  } else {
#pragma omp parallel num_threads(workers)
    work(omp_get_thread_num());
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kullback::cpu
