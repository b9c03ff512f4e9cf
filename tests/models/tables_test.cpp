#include "tests/models/tables.hpp"

// Batches as arrays and results as tables, all in the memory of the device under test.

namespace kullback::testing {
namespace {

class Tables : public BackendTest {
 protected:
  std::vector<fit_result> fits_of(const data_arrays& batch, std::int64_t sets,
                                  std::string_view family, const fit_options& options = {}) {
    placed_rows table(engine, fit_fields(family, options).size(), sets);
    fit_into(engine, batch, family, table.view(), options);
    return read_fits(table.fetch(), family, options);
  }

  context cpu{"cpu"};
  static constexpr std::int64_t sets = 9;
  const count_samples samples{sets};
};

TEST_F(Tables, NameTheirFields) {
  EXPECT_THAT(fit_fields("poisson"),
              ::testing::IsSupersetOf({"lambda", "lambda_se", "lambda_lower", "aic", "status"}));
  EXPECT_THAT(fit_fields("negative_binomial", {.fixed = {{"mean", 3}}}),
              ::testing::Not(::testing::Contains("p")));
  EXPECT_EQ(sweep_fields("normal", {{"sigma", {1, 2}}, {"mu", {0, 1, 2}}})[0], "mu");
}

TEST_F(Tables, HoldTheFitsOfCountsAndOfRawRows) {
  placed_rows values(engine, samples.values, 1), tallies(engine, samples.tallies, sets),
      raw(engine, samples.observed, sets);
  for (const data_arrays& batch : {data_arrays{data_kind::counts, values.view(), tallies.view()},
                                   data_arrays{data_kind::observations, raw.view()}}) {
    const std::vector<fit_result> fits = fits_of(batch, sets, "negative_binomial");
    for (std::int64_t set = 0; set < sets; ++set)
      expect_same_fit(fits[set], fit(cpu, samples[set], "negative_binomial"));
    EXPECT_EQ(fits[0].fitted.family, "poisson");
    EXPECT_EQ(fits[1].status, fit_status::converged);
  }
}

TEST_F(Tables, TakeSamplesOfDifferentSizesAndSayWhyOneFails) {
  const numbers all{3.5, 1, 2, 8, 4, 4, 4, 1, NAN, 2, 9, -1, 0.5, 7, 0.25};
  const std::vector<std::int64_t> starts{0, 4, 7, 7, 10, 12, 15};
  placed_rows values(engine, all, 1);
  const std::vector<fit_result> fits =
      fits_of({.values = values.view(), .starts = starts}, 6, "exponential");
  EXPECT_NEAR(fits[0].parameters["rate"], 4 / 14.5, 1e-15);
  EXPECT_THAT(fits[1].message, ::testing::HasSubstr("all observations are equal, to 4"));
  EXPECT_EQ(fits[2].message, "the data is empty");
  EXPECT_EQ(fits[3].message, "observation 1 is nan, not a finite number");
  EXPECT_THAT(fits[4].message, ::testing::HasSubstr("observation 1 is -1, which is impossible"));
  EXPECT_NEAR(fits[5].parameters["rate"], 3 / 7.75, 1e-15);
}

TEST_F(Tables, TakeUnsortedCountsAndRowsWithGaps) {
  const numbers shuffled{5, 0, 2, 0, 9}, rows{1, 2, 3, 4, 0, -7, 0, 1, 1, 0, 6, -7};
  placed_rows values(engine, shuffled, 1), weights(engine, rows, 2);
  matrix_view<double> placed = weights.view();
  placed.columns = 5;
  for (const data_arrays& batch :
       {data_arrays{data_kind::counts, values.view(), placed},
        data_arrays{data_kind::counts, {shuffled.data(), 1, 5}, {rows.data(), 2, 5, 6}}}) {
    const std::vector<fit_result> fits = fits_of(batch, 2, "poisson");
    EXPECT_NEAR(fits[0].parameters["lambda"], 11. / 10, 1e-15);
    EXPECT_NEAR(fits[1].parameters["lambda"], 56. / 8, 1e-15);
  }
}

TEST_F(Tables, HoldSweepsOfListedCandidates) {
  const numbers r = values_of(axis::logarithmic("r", 0.5, 40, 150)),
                p = values_of(axis::linear("p", 0.1, 0.9, 150));
  placed_rows raw(engine, samples.observed, sets), own_r(engine, r, 1), own_p(engine, p, 1),
      all(engine, sets, r.size());
  const int device = raw.view().device;
  const grid listed{axis::borrowed("r", own_r.span(), device),
                    axis::borrowed("p", own_p.span(), device)};
  for (const char* measure : {"kl", "js"}) {
    const sweep_options options{{measure}, true, all.span(), device};
    placed_rows table(engine, sweep_fields("negative_binomial", listed).size(), sets);
    sweep_into(engine, data_arrays{.values = raw.view()}, "negative_binomial", listed, table.view(),
               options);
    const auto results = read_sweeps(table.fetch(), "negative_binomial", listed, options);
    for (std::int64_t set = 0; set < sets; set += 4) {
      const numbers exact = divergences(reference, samples[set], "negative_binomial",
                                        {{"r", r}, {"p", p}}, {{measure}, true});
      const double* row = all.fetch().row(set).data;
      EXPECT_TRUE(WithinBound({row, row + r.size()}, exact));
      const auto best = std::ranges::min_element(exact) - exact.begin();
      EXPECT_EQ(results[set].best_index, best);
      EXPECT_EQ(results[set].best.parameters["p"], p[best]);
    }
  }
}

TEST_F(Tables, NameACandidateOutsideTheDomain) {
  placed_rows lambda(engine, {3, 4, -2, NAN}, 1);
  const grid listed{axis::borrowed("lambda", lambda.span(), lambda.view().device)};
  EXPECT_THAT([&] { sweep(engine, samples[0], "poisson", listed); },
              IsRefusedWith("candidate 2 has lambda = -2"));
}

TEST_F(Tables, RefuseShapesThatDoNotAgree) {
  numbers values{1, 2, 3, 4}, room(64);
  const std::int64_t fields = std::ssize(fit_fields("poisson"));
  const auto fitting = [&](const data_arrays& batch, matrix_view<double> table) {
    return [=, this] { fit_into(engine, batch, "poisson", table); };
  };
  const matrix_view<double> two{room.data(), fields, 2}, rows{values.data(), 2, 2},
      one_row{values.data(), 1, 4};
  const std::vector<std::int64_t> falling{0, 3, 2};
  EXPECT_THAT(fitting({.values = rows}, {room.data(), fields, 3}),
              IsRefusedWith("for each of 2 data sets"));
  EXPECT_THAT(fitting({.values = rows}, {room.data(), fields, 2, 1, fields}),
              IsRefusedWith("adjacent"));
  EXPECT_THAT(fitting({.values = {values.data(), 2, 2, 1, 2}}, two),
              IsRefusedWith("adjacent, not 2 apart"));
  EXPECT_THAT(fitting({.values = one_row, .starts = falling}, two), IsRefusedWith("start 2 is 2"));
  EXPECT_THAT(fitting({.values = rows, .weights = rows}, two),
              IsRefusedWith("observations take no weights"));
  EXPECT_THAT(fitting({.values = {room.data(), 2, 2}}, two),
              IsRefusedWith("the table overlaps the data"));
}

}  // namespace
}  // namespace kullback::testing
