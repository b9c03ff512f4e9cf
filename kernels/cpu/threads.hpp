#pragma once

#include <algorithm>
#include <cstdint>

#include "kullback/context.hpp"
#include "support/rounding.hpp"

namespace kullback::cpu {

/// Whether this process is a fork that has not called exec.
bool in_forked_child();

/// The most workers that `parallel_for` uses under these options.
int thread_count(const context_options& options);

/// While it lives, `allow_cancelling` on this thread consults these options' progress callback.
/// It spares the passes over one huge data set, deep in a call, from each carrying the options.
class cancellation_scope {
 public:
  explicit cancellation_scope(const context_options& options);
  cancellation_scope(const cancellation_scope&) = delete;
  cancellation_scope& operator=(const cancellation_scope&) = delete;
  ~cancellation_scope();

 private:
  const context_options* outer_;
};

/// Throws `cancelled` if the caller asks to stop. The other threads of a `parallel_for` hear of
/// that from the calling one.
void allow_cancelling();
/// For a loop over items that take nanoseconds each.
inline void allow_cancelling(std::size_t item) {
  if (item % (1 << 18) == (1 << 18) - 1) allow_cancelling();
}

void run_tasks(const context_options& options, std::int64_t tasks,
               void (*call)(const void* body, std::int64_t task, int worker), const void* body);

/// Calls body(task, worker) for each task, in any order; `worker` < `thread_count`.
///
/// A task should take from 20 microseconds to 100 ms: a single one runs inline, and progress is
/// reported between tasks. If tasks throw, the lowest one's exception is rethrown.
template <class Body>
void parallel_for(const context_options& options, std::int64_t tasks, const Body& body) {
  if (tasks == 1) return body(std::int64_t{0}, 0);
  const auto call = [](const void* erased, std::int64_t task, int worker) {
    (*static_cast<const Body*>(erased))(task, worker);
  };
  run_tasks(options, tasks, call, &body);
}

/// Calls body(first, end) for each run of `per_task` items, as the tasks of `parallel_for`.
template <class Body>
void parallel_runs(const context_options& options, std::int64_t items, std::int64_t per_task,
                   const Body& body) {
  parallel_for(options, ceil_div(items, per_task), [&](std::int64_t task, int) {
    body(task * per_task, std::min((task + 1) * per_task, items));
  });
}

}  // namespace kullback::cpu
