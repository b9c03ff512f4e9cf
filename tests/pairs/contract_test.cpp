#include "tests/pairs/rows.hpp"

namespace kullback::testing {
namespace {

using ::testing::ElementsAre;
using Pairs = BackendTest;
constexpr float infinity = std::numeric_limits<float>::infinity();

template <class T>
void expect_close(const matrix<T>& results, const std::vector<double>& exact, double relative) {
  ASSERT_EQ(results.values.size(), exact.size());
  for (std::size_t at = 0; at < exact.size(); ++at) {
    if (std::isinf(exact[at])) {
      EXPECT_EQ(results.values[at], exact[at]) << "entry " << at;
    } else {
      EXPECT_NEAR(results.values[at], exact[at], relative * exact[at]) << "entry " << at;
    }
  }
}

TEST_F(Pairs, KlIsNotMirrored) {
  const matrix<double> p{3, 3, {8, 1, 1, 1, 1, 1, 1, 2, 17}};
  expect_close(all_pairs(engine, p, p),
               {0, 0.4595804290179327, 2.004064361442198, 0.5108256237659907, 0, 0.7216664766804942,
                1.680426802859841, 0.5804260756178969, 0},
               1e-10);
}

TEST_F(Pairs, ReadsColumnMajorRows) {
  const float p[] = {1, 5, 2, 4, 7, 1}, q[] = {3, 6, 3, 1, 4, 3};
  matrix<float> out{2, 2};
  pairwise(engine, {p, 2, 3, 1, 2}, {q, 2, 3, 1, 2}, out.view(), {"js"});
  expect_close(out,
               {0.05191225923810351, 0.1486971928873335, 0.06440344276704044, 0.07662446458947446},
               1e-4);
}

TEST_F(Pairs, KeepsZerosInfinitiesAndItsInputs) {
  const matrix<float> p{2, 2, {1, 0, 0.5, 0.5}}, q{2, 2, {1, 0, 0.25, 0.75}};
  expect_close(all_pairs(engine, p, q), {0, 1.3862943611198906, infinity, 0.14384103622589045},
               1e-4);
  EXPECT_THAT(p.values, ElementsAre(1, 0, 0.5, 0.5));
  EXPECT_THAT(q.values, ElementsAre(1, 0, 0.25, 0.75));
}

TEST_F(Pairs, TiesAndInfinitiesGoToTheLowerIndex) {
  const matrix<float> query{1, 2, {1, 1}}, database{6, 2, {1, 0, 1, 3, 0, 1, 2, 2, 1, 3, 1, 1}};
  const found<float> result = search(engine, query, &database, 6, {"kl"});
  EXPECT_THAT(result.indices.values, ElementsAre(3, 5, 1, 4, 0, 2));
  expect_close(result.values, {0, 0, 0.14384103622589045, 0.14384103622589045, infinity, infinity},
               1e-5);

  const matrix<float> disjoint{3, 3, {1, 0, 0, 0, 1, 0, 0, 0, 1}};
  EXPECT_THAT(search(engine, disjoint, nullptr, 2, {"kl"}).indices.values,
              ElementsAre(1, 2, 0, 2, 0, 1));
}

/// The same values laid out backwards, by columns, with gaps.
template <class T>
struct scattered {
  std::vector<T> storage;
  matrix_view<T> view;

  explicit scattered(matrix<T> dense)
      : storage(2 * dense.values.size()),
        view{&storage.back(), dense.rows, dense.columns, -2, -2 * dense.rows} {
    for (int at = 0; at < std::ssize(dense.values); ++at)
      view(at / dense.columns, at % dense.columns) = dense.values[at];
  }
};

TEST_F(Pairs, StridesDoNotChangeTheBits) {
  const population rows{.bins = 21, .zeros = 0.01};
  const auto p = rows.draw<float>(19, 1), q = rows.draw<float>(67, 2);
  const scattered odd_p(p), odd_q(q);
  for (const char* measure : {"kl", "js"}) {
    scattered out(matrix<float>{19, 67});
    pairwise(engine, odd_p.view, odd_q.view, out.view, {measure});
    EXPECT_EQ(out.storage, scattered(all_pairs(engine, p, q, {measure})).storage);

    scattered values(matrix<float>{19, 3});
    scattered indices(matrix<std::int64_t>{19, 3});
    nearest(engine, odd_p.view, odd_q.view, {values.view, indices.view}, {measure});
    const found<float> expected = search(engine, p, &q, 3, {measure});
    EXPECT_EQ(values.storage, scattered(expected.values).storage);
    EXPECT_EQ(indices.storage, scattered(expected.indices).storage);
  }
}

TEST_F(Pairs, TakesARepeatedRowAndNoRows) {
  const auto p = population{5}.draw<double>(9, 3);
  const matrix_view<const double> repeated{p.values.data(), 9, 5, 0};
  matrix<double> out{9, 9};
  pairwise(engine, repeated, p.in(), out.view());
  EXPECT_TRUE(Passes(verify_pairwise(repeated, p.in(), out.in())));

  const matrix<double> none{0, 5};
  EXPECT_TRUE(all_pairs(engine, none, p).values.empty());
  EXPECT_TRUE(all_pairs(engine, p, none).values.empty());
  EXPECT_TRUE(search(engine, none, &p, 2).values.values.empty());
  EXPECT_TRUE(search(engine, none, nullptr, 2).values.values.empty());
}

TEST_F(FastBackendTest, ThreadsAndSchedulingDoNotChangeTheBits) {
  const population rows{.bins = slow_device() ? 12 : 40, .clusters = 3, .spread = 0.01};
  const auto p = rows.draw<float>(slow_device() ? 90 : 1100, 4);
  const auto database = rows.draw<float>(slow_device() ? 300 : 20'000, 5);
  const auto few = rows.draw<float>(9, 6);
  for (const char* measure : {"kl", "js", "hellinger", "total_variation"}) {
    const auto results = [&](int variant) {
      engine.options().threads = variant;
      setenv("GPUSIM_ORDER", std::to_string(variant).c_str(), 1);
      return std::tuple(all_pairs(engine, p, p, {measure}),
                        search(engine, p, nullptr, 4, {measure}),
                        search(engine, few, &database, 4, {measure}));
    };
    const auto first = results(1);
    for (const int variant : {2, 7})
      EXPECT_TRUE(results(variant) == first) << measure << ", " << variant;
  }
  unsetenv("GPUSIM_ORDER");
}

TEST_F(Pairs, NamesTheFirstBadValue) {
  const auto good = population{40}.draw<float>(70, 7);
  const auto with = [&](float value, int row, int bin) {
    matrix<float> bad = good;
    bad(row, bin) = value;
    bad(69, 0) = -1;
    return bad;
  };
  matrix<float> hollow = good;
  std::fill_n(&hollow(12, 0), 40, 0.0F);
  const matrix<float> negative = with(-0.25, 33, 39);
  EXPECT_THAT([&] { all_pairs(engine, good, negative, {.pseudocount = 1}); },
              IsRefusedWith("q has a negative value, -0.25, at row 33, bin 39"));
  EXPECT_THAT([&] { all_pairs(engine, with(std::nanf(""), 60, 2), negative); },
              IsRefusedWith("p has a NaN at row 60, bin 2"));
  EXPECT_THAT([&] { all_pairs(engine, hollow, hollow); },
              IsRefusedWith("p has zero total at row 12"));
  EXPECT_THAT([&] { search(engine, good, &negative, 1); },
              IsRefusedWith("database has a negative value", "row 33, bin 39"));
  EXPECT_THAT([&] { search(engine, with(infinity, 50, 17), &negative, 1); },
              IsRefusedWith("queries has an infinite value", "row 50, bin 17"));
  // A few rows meet the other side in place, a block at a time.
  const auto few = population{40}.draw<float>(2, 3);
  auto many = population{40}.draw<float>(1000, 4);
  many(999, 7) = -1;
  EXPECT_THAT([&] { all_pairs(engine, many, few); }, IsRefusedWith("p has", "row 999, bin 7"));
  EXPECT_THAT([&] { search(engine, few, &many, 1); },
              IsRefusedWith("database has", "row 999, bin 7"));
  auto second_is_bad = few;
  second_is_bad(1, 3) = -1;
  EXPECT_THAT([&] { all_pairs(engine, second_is_bad, many); },
              IsRefusedWith("p has", "row 1, bin 3"));
  EXPECT_THAT([&] { search(engine, hollow, nullptr, 1); },
              IsRefusedWith("queries has zero total at row 12"));
  EXPECT_THAT([&] { nearest_index<float>(engine, hollow.in()); },
              IsRefusedWith("database has zero total at row 12"));
  EXPECT_TRUE(Passes(verify_pairwise(
      hollow.in().slice(12, 1), good.in(),
      all_pairs(engine, hollow, good, {.pseudocount = 1}).in().slice(12, 1), {.pseudocount = 1})));
}

TEST_F(Pairs, ChecksAndScalesEveryPartOfAVeryLongRow) {
  constexpr std::int64_t bins = 140'000;
  matrix<double> p{2, bins, std::vector<double>(2 * bins, 1e-300)};
  p(1, 0) = p(1, 600) = 1e308;
  const matrix<double> out = all_pairs(engine, p, p);
  EXPECT_TRUE(Passes(verify_pairwise(p.in(), p.in(), out.in())));
  p(1, bins - 700) = -1;
  EXPECT_THAT([&] { all_pairs(engine, p, p); }, IsRefusedWith("row 1, bin 139300"));
}

TEST_F(Pairs, RefusesAnOutputInTheMemoryOfAnotherArgument) {
  auto p = population{4}.draw<float>(4, 8);
  const auto untouched = p;
  matrix<float> out{4, 4};
  matrix<std::int64_t> indices{4, 2};
  const neighbours<float> into_p{{&p(2, 0), 4, 2}, indices.view()};
  EXPECT_THAT([&] { pairwise(engine, untouched.in(), p.in(), p.view()); },
              IsRefusedWith("out overlaps q"));
  EXPECT_THAT(
      [&] {
        pairwise(engine, p.in(), p.in(), {out.values.data(), 4, 4, 3});
      },
      IsRefusedWith("out overlaps itself"));
  EXPECT_THAT([&] { nearest(engine, untouched.in(), p.in(), into_p); },
              IsRefusedWith("values overlaps database"));
  EXPECT_THAT(
      [&] {
        divergence(engine, p.in(), untouched.in(), {&p(3, 3), 4, -4});
      },
      IsRefusedWith("out overlaps p"));
  EXPECT_EQ(p, untouched);
}

TEST_F(Pairs, RefusesBadShapesAndOptions) {
  const auto p = population{4}.draw<float>(3, 8), wide = population{5}.draw<float>(3, 8);
  const matrix<float> no_bins{3, 0};
  matrix<float> out{3, 2};
  EXPECT_THAT([&] { all_pairs(engine, p, wide); }, IsRefusedWith("p has 4 bins, but q has 5"));
  EXPECT_THAT([&] { all_pairs(engine, no_bins, no_bins); }, IsRefusedWith("p has no bins"));
  EXPECT_THAT(
      [&] {
        pairwise(engine, p.in(), p.in(), {out.values.data(), 3, 3, 0});
      },
      IsRefusedWith("out has a stride of 0"));
  EXPECT_THAT([&] { pairwise(engine, p.in(), p.in(), out.view()); },
              IsRefusedWith("out is 3 x 2", "3 x 3"));
  EXPECT_THAT(
      [&] {
        pairwise(engine, p.in(), {nullptr, 2, 4}, out.view());
      },
      IsRefusedWith("q is", "null"));
  EXPECT_THAT([&] { all_pairs(engine, p, p, {"cosine"}); }, IsRefusedWith("unknown measure"));
  EXPECT_THAT([&] { all_pairs(engine, p, p, {.pseudocount = -1}); }, IsRefusedWith("pseudocount"));
  EXPECT_THAT([&] { search(engine, p, &p, 0); }, IsRefusedWith("k must be 1 or more"));
  EXPECT_THAT([&] { search(engine, p, &p, 4); }, IsRefusedWith("k is 4", "only 3 rows"));
  EXPECT_THAT([&] { search(engine, p, nullptr, 3); }, IsRefusedWith("k is 3", "only 2 other rows"));
  nearest_index<float> index(engine, p.in());
  found<float> result(3, 4);
  EXPECT_THAT([&] { index.search(wide.in(), result.view()); }, IsRefusedWith("queries has 5 bins"));
  EXPECT_THAT([&] { index.search(p.in(), result.view()); }, IsRefusedWith("k is 4", "only 3 rows"));
}

TEST_F(Pairs, CanBeCancelledAndUsedAgain) {
  const auto p = population{16}.draw<float>(slow_device() ? 70 : 5000, 9);
  const auto few = population{16}.draw<float>(9, 10);
  const matrix<float> expected = all_pairs(engine, few, few);
  engine.options().threads = 1;
  engine.options().progress = [](double) { return false; };
  EXPECT_THROW(all_pairs(engine, p, p), cancelled);
  EXPECT_THROW(search(engine, p, nullptr, 1), cancelled);
  engine.options().progress = [](double done) { return done >= 0 && done <= 1; };
  EXPECT_TRUE(all_pairs(engine, few, few) == expected);
}

TEST_F(Pairs, ALongListCanBeCancelledWhileItIsFilledAndSorted) {
  if (test_device() == "reference") GTEST_SKIP() << "it sorts in one step";
  const std::int64_t k = slow_device() ? 17'000 : 100'000;
  const auto rows = population{2}.draw<float>(k + 10, 12);
  for (const int queries : {1, slow_device() ? 1 : 4}) {
    const auto asked = population{2}.draw<float>(queries, 13);
    std::int64_t reports = 0, allowed = INT64_MAX;
    engine.options().threads = 1;
    engine.options().progress = [&](double) { return ++reports < allowed; };
    search(engine, asked, &rows, 1);
    const std::int64_t for_one = std::exchange(reports, 0);
    found<float> all = search(engine, asked, &rows, k);
    EXPECT_GE(reports - for_one, queries * k / 10'000);
    EXPECT_TRUE(Passes(verify_nearest(asked.in(), rows.in(), all.view())));
    if (slow_device()) break;
    allowed = std::exchange(reports, 0) - 1;
    EXPECT_THROW(search(engine, asked, &rows, k), cancelled);
  }
}

template <class T>
void expect_logits_to_pass(context& engine, std::int64_t rows, std::int64_t bins) {
  using limits = std::numeric_limits<T>;
  for (const T mask : {T(-3), T(-800), T(-1e9), limits::lowest() / 2, -limits::infinity()}) {
    matrix<T> p = population{.bins = bins, .zeros = 0.1}.draw<T>(rows, 14);
    for (T& value : p.values) value = value > 0 ? std::log(value) : mask;
    for (const std::string name : {"kl", "jeffreys", "js"}) {
      SCOPED_TRACE(::testing::Message() << name << ", " << bins << " bins, mask " << mask);
      const pairwise_options options{.measure = name, .logits = true};
      matrix<T> all = all_pairs(engine, p, p, options);
      EXPECT_TRUE(Passes(verify_pairwise(p.in(), p.in(), all.in(), options)));
      // The bound grows with the largest logit, so hold the results to `divergence` too.
      std::vector<T> first(rows);
      divergence(engine, p.in().slice(0, 1), p.in(), {first.data(), rows}, options);
      for (std::int64_t row = 0; row < rows; ++row) {
        if (all(0, row) == first[row]) continue;
        EXPECT_NEAR(all(0, row), first[row], 2e-4 * first[row]);
      }
      std::ranges::sort(first);
      const T second =
          search(engine, p, nullptr, 2, {.measure = name, .logits = true}).values(0, 1);
      EXPECT_TRUE(second == first[2] || std::abs(second - first[2]) < 2e-5 * first[2]) << second;
    }
  }
}

TEST_F(Pairs, TakeLogitsUnderAnyMask) {
  expect_logits_to_pass<float>(engine, test_device() == "reference" ? 9 : 70, 19);
  expect_logits_to_pass<double>(engine, 9, 3);
  expect_logits_to_pass<float>(engine, 4, 4100);
}

TEST_F(Pairs, VerificationNoticesWrongResults) {
  const auto p = population{6}.draw<double>(7, 11);
  matrix<double> out = all_pairs(engine, p, p);
  out(2, 3) *= 1 + 1e-9;
  const verification report = verify_pairwise(p.in(), p.in(), out.in());
  EXPECT_FALSE(report.passed());
  EXPECT_EQ(report.worst_index, 17);
  EXPECT_EQ(report.checked, 49);

  found<double> three = search(engine, p, nullptr, 3);
  const auto passes = [&](found<double> result) {
    return verify_nearest(p.in(), {}, result.view()).passed();
  };
  EXPECT_TRUE(passes(three));
  for (const std::int64_t wrong_row : {three.indices(4, 0), std::int64_t{4}, std::int64_t{7}}) {
    found<double> altered = three;
    altered.indices(4, 1) = wrong_row;
    EXPECT_FALSE(passes(altered)) << wrong_row;
  }
  neighbours<double> without_nearest{{&three.values(0, 1), 7, 2, 3},
                                     {&three.indices(0, 1), 7, 2, 3}};
  EXPECT_FALSE(verify_nearest(p.in(), {}, without_nearest).passed());
}

}  // namespace
}  // namespace kullback::testing
