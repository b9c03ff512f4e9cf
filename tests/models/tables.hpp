#pragma once

#include <algorithm>
#include <optional>
#include <random>

#include "tests/models/samples.hpp"

namespace kullback::testing {

/// Rows of numbers in the memory of a context's device.
class placed_rows {
 public:
  placed_rows(context& engine, numbers values, std::int64_t rows)
      : values_(std::move(values)), rows_(rows) {
    if (engine.last_device().starts_with("cuda"))
      memory_.emplace(engine, std::as_bytes(std::span(values_)));
  }
  placed_rows(context& engine, std::size_t rows, std::size_t columns)
      : placed_rows(engine, numbers(rows * columns), static_cast<std::int64_t>(rows)) {}

  matrix_view<double> view() {
    matrix_view<double> rows{values_.data(), rows_, std::ssize(values_) / rows_};
    if (memory_) {
      rows.data = static_cast<double*>(memory_->data());
      rows.device = memory_->device();
    }
    return rows;
  }
  std::span<double> span() { return {view().data, values_.size()}; }
  matrix_view<double> fetch() {
    if (memory_) memory_->read(std::as_writable_bytes(std::span(values_)));
    return {values_.data(), rows_, std::ssize(values_) / rows_};
  }

 private:
  numbers values_;
  std::int64_t rows_;
  std::optional<device_memory> memory_;
};

/// Samples of counts, from less spread than a Poisson's to far more, as rows of both kinds.
struct count_samples {
  static constexpr std::int64_t size = 60, outcomes = 64;

  explicit count_samples(std::int64_t sets) : tallies(sets * outcomes) {
    std::mt19937_64 random(3);
    for (std::int64_t at = 0; at < sets * size; ++at) {
      const std::int64_t set = at / size;
      const int k = set % 4 == 0
                        ? std::binomial_distribution(12, 0.5)(random)
                        : std::negative_binomial_distribution(2 + int(set % 3), 0.4)(random);
      observed.push_back(std::min<int>(k, outcomes - 1));
      ++tallies[set * outcomes + static_cast<std::int64_t>(observed.back())];
    }
    for (int k = 0; k < outcomes; ++k) values.push_back(k);
  }
  data_set operator[](std::int64_t set) const {
    return observations{std::span(observed).subspan(set * size, size)};
  }

  numbers observed, values, tallies;
};

inline void expect_same_fit(const fit_result& found, const fit_result& expected) {
  const auto near = [](double value) {
    return ::testing::NanSensitiveDoubleNear(
        value, std::isfinite(value) ? 1e-5 * std::abs(value) + 1e-9 : 0);
  };
  EXPECT_EQ(found.status, expected.status);
  EXPECT_EQ(found.message, expected.message);
  EXPECT_EQ(found.fitted.family, expected.fitted.family);
  ASSERT_EQ(found.parameters.size(), expected.parameters.size());
  for (const auto& [name, value] : expected.parameters) {
    EXPECT_THAT(found.parameters[name], near(value)) << name;
    EXPECT_THAT(found.standard_errors[name], near(expected.standard_errors[name])) << name;
  }
  EXPECT_THAT(found.aic, near(expected.aic));
  EXPECT_THAT(found.p_value, near(expected.p_value));
}

}  // namespace kullback::testing
