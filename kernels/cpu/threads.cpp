#include "kernels/cpu/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <limits>
#include <mutex>
#include <thread>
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
thread_local const std::atomic<bool>* team_cancelled = nullptr;

// Only the calling thread can ask whether to stop, so it goes on asking while others end long
// tasks.
void wait_for_team(const std::atomic<int>& busy) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  while (busy > 0) {
    std::this_thread::yield();
    if (std::chrono::steady_clock::now() - start < 20ms) continue;
    allow_cancelling();
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace

cancellation_scope::cancellation_scope(const context_options& options)
    : outer_(std::exchange(cancellable, &options)) {
  share_done = 0;
}
cancellation_scope::~cancellation_scope() { cancellable = outer_; }

void allow_cancelling() {
  if (team_cancelled != nullptr && *team_cancelled) throw cancelled();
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
  std::atomic<bool> stopped = false;
  std::atomic<int> busy = 0;

  const auto attempt = [&](std::int64_t task, const auto& step) {
    try {
      step();
    } catch (const cancelled&) {
      next = tasks;
      stopped = true;
    } catch (...) {
      // Tasks start in order, so every lower one has started and will still be heard.
      next = tasks;
      const std::lock_guard guard(failure_lock);
      if (task < failed_task) {
        failed_task = task;
        failure = std::current_exception();
      }
    }
  };
  const auto work = [&](int worker) {
    ++busy;
    if (worker != 0) team_cancelled = &stopped;
    for (std::int64_t task = next++; task < tasks; task = next++) {
      attempt(task, [&] {
        call(body, task, worker);
        if (worker != 0) return;
        if (options.progress)
          share_done = static_cast<double>(task + 1) / static_cast<double>(tasks);
        options.progress ? report_progress(options, task + 1, tasks) : allow_cancelling();
      });
    }
    if (worker != 0) team_cancelled = nullptr;
    --busy;
    if (worker == 0 && !stopped && cancellable != nullptr && cancellable->progress)
      attempt(tasks - 1, [&] { wait_for_team(busy); });
  };

  const int workers = static_cast<int>(std::min<std::int64_t>(thread_count(options), tasks));
  if (workers <= 1) {
    work(0);
  } else {
#pragma omp parallel num_threads(workers)
    work(omp_get_thread_num());
  }
  if (stopped) throw cancelled();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kullback::cpu
