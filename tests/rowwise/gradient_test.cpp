#include <numeric>

#include "tests/rowwise/stored.hpp"

namespace kullback::testing {
namespace {

template <class T>
class RowwiseGradient : public BackendTest {
 protected:
  /// Against the reference, within r G + e M / temperature.
  void expect_to_hold(const table_pair<T>& pair, const divergence_options& options,
                      sides by = true) {
    const differentiated<T> found(engine, pair.p.view(), pair.q.view(), options, by);
    const differentiated<double> exact(reference, pair.p.view(), pair.q.view(), options, by);
    const double r = sizeof(T) == 4 ? 1e-4 : 1e-11;
    const double e = (sizeof(T) == 4 ? 1e-6 : 4e-15) * (options.logits ? 20 : 1);
    for (std::int64_t row = 0; row < pair.p.rows; ++row) {
      const double most =
          std::max(largest_mass(pair.p, row, options.logits.p, options.temperature),
                   largest_mass(pair.q, row, options.logits.q, options.temperature));
      for (const bool by_p : {true, false}) {
        const auto ours = (by_p ? found.by_p : found.by_q).view().row(row);
        const auto right = (by_p ? exact.by_p : exact.by_q).view().row(row);
        double largest = 0, error = 0;
        for (std::int64_t bin = 0; bin < ours.size; ++bin) {
          if (ours[bin] == right[bin] && std::isinf(right[bin])) continue;
          largest = std::max(largest, std::abs(right[bin]));
          if (const double off = std::abs(ours[bin] - right[bin]); !(off <= error))
            error = std::isnan(off) ? INFINITY : off;
        }
        double bound = r * largest + e * most / options.temperature;
        // There is no wider type for what magnifies a double's rounding: a small root, and a ratio
        // that no mass multiplies.
        if (sizeof(T) == 8 &&
            (options.measure == "hellinger" || options.measure == "js_distance")) {
          bound += e * largest / exact.results[row];
        } else if (sizeof(T) == 8 && !(by_p ? options.logits.p : options.logits.q)) {
          const auto first = (by_p ? pair.p : pair.q).values.begin() + row * ours.size;
          bound += e / std::accumulate(first, first + ours.size, 0.);
        }
        ASSERT_TRUE(std::isfinite(error) && error <= bound)
            << options.measure << " by " << (by_p ? "p, " : "q, ") << pair.p.bins << " bins, row "
            << row << ": off by " << error << " in " << largest;
      }
    }
  }

 private:
  static double largest_mass(const table<T>& rows, std::int64_t row, bool logits,
                             double temperature) {
    const auto first = rows.values.begin() + row * rows.bins;
    const double peak = *std::max_element(first, first + rows.bins);
    double total = 0;
    std::for_each(first, first + rows.bins, [&](double value) {
      total += logits ? std::exp((value - peak) / temperature) : value / peak;
    });
    return 1 / total;
  }
};
TYPED_TEST_SUITE(RowwiseGradient, Precisions);

TYPED_TEST(RowwiseGradient, HoldsForEveryMeasure) {
  for (const std::string& measure : measure_names()) {
    for (const std::int64_t bins : {2, 37, 1100}) {
      for (const divergence_options& options :
           {divergence_options{.measure = measure, .logits = true},
            {.measure = measure, .base = 2, .pseudocount = bins == 37 ? 0.25 : 0}}) {
        const recipe wanted{.rows = bins > 1000 ? 2 : 8, .bins = bins, .logits = options.logits};
        this->expect_to_hold(random_pairs<TypeParam>(wanted), options);
      }
    }
  }
}

TYPED_TEST(RowwiseGradient, HoldsWithATemperatureEmptyBinsAndOneSideOfLogits) {
  using T = TypeParam;
  for (const std::string& measure : measure_names()) {
    auto logits = random_pairs<T>({.rows = 2, .bins = 300, .spread = 30, .logits = true});
    const auto weights = random_pairs<T>({.rows = 2, .bins = 300, .seed = 15});
    this->expect_to_hold({weights.p, logits.q},
                         {.measure = measure, .logits = {false, true}, .temperature = 9});
    this->expect_to_hold({weights.p, logits.q},
                         {.measure = measure, .logits = {false, true}, .temperature = 9},
                         {false, true});
    for (int bin = 5; bin < 300; bin += 3) {
      logits.p(0, bin) = logits.q(0, bin) = -INFINITY;
      logits.p(1, bin) = logits.q(1, bin) = -1e9;
    }
    this->expect_to_hold(logits, {.measure = measure, .logits = true, .temperature = 3});
  }
}

TYPED_TEST(RowwiseGradient, AnEmptyWeightHasItsLimit) {
  const table_pair<TypeParam> pair{row_of<TypeParam>({0, 1, 0, 3}),
                                   row_of<TypeParam>({2, 2, 0, 1})};
  for (const char* measure :
       {"kl", "cross_entropy", "js", "hellinger", "symmetric_chi2", "renyi:2"})
    this->expect_to_hold(pair, {measure}, {false, true});
  const differentiated<TypeParam> found(this->engine, pair.p.view(), pair.q.view(), {});
  EXPECT_EQ(found.by_p.values[0], -INFINITY);
  EXPECT_FLOAT_EQ(found.by_q.values[2], 0.2);
}

TYPED_TEST(RowwiseGradient, HoldsOnARowThatIsSharedOut) {
  const std::int64_t bins = slow_device() ? 20'011 : 600'011;
  const auto pair = random_pairs<TypeParam>({.rows = 1, .bins = bins, .logits = true});
  for (const char* measure : {"kl", "js"})
    this->expect_to_hold(pair, {.measure = measure, .logits = true});
}

using RowwiseBackward = BackendTest;

// It ties the reference's derivatives, to which the others are held, to the values.
TEST_F(RowwiseBackward, AgreesWithDifferences) {
  constexpr double step = 1e-5;
  for (const std::string& measure : measure_names()) {
    for (const bool logits : {false, true}) {
      const divergence_options options{measure, 10, logits ? 0 : 0.5, logits, logits ? 1.5 : 1};
      auto pair = random_pairs<double>({.rows = 1, .bins = 3, .logits = logits});
      const differentiated<double> found(engine, pair.p.view(), pair.q.view(), options, true, {},
                                         {-3});
      for (int at = 0; at < 6; ++at) {
        double& value = (at < 3 ? pair.p : pair.q).values[at % 3];
        const auto moved_by = [&](double change) {
          value += change;
          return compared(reference, pair.p.view(), pair.q.view(), options)[0];
        };
        const double above = moved_by(step), below = moved_by(-2 * step);
        value += step;
        EXPECT_NEAR((at < 3 ? found.by_p : found.by_q).values[at % 3],
                    -3 * (above - below) / (2 * step), 1e-8)
            << measure << at;
      }
    }
  }
}

TEST_F(RowwiseBackward, RoundsOnceIntoAnyTypeAtAnyAlignment) {
  using enum element;
  for (const std::int64_t bins : {5, 301}) {
    const auto [p, q] = random_pairs<double>({.rows = 3, .bins = bins, .logits = true});
    for (const element type : {float16, bfloat16, float32}) {
      for (const int offset : {0, 3}) {
        const stored_table left(p, bfloat16), right(q, type), gradient(q, type, offset);
        const divergence_options options{.logits = true};
        const differentiated<float> wide(engine, left.view, right.view, options);
        saved_row saved[3];
        const saved_rows kept{{saved, 3}, {false, true}};
        results_of<float>(engine, left.view, right.view, options, {.saved = kept});
        const float one = 1;
        divergence_backward(engine, left.view, right.view, kept,
                            vector_view<const float>{&one, 3, 0}, {.q = gradient.view}, options);
        const stored_table rounded({3, bins, {wide.by_q.values.begin(), wide.by_q.values.end()}},
                                   type);
        for (int at = 0; at < 3 * bins; ++at)
          ASSERT_EQ(value_at(gradient.view, 0, at), rounded.exact.values[at]) << at;
      }
    }
  }
}

TEST_F(RowwiseBackward, AMaskedRowGetsZerosAndABadOneNan) {
  for (const char* measure : {"kl", "js"}) {
    auto [p, q] = random_pairs<float>({.rows = 3, .bins = 2100, .logits = true});
    p(0, 4) = p(1, 4) = NAN;
    const bool mask[] = {false, true, true};
    const differentiated<float> found(engine, p.view(), q.view(),
                                      {.measure = measure, .logits = true}, true,
                                      {vector_view<const bool>{mask, 3}, false}, {NAN, 1, 0});
    for (const table<float>& gradient : {found.by_p, found.by_q}) {
      const auto row = [&](int index) {
        return std::span(gradient.values).subspan(index * 2100, 2100);
      };
      EXPECT_TRUE(std::ranges::all_of(row(0), [](float value) { return value == 0; }));
      EXPECT_TRUE(std::ranges::all_of(row(1), [](float value) { return std::isnan(value); }));
      EXPECT_TRUE(std::ranges::all_of(row(2), [](float value) { return value == 0; }));
    }
  }
}

TEST_F(RowwiseBackward, OfTheEntropy) {
  const double p[] = {1, 3}, one = 1;
  const matrix_view<const double> row{p, 1, 2};
  double value = 0, gradient[2];
  saved_row saved{};
  entropy(engine, row, vector_view<double>{&value, 1}, {}, {.saved = {{&saved, 1}}});
  entropy_backward(engine, row, {{&saved, 1}}, vector_view<const double>{&one, 1},
                   matrix_view<double>{gradient, 1, 2});
  EXPECT_NEAR(gradient[0], 3 * std::log(3.) / 16, 1e-15);
  EXPECT_NEAR(gradient[1], -std::log(3.) / 16, 1e-15);
}

TEST_F(RowwiseBackward, RefusesWhatDoesNotFit) {
  float values[6] = {1, 2, 3, 4, 5, 6}, room[6], one = 1;
  const matrix_view<float> p{values, 2, 3};
  saved_row saved[2] = {};
  const auto call = [&](const saved_rows& kept, const gradients& out) {
    return [=, &one, this] {
      divergence_backward(engine, p, p, kept, vector_view<float>{&one, 2, 0}, out);
    };
  };
  const matrix_view<float> out{room, 2, 3};
  EXPECT_THAT(call({{saved, 1}}, {out}), IsRefusedWith("saved has 1 elements, but needs 2"));
  EXPECT_THAT(call({{saved, 2}, {false, true}}, {out}), IsRefusedWith("by p", "not saved for it"));
  EXPECT_THAT(call({{saved, 2}}, {out.slice(0, 1)}),
              IsRefusedWith("is 1 x 3, but the result is 2 x 3"));
  EXPECT_THAT(call({{saved, 2}}, {p}), IsRefusedWith("overlaps p"));
  EXPECT_THAT(call({{saved, 2}}, {out, out}), IsRefusedWith("overlaps the gradient by q"));
}

}  // namespace
}  // namespace kullback::testing
