#include "tools/gpu_check/jobs.hpp"

#include <cmath>
#include <numeric>
#include <random>

namespace kullback::tune {
namespace {

using std::int64_t;

enum placing { resident, by_column, on_host };

template <class T>
std::vector<T> weights(int64_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(1 + random() % 1000);
  return values;
}

/// A matrix in host memory, or on a context's device.
template <class T>
class array {
 public:
  /// Random weights, or with no seed NaNs.
  array(context& owner, placing place, int64_t rows, int64_t columns, unsigned seed = 0)
      : owner_(&owner),
        place_(place),
        rows_(rows),
        columns_(columns),
        host_(seed != 0 ? weights<T>(rows * columns, seed)
                        : std::vector<T>(rows * columns, spoilt)) {
    upload();
    if (seed != 0 && place != on_host) host_ = std::vector<T>();
  }

  matrix_view<T> view() {
    if (place_ == on_host) return {host_.data(), rows_, columns_};
    const bool turned = place_ == by_column;
    return {static_cast<T*>(placed_->data()),
            rows_,
            columns_,
            turned ? 1 : columns_,
            turned ? rows_ : 1,
            placed_->device()};
  }

  std::vector<double> take() {
    if (placed_) placed_->read(std::as_writable_bytes(std::span(host_)));
    std::vector<double> some;
    const std::size_t odd_step = host_.size() >> 20 | 1;
    for (std::size_t at = 0; at < host_.size(); at += odd_step) some.push_back(host_[at]);
    std::ranges::fill(host_, spoilt);
    upload();
    return some;
  }

 private:
  static constexpr T spoilt = std::numeric_limits<T>::quiet_NaN();

  void upload() {
    if (place_ != on_host) placed_.emplace(*owner_, std::as_bytes(std::span(host_)));
  }

  context* owner_;
  placing place_;
  int64_t rows_, columns_;
  std::vector<T> host_;
  std::optional<device_memory> placed_;
};

template <class T, class... Arguments>
std::shared_ptr<array<T>> shared(context& owner, Arguments... arguments) {
  return std::make_shared<array<T>>(owner, arguments...);
}

std::string title(const std::string& what, const std::vector<int64_t>& sizes,
                  placing place = resident) {
  std::string text = what;
  for (std::size_t at = 0; at < sizes.size(); ++at)
    text += (at == 0 ? ", " : " x ") + std::to_string(sizes[at]);
  return text + (place == by_column ? ", column-major" : place == on_host ? ", on the host" : "");
}

job rowwise_job(std::vector<std::string_view> prefixes, const std::string& measure, int64_t rows,
                int64_t bins, placing place = resident) {
  return {title("row-wise " + measure, {rows, bins}, place), std::move(prefixes), 2e-5,
          [=](context& owner) {
            const auto p = shared<float>(owner, place, rows, bins, 1);
            const auto q = shared<float>(owner, place, rows, bins, 2);
            const auto out = shared<float>(owner, place, 1, rows);
            return call{[=](context& on) {
                          divergence(on, p->view(), q->view(), out->view().row(0), {measure});
                        },
                        [=] { return out->take(); }};
          }};
}

template <class T>
job pairwise_job(std::string_view prefix, const std::string& measure, int64_t rows, int64_t bins,
                 placing place = resident) {
  constexpr bool single = std::is_same_v<T, float>;
  return {title("all-pairs " + measure + (single ? "" : " in float64"), {rows, rows, bins}, place),
          {prefix},
          single ? 2e-4 : 2e-10,
          [=](context& owner) {
            const auto p = shared<T>(owner, place, rows, bins, 1);
            const auto q = shared<T>(owner, place, rows, bins, 2);
            const auto out = shared<T>(owner, place, rows, rows);
            return call{
                [=](context& on) { pairwise(on, p->view(), q->view(), out->view(), {measure}); },
                [=] { return out->take(); }};
          }};
}

job nearest_job(const std::string& measure, int64_t count, int64_t rows, int64_t bins) {
  constexpr int64_t k = 10;
  return {title("top 10 " + measure, {count, rows, bins}), {"nearest"}, 2e-5, [=](context& owner) {
            const auto queries = shared<float>(owner, resident, count, bins, 1);
            const auto database = shared<float>(owner, resident, rows, bins, 2);
            const auto values = shared<float>(owner, resident, count, k);
            const auto indices = shared<int64_t>(owner, resident, count, k);
            return call{[=](context& on) {
                          nearest(on, queries->view(), database->view(),
                                  {values->view(), indices->view()}, {measure});
                        },
                        [=] { return values->take(); }};
          }};
}

/// Data sets of counts on the outcomes 0, 1, ...
struct histograms {
  std::vector<double> outcomes, tallies;
  std::vector<data_set> sets;

  histograms(int64_t count, int64_t cells)
      : outcomes(cells), tallies(weights<double>(count * cells, 1)) {
    std::iota(outcomes.begin(), outcomes.end(), 0);
    for (int64_t set = 0; set < count; ++set)
      sets.emplace_back(counts{outcomes, std::span(tallies).subspan(set * cells, cells)});
  }
};

job sweep_job(int64_t candidates, int64_t cells) {
  return {title("negative-binomial js sweep", {candidates, cells}),
          {"model"},
          1e-8,
          [=](context& owner) {
            const auto data = std::make_shared<histograms>(1, cells);
            const auto out = shared<double>(owner, on_host, 1, candidates);
            const std::string count = "/" + std::to_string(candidates);
            const grid axes{axis::parse("r=1:9" + count),
                            axis::parse("mean=2:" + std::to_string(cells) + count)};
            return call{[=](context& on) {
                          sweep(on, data->sets[0], "negative_binomial", axes,
                                {{"js"}, true, std::span(out->view().data, candidates)});
                        },
                        [=] { return out->take(); }};
          }};
}

job fit_job(int64_t sets, int64_t cells) {
  return {
      title("negative-binomial fits", {sets, cells}), {"model", "fit"}, 1e-6, [=](context& owner) {
        const auto data = std::make_shared<histograms>(sets, cells);
        const auto out = shared<double>(owner, on_host, 1, sets);
        return call{[=](context& on) {
                      double* next = out->view().data;
                      for (const fit_result& each : fit(on, data->sets, "negative_binomial"))
                        *next++ = each.divergence;
                    },
                    [=] { return out->take(); }};
      }};
}

}  // namespace

std::vector<job> make_jobs(bool tiny) {
  const auto size = [=](int64_t real, int64_t small) { return tiny ? small : real; };
  return {
      rowwise_job({"row"}, "kl", size(1 << 22, 300), 16),
      rowwise_job({"row"}, "kl", size(1 << 18, 20), 256),
      rowwise_job({"row"}, "js", size(1 << 18, 20), 256),
      rowwise_job({"row"}, "js", size(512, 2), size(1 << 17, 5000)),
      rowwise_job({"row_unpacked", "slab"}, "kl", size(1 << 16, 40), 1000, by_column),
      rowwise_job({"row_unpacked", "slab"}, "js", size(1 << 12, 9), size(1 << 14, 4500), by_column),
      rowwise_job({"slab"}, "kl", size(1 << 17, 100), 256, on_host),
      pairwise_job<float>("pairwise_device", "kl", size(8192, 150), size(256, 12)),
      pairwise_job<double>("pairwise_device", "kl", size(8192, 150), size(256, 12)),
      pairwise_job<float>("pairwise_host", "js", size(8192, 270), size(256, 4), on_host),
      pairwise_job<float>("pairwise_short", "js", size(200, 9), 200),
      pairwise_job<float>("pairwise_short", "kl", size(200, 9), 800),
      pairwise_job<float>("pairwise_doubted", "kl", size(2048, 150), size(256, 12)),
      nearest_job("kl", size(1 << 14, 20), size(1 << 17, 600), size(128, 8)),
      nearest_job("js", size(16, 4), size(1 << 19, 600), size(128, 8)),
      sweep_job(size(1 << 20, 4200), size(256, 4)),
      sweep_job(size(256, 3), size(1 << 16, 400)),
      fit_job(size(20'000, 3), size(64, 12))};
}

}  // namespace kullback::tune
