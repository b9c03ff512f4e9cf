#include <dlfcn.h>

#include "tests/pairs/resident.hpp"
#include "tests/scale/tuned.hpp"

namespace kullback::testing {
namespace {

class PairsOnDevice : public BackendTest {
 protected:
  /// For sizes at which the reference would be slow. The CPU is held to it elsewhere.
  void expect_as_on_cpu(const matrix<float>& p, const matrix<float>& q, const char* measure) {
    context cpu("cpu");
    const auto results = all_pairs(engine, p, q, {measure}),
               expected = all_pairs(cpu, p, q, {measure});
    EXPECT_TRUE(std::ranges::equal(results.values, expected.values, [](float a, float b) {
      return std::abs(a - b) <= 2e-4 * b + 2e-6 * std::sqrt(b) + 2e-12;
    })) << measure;
  }

  const population clustered{.bins = 11, .clusters = 2, .spread = 1e-3, .zeros = 0.1};
};

TEST_F(PairsOnDevice, ResidentViewsGiveTheBitsOfHostViews) {
  auto p = clustered.draw<float>(70, 1), q = clustered.draw<float>(67, 2);
  resident on_p(p), on_q(q);
  for (const char* measure : {"kl", "js", "hellinger"}) {
    resident square(matrix<float>{70, 70}), out(matrix<float>{70, 67});
    pairwise(engine, on_p.view(), on_p.view(), square.view(), {measure});
    EXPECT_TRUE(square.fetch() == all_pairs(engine, p, p, {measure})) << measure;

    matrix<float> expected{70, 67};
    pairwise(engine, turned(p.view()), q.in(), turned(expected.view()), {measure});
    pairwise(engine, turned(on_p.view()), q.in(), turned(out.view()), {measure});
    EXPECT_TRUE(out.fetch() == expected) << measure;

    found<float> nearby(70, 3);
    nearest(engine, p.in(), q.in(), {turned(nearby.values.view()), nearby.indices.view()},
            {measure});
    resident values(matrix<float>{70, 3});
    resident indices(matrix<std::int64_t>{70, 3});
    nearest_index<float>(engine, on_q.view(), {measure})
        .search(on_p.view(), {turned(values.view()), indices.view()});
    EXPECT_TRUE(values.fetch() == nearby.values && indices.fetch() == nearby.indices) << measure;
  }
  EXPECT_TRUE(on_p.fetch() == p && on_q.fetch() == q);
}

TEST_F(PairsOnDevice, FollowsWorkOnTheCallersStream) {
  const auto p = population{9}.draw<float>(12, 3);
  const resident source(p), late(matrix<float>{12, 9, std::vector<float>(108, NAN)});
  resident out(matrix<float>{12, 12});
  cudaStream_t stream = nullptr;
  succeed(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  context automatic("auto", {.stream = stream});
  succeed(cudaMemcpyAsync(late.view().data, source.view().data, source.bytes(), cudaMemcpyDefault,
                          stream));
  pairwise(automatic, late.view(), late.view(), out.view());
  EXPECT_TRUE(out.fetch() == all_pairs(engine, p, p));
  EXPECT_EQ(automatic.last_device(), "cuda:0");
  succeed(cudaStreamDestroy(stream));
}

TEST_F(PairsOnDevice, NamesBadAndMisplacedArguments) {
  auto p = population{4}.draw<float>(5, 4);
  const resident good(p);
  p(4, 3) = -2;
  const resident bad(p);
  matrix<float> out{5, 5};
  matrix_view<float> misplaced = out.view();
  misplaced.device = 0;
  EXPECT_THAT([&] { pairwise(engine, good.view(), turned(bad.view()), out.view()); },
              IsRefusedWith("q has a negative value, -2, at row 0, bin 0"));
  EXPECT_THAT([&] { pairwise(engine, good.view(), good.view(), misplaced); },
              IsRefusedWith("out is said to be on cuda:0"));
  EXPECT_THAT([&] { verify_pairwise(good.view(), good.view(), out.in()); },
              IsRefusedWith("host memory"));
  found<float> result(5, 1);
  nearest_index<float> elsewhere(reference, p.in().slice(0, 3));
  EXPECT_THAT([&] { elsewhere.search(good.view(), result.view()); },
              IsRefusedWith("on cuda:0, but the index is on reference"));
}

TEST_F(PairsOnDevice, SendsALargeMatrixToTheHostInBlocks) {
  const population rows{.bins = 5, .clusters = 3, .spread = 0.5};
  int reports = 0;
  engine.options().progress = [&](double) { return ++reports > 0; };
  expect_as_on_cpu(rows.draw<float>(9, 5), rows.draw<float>(33'000, 6), "js");
  expect_as_on_cpu(population{8}.draw<float>(260, 5), population{8}.draw<float>(16'400, 6), "kl");
  EXPECT_GE(reports, 3);
}

TEST_F(PairsOnDevice, SearchesInSeveralBlocksOfQueriesAndOfRows) {
  const population rows{6};
  for (const auto& [count, size] : {std::pair{8200, 3}, {5, 4000}}) {
    const auto queries = rows.draw<double>(count, 7), database = rows.draw<double>(size, 8);
    context cpu("cpu");
    EXPECT_TRUE(search(engine, queries, &database, 2).indices ==
                search(cpu, queries, &database, 2).indices);
  }
}

TEST_F(PairsOnDevice, GivesClustersTheirOwnCentresOnceManyEntriesAreDoubted) {
  context seeking = tuned("pairwise_doubted_terms=1");
  const auto expect_right = [&]<class T>(T) {
    const auto p = clustered.draw<T>(300, 1), q = clustered.draw<T>(70, 2);
    for (const char* measure : {"kl", "hellinger", "renyi:0.7"}) {
      const auto grouped = all_pairs(seeking, p, q, {measure});
      EXPECT_TRUE(Passes(verify_pairwise(p.in(), q.in(), grouped.in(), {measure}))) << measure;
      // Doubted entries are direct sums, whose last bits differ from a product's.
      EXPECT_FALSE(grouped == all_pairs(engine, p, q, {measure})) << measure;
    }
    const auto square = all_pairs(seeking, p, p, {"jeffreys"});
    EXPECT_TRUE(Passes(verify_pairwise(p.in(), p.in(), square.in(), {"jeffreys"})));
  };
  expect_right(0.0F);
  expect_right(0.0);
}

TEST_F(PairsOnDevice, WaitsAtMostThreeTimesForAResidentMatrix) {
  const auto counter =
      reinterpret_cast<double (*)(const char*)>(dlsym(RTLD_DEFAULT, "gpusimCounter"));
  if (counter == nullptr) GTEST_SKIP() << "needs a simulator's counters";
  const resident p(population{16}.draw<float>(200, 1)), q(population{16}.draw<float>(150, 2));
  resident out(matrix<float>{200, 150});
  context sampling = tuned("pairwise_doubted_terms=65536");
  sampling.options().progress = [](double) { return true; };
  pairwise(sampling, p.view(), q.view(), out.view());
  const double before = counter("waits");
  pairwise(sampling, p.view(), q.view(), out.view());
  EXPECT_LE(counter("waits") - before, 3);
}

TEST_F(PairsOnDevice, MultipliesAMatrixOfManyTiles) {
  expect_as_on_cpu(population{8}.draw<float>(2200, 5), population{8}.draw<float>(130, 6), "kl");
}

// Steps of 16 features are added up in runs of 256.
TEST_F(PairsOnDevice, MultipliesRowsOfAnyNumberOfRuns) {
  context multiplying = tuned("pairwise_short_row_bins=8192");
  for (const std::int64_t bins : {256, 257, 2048, 4100}) {
    const auto p = population{bins}.draw<float>(9, 1), q = population{bins}.draw<float>(11, 2);
    for (const char* measure : {"kl", "jeffreys"}) {
      const auto results = all_pairs(multiplying, p, q, {measure});
      const verification report = verify_pairwise(p.in(), q.in(), results.in(), {measure});
      // A correction that was lost or misplaced could still be within the bound.
      EXPECT_LT(report.error, report.bound / 20) << bins << " " << measure;
    }
  }
}

// Rows on either side of their centre have products that nearly cancel the offsets, and equal terms
// make roundings lean one way. Here a bound that trusted the order of summation would fail.
TEST_F(PairsOnDevice, HoldsTheBoundWhereProductsCancel) {
  context multiplying = tuned("pairwise_short_row_bins=8192");
  for (const std::int64_t bins : {256, 1024}) {
    for (const float noise : {0.F, 0.3F, 0.6F}) {
      matrix<float> p = population{bins}.draw<float>(16, 1);
      for (std::int64_t row = 0; row < p.rows; ++row) {
        const float lean = noise > 0 ? 0.3F : 0.037F * static_cast<float>(row);
        for (std::int64_t bin = 0; bin < bins; ++bin)
          p(row, bin) =
              std::exp(lean * (((row + bin) % 2 == 0 ? 1.F : -1.F) + 32 * noise * p(row, bin)));
      }
      EXPECT_TRUE(Passes(verify_pairwise(p.in(), p.in(), all_pairs(multiplying, p, p).in())))
          << bins << " bins, noise " << noise;
    }
  }
}

TEST_F(PairsOnDevice, MergesTheManyListsOfOneQuery) {
  context spreading = tuned("nearest_lists_per_multiprocessor=256"), cpu("cpu");
  const auto query = population{4}.draw<double>(2, 1), rows = population{4}.draw<double>(17'000, 2);
  EXPECT_TRUE(search(spreading, query, &rows, 7).indices == search(cpu, query, &rows, 7).indices);
}

TEST_F(PairsOnDevice, ReachesElementsBeyond32BitOffsets) {
  if (std::getenv("KULLBACK_TEST_LARGE") == nullptr)
    GTEST_SKIP() << "needs 9 GB: set KULLBACK_TEST_LARGE";
  constexpr std::int64_t count = 9, span = (std::int64_t{1} << 31) + (1 << 16);
  void* memory = nullptr;
  succeed(cudaMalloc(&memory, (span + (1 << 16)) * sizeof(float)));
  const std::shared_ptr<float> far(static_cast<float*>(memory), cudaFree);
  for (const std::int64_t bins : {9, 40, 4500}) {
    const auto p = population{bins}.draw<float>(count, 1);
    const matrix_view<float> views[] = {{far.get(), count, bins, span / (count - 1), 1, 0},
                                        {far.get(), count, bins, 1, span / (bins - 1), 0}};
    for (const matrix_view<float> view : views) {
      for (std::int64_t at = 0; at < count * bins; ++at)
        succeed(cudaMemcpy(&view(at / bins, at % bins), &p.values[at], 4, cudaMemcpyDefault));
      matrix<float> found{1, count}, expected = found;
      divergence(engine, view, p.in().slice(0, 1), found.view().row(0), {"js"});
      divergence(engine, p.in(), p.in().slice(0, 1), expected.view().row(0), {"js"});
      EXPECT_TRUE(found == expected) << bins;

      for (const char* measure : {"kl", "js"}) {
        const matrix<float> usual = all_pairs(engine, p, p, {measure});
        matrix<float> from_far{count, count};
        pairwise(engine, view, view, from_far.view(), {measure});
        EXPECT_TRUE(from_far == usual) << bins << " " << measure;

        const matrix_view<float> out{far.get() + 8192, count, count, span / (count - 1), 1, 0};
        pairwise(engine, p.in(), p.in(), out, {measure});
        succeed(cudaMemcpy(found.values.data(), &out(count - 1, 0), count * 4, cudaMemcpyDefault));
        EXPECT_TRUE(std::ranges::equal(found.values, std::span(usual.values).last(count)))
            << bins << " " << measure;
      }
    }
  }
}

TEST_F(PairsOnDevice, NamesABadRowInALaterSlab) {
  matrix<double> p{1100, 1000, std::vector<double>(1'100'000, 1)};
  p(1099, 7) = NAN;
  EXPECT_THAT([&] { nearest_index<double>(engine, p.in()); },
              IsRefusedWith("a NaN at row 1099, bin 7"));
}

TEST_F(PairsOnDevice, SurvivesEachFailedAllocationAndLaunchAndThenAllocatesNoMore) {
  if (std::getenv("GPUSIM") == nullptr) GTEST_SKIP() << "needs a simulator's injected faults";
  const auto rows = clustered.draw<float>(64, 9), few = clustered.draw<float>(8, 10);
  const auto results = [&](context& chosen) {
    return std::tuple(all_pairs(chosen, few, rows), all_pairs(chosen, few, few, {"js"}),
                      search(chosen, few, &rows, 1, {"kl"}));
  };
  const auto expected = results(engine);
  for (const char* knob : {"GPUSIM_FAIL_ALLOC", "GPUSIM_FAIL_LAUNCH"}) {
    for (int failing = 1;; ++failing) {
      context fresh("cuda");
      setenv(knob, std::to_string(failing).c_str(), 1);
      std::string message;
      try {
        results(fresh);
      } catch (const device_error& error) {
        message = error.what();
      }
      unsetenv(knob);
      EXPECT_TRUE(results(fresh) == expected) << knob << " " << failing;
      if (message.empty()) {
        EXPECT_GT(failing, 15) << knob;
        break;
      }
      EXPECT_THAT(message, ::testing::HasSubstr("failed while "));
    }
  }
  setenv("GPUSIM_FAIL_ALLOC", "1", 1);
  EXPECT_NO_THROW(results(engine));
  unsetenv("GPUSIM_FAIL_ALLOC");
}

}  // namespace
}  // namespace kullback::testing
