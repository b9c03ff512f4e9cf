#include "host/cli/report/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

namespace kullback::cli {
namespace {

constexpr const char* erase_line = "\r\033[K";

std::string duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

progress::progress() : enabled_(isatty(STDERR_FILENO) != 0) {}

void progress::begin(std::string activity) {
  activity_ = std::move(activity);
  started_ = clock::now();
  done_ = 0;
}

void progress::update(double done) {
  if (!enabled_) return;
  const clock::time_point now = clock::now();
  // The engine has begun another step. One within a later block goes back by less.
  if (done < done_ / 2) started_ = now;
  done_ = done;
  if (now < next_update_) return;
  next_update_ = now + std::chrono::milliseconds(200);
  std::string line = erase_line + activity_;
  if (done > 0) {
    const double spent = std::chrono::duration<double>(now - started_).count();
    line += fmt::format(": {:.0f}%, {} left", 100 * done, duration(spent * (1 - done) / done));
  }
  std::fputs(line.c_str(), stderr);
  visible_ = true;
}

void progress::clear() {
  if (visible_) std::fputs(erase_line, stderr);
  visible_ = false;
}

}  // namespace kullback::cli
