#pragma once

#include <unistd.h>

#include "host/python/binding/binding.hpp"

namespace kullback::python {

/// Releases the GIL for a scope.
class without_gil {
 public:
  without_gil() = default;
  without_gil(const without_gil&) = delete;
  without_gil& operator=(const without_gil&) = delete;

  ~without_gil() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      // An exiting interpreter ends a daemon thread by unwinding it, which would abort the process
      // at this destructor. The thread waits for the exit instead.
      for (;;) pause();
    }
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

}  // namespace kullback::python
