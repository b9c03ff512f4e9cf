#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kullback/export.hpp"
#include "kullback/view.hpp"

namespace kullback {

/// The values that one parameter takes in a sweep. A range is never stored value by value.
class KULLBACK_API axis {
 public:
  /// A list. A single value fixes the parameter.
  axis(std::string name, std::vector<double> values);
  /// A list that is not copied, and so must outlive the axis. It may lie on a GPU.
  static axis borrowed(std::string name, std::span<const double> values, int device = host_memory);
  /// first, first + step, ... up to last, on the nearest doubles to those decimals.
  static axis stepped(std::string name, double first, double last, double step);
  /// `count` evenly spaced values from first to last.
  static axis linear(std::string name, double first, double last, std::int64_t count);
  /// `count` values from first to last with a constant ratio.
  static axis logarithmic(std::string name, double first, double last, std::int64_t count);
  /// Reads `NAME=4:16:0.1`, `NAME=0.01:100/500`, `NAME=0.01:100/500log` or `NAME=1,2,5`.
  static axis parse(std::string_view text);

  const std::string& name() const { return name_; }
  std::int64_t size() const { return size_; }
  int device() const { return device_; }
  /// For an axis in host memory.
  double operator[](std::int64_t index) const;

 private:
  friend struct axis_view view_of(const axis& axis);
  explicit axis(std::string name);

  std::string name_;
  std::int64_t size_ = 0;
  std::vector<double> table_;
  std::span<const double> borrowed_;
  int device_ = host_memory;
  double first_ = 0, step_ = 0, divisor_ = 1, last_ = 0;
};

/// The product of its axes, the last varying fastest; or, when paired, one list of candidates.
using grid = std::vector<axis>;

}  // namespace kullback
