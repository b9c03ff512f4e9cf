#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kullback/export.hpp"
#include "kullback/terms.hpp"

namespace kullback {

struct parameter_info {
  std::string_view name;
  std::string domain;            ///< Such as "(0, inf)".
  std::string_view alternative;  ///< A parameter that may be given in its place, or empty.
  bool given;                    ///< A fit never estimates it; the caller fixes it.
};

struct family_info {
  std::string_view name;
  std::string_view summary;
  bool discrete;
  std::vector<parameter_info> parameters;
  range support = {};
};

/// The built-in ones.
KULLBACK_API std::span<const family_info> families();
/// A built-in or a defined family. Throws `invalid_input` for an unknown name.
KULLBACK_API family_info family_named(std::string_view name);

struct named_value {
  std::string_view name;  ///< Points at static text.
  double value;
};

/// One value for each parameter, in the family's order.
class KULLBACK_API parameter_values {
 public:
  parameter_values() = default;
  parameter_values(std::initializer_list<named_value> entries) {
    for (const named_value& entry : entries) push_back(entry);
  }

  void push_back(named_value entry) { entries_.at(size_++) = entry; }
  std::size_t size() const { return size_; }
  const named_value* begin() const { return entries_.data(); }
  const named_value* end() const { return entries_.data() + size_; }
  /// Throws `invalid_input` if there is no such parameter.
  double operator[](std::string_view name) const;

 private:
  std::array<named_value, max_parameters> entries_{};
  std::size_t size_ = 0;
};

/// A family at one choice of its parameters.
struct model {
  std::string_view family;
  parameter_values parameters;
  std::optional<range> truncate = {};
};

/// The PMF of a discrete model, or the density of a continuous one, at each x.
KULLBACK_API std::vector<double> pdf(const model& model, std::span<const double> x);
/// Its logarithm, which does not underflow.
KULLBACK_API std::vector<double> logpdf(const model& model, std::span<const double> x);
/// P(X <= x) at each x.
KULLBACK_API std::vector<double> cdf(const model& model, std::span<const double> x);
/// The least x with P(X <= x) >= p, for each p from 0 to 1. At those two it is an end of the
/// support.
KULLBACK_API std::vector<double> quantile(const model& model, std::span<const double> p);
/// Independent draws. A larger sample with the same seed starts with the smaller one.
KULLBACK_API std::vector<double> sample(const model& model, std::int64_t size, std::uint64_t seed);

}  // namespace kullback
