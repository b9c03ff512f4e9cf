#pragma once

#include <chrono>
#include <string>

namespace kullback::cli {

/// A line on standard error, if that is a terminal, once the work has taken a second.
class progress {
 public:
  progress();
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress() { clear(); }

  bool enabled() const { return enabled_; }
  void begin(std::string activity);
  void update(double done);
  void clear();

 private:
  using clock = std::chrono::steady_clock;

  bool enabled_, visible_ = false;
  std::string activity_;
  double done_ = 0;
  clock::time_point started_ = clock::now(), next_update_ = started_ + std::chrono::seconds(1);
};

}  // namespace kullback::cli
