#include "host/python/binding/session.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace kullback::python {
namespace {

// Looking for signals takes the GIL, which a busy Python thread can withhold for 5 ms.
constexpr std::chrono::milliseconds signal_interval{200};

int default_threads = 0;
std::int64_t memory_limit = 0;
std::vector<std::unique_ptr<session>> idle_sessions;

context open_without_gil(std::string_view device) {
  const without_gil released;
  return context(device);
}

}  // namespace

session::session(std::string_view device) : device_(device), engine_(open_without_gil(device)) {
  engine_.options().progress = [this](double) { return may_continue(); };
}

int session::set_default_threads(int threads) { return std::exchange(default_threads, threads); }

std::int64_t session::set_memory_limit(std::int64_t bytes) {
  // Idle contexts give back what they hold.
  idle_sessions.clear();
  return std::exchange(memory_limit, bytes);
}

void session::prepare(const placement& where) {
  const auto& [device, threads, stream] = where;
  context_options& options = engine_.options();
  options.threads = threads != 0 ? threads : default_threads;
  options.memory_limit = memory_limit;
  options.stream.reset();
  if (stream) options.stream = std::bit_cast<void*>(*stream);
  interrupted_ = false;
}

bool session::may_continue() {
  const auto now = std::chrono::steady_clock::now();
  if (!interrupted_ && now >= next_signal_check_) {
    next_signal_check_ = now + signal_interval;
    // Python runs signal handlers only in its main thread.
    if (gettid() == getpid()) {
      const nb::gil_scoped_acquire acquire;
      interrupted_ = PyErr_CheckSignals() != 0;
    }
  }
  return !interrupted_;
}

borrowed_session::borrowed_session(const placement& where) {
  const std::string_view device = std::get<0>(where);
  const auto found = std::find_if(idle_sessions.rbegin(), idle_sessions.rend(),
                                  [&](const auto& idle) { return idle->device() == device; });
  if (found == idle_sessions.rend()) {
    session_ = std::make_unique<session>(device);
  } else {
    session_ = std::move(*found);
    idle_sessions.erase(std::next(found).base());
  }
}

borrowed_session::~borrowed_session() { idle_sessions.push_back(std::move(session_)); }

void borrowed_session::close_idle() { idle_sessions.clear(); }

}  // namespace kullback::python
