#include "host/cli/bench/bench_jobs.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

constexpr std::int64_t outcomes = 256, fit_outcomes = 24, wide_bins = 256, search_bins = 128,
                       queries = 100, k = 10, verified_fits = 100;
/// Two logarithms and a step, at the length of their polynomials.
constexpr double operations_per_js_term = 64;

template <class T>
std::vector<T> random_weights(std::int64_t count) {
  if (const double bytes = 1.0 * count * sizeof(T); bytes > 0.5 * available_memory())
    io::refuse(
        "a job would take {:.2f} GB, which is over half of the available memory: give smaller "
        "--sizes",
        bytes / 1e9);
  std::vector<T> values(count);
  std::minstd_rand random(std::random_device{}());
  for (T& value : values) value = static_cast<T>(1 + random() % 1000);
  return values;
}

/// A matrix on the host and, if it resides there, on the device.
template <class T>
class placed {
 public:
  placed(context& engine, std::vector<T> values, std::int64_t columns, bool resident)
      : values_(std::move(values)), columns_(columns) {
    if (resident) memory_.emplace(engine, std::as_bytes(std::span(values_)));
  }

  matrix_view<T> view() {
    matrix_view<T> result{values_.data(), std::ssize(values_) / columns_, columns_};
    if (memory_) {
      result.data = static_cast<T*>(memory_->data());
      result.device = memory_->device();
    }
    return result;
  }
  matrix_view<T> fetch() {
    if (memory_) memory_->read(std::as_writable_bytes(std::span(values_)));
    return {values_.data(), std::ssize(values_) / columns_, columns_};
  }

 private:
  std::vector<T> values_;
  std::int64_t columns_;
  std::optional<device_memory> memory_;
};

template <class T>
auto matrix(context& engine, std::int64_t rows, std::int64_t columns, bool resident) {
  return std::make_shared<placed<T>>(engine, random_weights<T>(rows * columns), columns, resident);
}

struct count_data {
  count_data(std::int64_t sets, std::int64_t width)
      : values(width), weights(random_weights<double>(sets * width)) {
    std::iota(values.begin(), values.end(), 0);
    for (std::int64_t set = 0; set < sets; ++set)
      batch.emplace_back(counts{values, std::span(weights).subspan(set * width, width)});
  }

  std::vector<double> values, weights;
  std::vector<data_set> batch;
};

bench_instance prepare_sweep(context& engine, std::int64_t size, bool) {
  const auto data = std::make_shared<count_data>(1, outcomes);
  const auto result = std::make_shared<sweep_result>();
  const grid axes{axis::linear("r", 0.5, 8, size), axis::linear("mean", 60, 200, size)};
  const sweep_options options{{"js"}, true};
  return {
      [=, &engine] { *result = sweep(engine, data->batch[0], "negative_binomial", axes, options); },
      [=, &engine] {
        return verify_sweep(engine, data->batch[0], "negative_binomial", axes, options, *result);
      }};
}

bench_instance prepare_fit(context& engine, std::int64_t size, bool) {
  const auto data = std::make_shared<count_data>(size, fit_outcomes);
  const auto fits = std::make_shared<std::vector<fit_result>>();
  return {[=, &engine] { *fits = fit(engine, data->batch, "negative_binomial"); },
          [=] {
            verification worst{.total = size};
            for (std::int64_t set = size - 1; set >= 0; set -= size / verified_fits + 1) {
              verification part = verify_fit(data->batch[set], {}, (*fits)[set]);
              part.total = 0;
              worst = combined(worst, part);
            }
            return worst;
          }};
}

bench_instance prepare_compare(context& engine, std::int64_t size, bool resident) {
  const auto p = matrix<float>(engine, size, wide_bins, resident),
             q = matrix<float>(engine, size, wide_bins, resident);
  const auto out = matrix<float>(engine, 1, size, resident);
  return {[=, &engine] { divergence(engine, p->view(), q->view(), out->view().row(0)); },
          [=] { return verify_divergence(p->fetch(), q->fetch(), out->fetch().row(0)); }};
}

bench_instance prepare_pairwise(context& engine, std::int64_t size, bool resident) {
  const auto p = matrix<float>(engine, size, wide_bins, resident),
             q = matrix<float>(engine, size, wide_bins, resident);
  const auto out = matrix<float>(engine, size, size, resident);
  return {[=, &engine] { pairwise(engine, p->view(), q->view(), out->view()); },
          [=] { return verify_pairwise(p->fetch(), q->fetch(), out->fetch()); }};
}

bench_instance prepare_nearest(context& engine, std::int64_t size, bool resident) {
  const auto asked = matrix<float>(engine, queries, search_bins, resident),
             database = matrix<float>(engine, size, search_bins, resident);
  const auto values = matrix<float>(engine, queries, std::min(k, size), resident);
  const auto indices = matrix<std::int64_t>(engine, queries, std::min(k, size), resident);
  using rows = matrix_view<const float>;
  return {
      [=, &engine] {
        nearest(engine, asked->view(), rows(database->view()), {values->view(), indices->view()});
      },
      [=] {
        return verify_nearest(asked->fetch(), rows(database->fetch()),
                              {values->fetch(), indices->fetch()});
      }};
}

constexpr bench_job jobs[] = {
    {"sweep", "negative binomial, js, 256 outcomes", "candidates", "terms", 64, 1 << 24, false,
     [](double size) { return size * outcomes; },
     [](double size, const hardware_limits& limits) {
       return size * outcomes * operations_per_js_term / limits.float64_per_second;
     },
     prepare_sweep},
    {"fit", "negative binomial, kl, 24 outcomes", "data sets", "fits", 8, 1 << 18, false,
     [](double size) { return size; },
     [](double, const hardware_limits&) { return fit_result::none; }, prepare_fit},
    {"compare", "kl, float32, 256 bins", "rows", "bytes", 8, 1 << 18, true,
     [](double size) { return size * wide_bins * 8; },
     [](double size, const hardware_limits& limits) {
       return size * wide_bins * 8 / limits.bytes_per_second;
     },
     prepare_compare},
    {"pairwise", "kl, float32, 256 bins", "rows on each side", "pairs", 16, 1 << 13, true,
     [](double size) { return size * size; },
     [](double size, const hardware_limits& limits) {
       return size * size * wide_bins * 2 / limits.float32_per_second;
     },
     prepare_pairwise},
    {"nearest", "top 10 for 100 queries, js, float32, 128 bins", "database rows", "pairs", 64,
     1 << 18, true, [](double size) { return size * queries; },
     [](double size, const hardware_limits& limits) {
       return size * queries * search_bins * 2 / limits.float32_per_second;
     },
     prepare_nearest}};

}  // namespace

std::span<const bench_job> bench_jobs() { return jobs; }

}  // namespace kullback::cli
