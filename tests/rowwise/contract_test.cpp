#include <cstring>

#include "tests/rowwise/rows.hpp"

namespace kullback::testing {
namespace {

template <class T>
class RowwiseContract : public BackendTest {};
TYPED_TEST_SUITE(RowwiseContract, Precisions);

using RowwiseCall = BackendTest;

TYPED_TEST(RowwiseContract, AnyStridesGiveTheSameBits) {
  using T = TypeParam;
  for (const std::int64_t bins : {3, 40, 4500}) {
    const std::int64_t rows = bins < 100 ? 70 : slow_device() ? 3 : 19;
    auto [p, q] = random_pairs<T>({.rows = rows, .bins = bins});
    std::vector<T> memory(6 * rows * bins, NAN);
    T* const last = &memory.back();
    const matrix_view<T> layouts[] = {{memory.data(), rows, bins, 1, rows},
                                      {memory.data() + 1, rows, bins, bins + 5, 1},
                                      {memory.data(), rows, bins, 3 * bins, 2},
                                      {last, rows, bins, -bins, -1}};
    for (const matrix_view<T> layout : layouts) {
      std::fill(memory.begin(), memory.end(), NAN);
      for (int row = 0; row < rows; ++row) {
        for (int bin = 0; bin < bins; ++bin) layout(row, bin) = p(row, bin);
      }
      for (const char* measure : {"kl", "js"}) {
        const std::vector<T> expected = compared(this->engine, p.view(), q.view(), {measure});
        std::vector<T> spaced(2 * rows, -1);
        divergence(this->engine, layout, q.view(), {&spaced.back(), rows, -2}, {measure});
        for (int row = 0; row < rows; ++row) {
          ASSERT_EQ(spaced[2 * (rows - row) - 1], expected[row]) << bins << " bins, row " << row;
          ASSERT_EQ(spaced[2 * row], -1);
        }
      }
    }
  }
}

TYPED_TEST(RowwiseContract, OneRowIsComparedWithEveryRow) {
  for (const std::int64_t bins : {3, 40, 4500}) {
    const auto [p, q] = random_pairs<TypeParam>({.rows = bins < 100 ? 21 : 3, .bins = bins});
    const auto one = p.view().slice(1, 1);
    for (const char* measure : {"kl", "js"}) {
      const auto forward = compared(this->engine, one, q.view(), {measure});
      const auto backward = compared(this->engine, q.view(), one, {measure});
      for (int row = 0; row < q.rows; ++row) {
        EXPECT_EQ(forward[row], compared(this->engine, one, q.view().slice(row, 1), {measure})[0]);
        EXPECT_EQ(backward[row], compared(this->engine, q.view().slice(row, 1), one, {measure})[0]);
      }
    }
  }
}

TYPED_TEST(RowwiseContract, ThreadsAndSchedulingLeaveTheBitsAlone) {
  if (test_device() == "reference") GTEST_SKIP() << "serial";
  const int bins = slow_device() ? 40'000 : 800'000;
  const auto [p, q] = random_pairs<TypeParam>({.rows = 1, .bins = bins});
  for (const int rows : {1, 5, bins / 100}) {
    const matrix_view<const TypeParam> a{p.values.data(), rows, bins / rows};
    const matrix_view<const TypeParam> b{q.values.data(), rows, bins / rows};
    for (const char* measure : {"kl", "js"}) {
      this->engine.options().threads = 1;
      const auto expected = compared(this->engine, a, b, {measure});
      EXPECT_TRUE(verify_divergence(a, b, {expected.data(), rows}, {measure}).passed());
      for (const int variant : {2, 5}) {
        this->engine.options().threads = variant;
        setenv("GPUSIM_ORDER", std::to_string(variant).c_str(), 1);
        EXPECT_TRUE(compared(this->engine, a, b, {measure}) == expected) << measure << rows;
      }
      unsetenv("GPUSIM_ORDER");
    }
  }
}

TYPED_TEST(RowwiseContract, NamesTheFirstBadValueAndLeavesInputsAlone) {
  using T = TypeParam;
  const std::pair<T, const char*> faults[] = {{-0.25, "a negative value, -0.25,"},
                                              {NAN, "a NaN"},
                                              {INFINITY, "an infinite value, inf,"},
                                              {-INFINITY, "an infinite value, -inf,"}};
  for (const int bins : {3, 40, 4500}) {
    const auto good = random_pairs<T>({.rows = 3, .bins = bins});
    for (const auto& [value, cause] : faults) {
      for (const divergence_options& options :
           {divergence_options{}, {.measure = "js", .pseudocount = 1}, {.logits = true}}) {
        if (options.logits && value < 0) continue;
        auto pair = good;
        const auto call = [&] { compared(this->engine, pair.p.view(), pair.q.view(), options); };
        const std::string bin = ", bin " + std::to_string(bins - 1);
        pair.q(1, bins - 1) = value;
        EXPECT_THAT(call, IsRefusedWith(std::string("q has ") + cause + " at row 1" + bin));
        pair.p(2, 0) = pair.p(2, 1) = value;
        const auto before = pair.p.values;
        EXPECT_THAT(call, IsRefusedWith(std::string("p has ") + cause + " at row 2, bin 0"));
        EXPECT_EQ(std::memcmp(before.data(), pair.p.values.data(), before.size() * sizeof(T)), 0);
      }
    }
  }
}

TYPED_TEST(RowwiseContract, RefusesARowWithoutMass) {
  for (const int bins : {3, 40, 4500}) {
    for (const bool logits : {false, true}) {
      auto pair = random_pairs<TypeParam>({.rows = 3, .bins = bins});
      for (int bin = 0; bin < bins; ++bin) pair.q(1, bin) = logits ? -INFINITY : -0.0;
      for (const char* measure : {"kl", "js"}) {
        const divergence_options options{.measure = measure, .logits = logits};
        EXPECT_THAT([&] { compared(this->engine, pair.p.view(), pair.q.view(), options); },
                    IsRefusedWith("q has zero total at row 1"));
      }
      EXPECT_THAT([&] { entropies(this->engine, pair.q.view(), {.logits = logits}); },
                  IsRefusedWith("p has zero total at row 1"));
      if (!logits) {
        EXPECT_TRUE(EveryMeasureHolds(this->engine, pair, {.pseudocount = 1}));
      }
    }
  }
}

TEST_F(RowwiseCall, RefusesBadShapesAndOptions) {
  const std::vector<double> ones(12, 1);
  const auto shaped = [&](int rows, int bins) {
    return matrix_view<const double>{ones.data(), rows, bins};
  };
  const auto call = [&](matrix_view<const double> q, const divergence_options& options = {}) {
    return [=, this] { compared(engine, shaped(2, 3), q, options); };
  };
  EXPECT_THAT(call(shaped(2, 4)), IsRefusedWith("p has 3 bins", "q has 4"));
  EXPECT_THAT(call(shaped(3, 3)), IsRefusedWith("p has 2 rows", "q has 3"));
  EXPECT_THAT(call(shaped(2, 0)), IsRefusedWith("q has no bins"));
  EXPECT_THAT(call(shaped(2, -3)), IsRefusedWith("q has a negative size"));
  EXPECT_THAT(call({nullptr, 2, 3}), IsRefusedWith("q is a null pointer"));
  EXPECT_THAT(call(shaped(2, 3), {"kullback"}), IsRefusedWith("'kullback'", "total_variation"));
  EXPECT_THAT(call(shaped(2, 3), {""}), IsRefusedWith("unknown measure"));
  EXPECT_THAT(call(shaped(2, 3), {.base = 1}), IsRefusedWith("base"));
  EXPECT_THAT(call(shaped(2, 3), {.pseudocount = -1}), IsRefusedWith("pseudocount", "-1"));
  EXPECT_THAT(call(shaped(2, 3), {.pseudocount = 1, .logits = true}), IsRefusedWith("logits"));
  double out[3];
  EXPECT_THAT(
      [&] {
        divergence(engine, shaped(2, 3), shaped(1, 3), {out, 3});
      },
      IsRefusedWith("out has 3 elements, but needs 2"));
  EXPECT_TRUE(compared(engine, shaped(0, 3), shaped(1, 3)).empty());
}

TEST_F(RowwiseCall, CanBeCancelledAndUsedAgain) {
  if (test_device() == "cuda") GTEST_SKIP() << "needs several tiles: see device_test.cpp";
  const table<float> p{3000, 100, std::vector<float>(300'000, 1)};
  engine.options().threads = 1;
  std::vector<double> shares;
  engine.options().progress = [&](double share) {
    shares.push_back(share);
    return shares.size() < 2;
  };
  EXPECT_THROW(entropies(engine, p.view()), cancelled);
  ASSERT_EQ(shares.size(), 2);
  EXPECT_TRUE(0 < shares[0] && shares[0] < shares[1] && shares[1] < 1);
  EXPECT_FLOAT_EQ(entropies(engine, p.view().slice(0, 1))[0], std::log(100.0F));
}

TEST_F(RowwiseCall, VerificationFindsAWrongResult) {
  const auto [p, q] = random_pairs<double>({.rows = 9, .bins = 20});
  std::vector<double> found = compared(engine, p.view(), q.view());
  found[8] *= 1 + 1e-11;
  const verification report = verify_divergence(p.view(), q.view(), {found.data(), 9});
  EXPECT_FALSE(report.passed());
  EXPECT_EQ(report.worst_index, 8);
  EXPECT_EQ(report.checked, 9);
}

}  // namespace
}  // namespace kullback::testing
