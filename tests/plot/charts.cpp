#include "host/plot/charts.hpp"

#include <cmath>
#include <random>

#include "host/plot/contour.hpp"
#include "host/plot/scale.hpp"
#include "tests/plot/svg.hpp"

namespace kullback::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const plot::quantity nats{"kl", "nats"};
const std::vector<double> calls{9, 12, 7, 11, 10, 14};

std::string chart_of_sweep(std::string_view family, const grid& grid, bool paired = false) {
  context engine("cpu");
  std::vector<double> divergences(count_candidates(grid, paired));
  const sweep_result result = sweep(engine, observations{calls}, family, grid,
                                    {.paired = paired, .divergences = divergences});
  std::string svg = plot::sweep_chart(grid, paired, divergences, result, nats);
  expect_sound(svg);
  return svg;
}

/// The number after `name` in the last element that has it before `marker`.
double attribute_before(const std::string& svg, const std::string& marker,
                        const std::string& name) {
  const std::string key = " " + name + "=\"";
  return std::stod(svg.substr(svg.rfind(key, svg.rfind(marker)) + key.size()));
}

std::vector<std::string> labels(const plot::scale& scale, int count) {
  std::vector<std::string> found;
  for (const plot::tick& tick : scale.ticks(count)) found.push_back(tick.label);
  return found;
}

model poisson(double mean) {
  model made{"poisson", {}};
  made.parameters.push_back({"lambda", mean});
  return made;
}

TEST(Scale, TicksAreRoundAndDistinct) {
  EXPECT_THAT(labels({-0.13, 0.31}, 5), ElementsAre("-0.1", "0", "0.1", "0.2", "0.3"));
  EXPECT_THAT(labels({0.009, 2000, true}, 7), ElementsAre("0.01", "0.1", "1", "10", "100", "1000"));
  EXPECT_THAT(labels({1e12, 1e12 + 2}, 2),
              ElementsAre("1000000000000", "1000000000001", "1000000000002"));
  EXPECT_THAT(labels(plot::scale(-0.5, 2.5).whole(), 10), ElementsAre("0", "1", "2"));
  EXPECT_THAT(labels({-1.7e308, 1.7e308}, 4), ElementsAre("-1e+308", "0", "1e+308"));
  EXPECT_THAT(labels({10, 10}, 2), ElementsAre("9", "10", "11"));
}

TEST(Text, LongLabelsKeepBothEnds) {
  EXPECT_EQ(text::printable("shop number 12345", 10), "shop …2345");
  EXPECT_EQ(text::printable("a\tb\x1b\xFF"), "a b \uFFFD");
  EXPECT_EQ(text::width("東京e\u0301"), 5);
}

TEST(SweepChart, MarksTheMinimumAboveItsTick) {
  const std::string svg = chart_of_sweep("poisson", {axis::stepped("lambda", 8, 13, 0.1)});
  EXPECT_THAT(svg,
              AllOf(HasSubstr(">kl (nats)<"), HasSubstr(">lambda<"), HasSubstr("lambda = 10.5")));
  EXPECT_NEAR(attribute_before(svg, "</svg>", "cx"), attribute_before(svg, ">10.5<", "x"), 0.1);
}

TEST(SweepChart, MarksTheBestOnAHeatMap) {
  const std::string svg =
      chart_of_sweep("normal", {{"mu", {11, 9, 10.5, 12}}, {"sigma", {1, 2, 4}}});
  EXPECT_NEAR(attribute_before(svg, "</svg>", "cx"), attribute_before(svg, ">10.5<", "x"), 0.1);
  EXPECT_THAT(svg, AllOf(HasSubstr(">mu<"), HasSubstr(">sigma<"), HasSubstr("sigma = 2")));
}

TEST(SweepChart, OutlinesTheConfidenceRegion) {
  EXPECT_THAT(
      chart_of_sweep("normal", {axis::linear("mu", 5, 15, 30), axis::linear("sigma", 1, 9, 30)}),
      AllOf(HasSubstr("likelihood ratio"), HasSubstr(">95% confidence region<"),
            HasSubstr("stroke-linecap")));
  const std::vector<double> corner{0, 4, HUGE_VAL, 4}, pixels{0, 100};
  EXPECT_EQ(plot::contour(corner, pixels, pixels, 1), "M25.0 0.0L0.0 50.0");
}

TEST(SweepChart, StaysSmallForAMillionCandidates) {
  EXPECT_THAT(chart_of_sweep("poisson", {axis::logarithmic("lambda", 0.01, 1000, 1'000'000)}),
              HasSubstr("lambda, log scale"));
  EXPECT_THAT(chart_of_sweep("normal",
                             {axis::linear("mu", 0, 20, 1000), axis::linear("sigma", 1, 9, 1000)}),
              HasSubstr("Best of 1000000"));
}

TEST(SweepChart, CopesWithInfinitiesListsAndOneCandidate) {
  EXPECT_THAT(chart_of_sweep("binomial", {axis::stepped("n", 10, 30, 1), {"p", {0.5}}}),
              HasSubstr(">infinite<"));
  EXPECT_THAT(chart_of_sweep("binomial", {axis::stepped("n", 10, 30, 1), {"p", {0.4, 0.5}}}),
              HasSubstr(">infinite<"));
  EXPECT_THAT(chart_of_sweep("normal", {{"mu", {9, 10}}, {"sigma", {1, 2}}}, true),
              HasSubstr(">candidate<"));
  EXPECT_THAT(chart_of_sweep("poisson", {{"lambda", {10}}}), HasSubstr("lambda = 10"));
  EXPECT_THAT(
      [] {
        plot::sweep_chart({{"lambda", {1, 2}}}, false, {}, {}, nats);
      },
      IsRefusedWith("every divergence"));
}

TEST(DensityChart, DrawsEveryKindOfData) {
  model normal{"normal", {}};
  normal.parameters.push_back({"mu", 1});
  normal.parameters.push_back({"sigma", 1});
  const std::vector<double> x{0, 1, 2}, heights{3, 5, 2}, edges{-HUGE_VAL, 0, 1, HUGE_VAL},
      same{4, 4};
  std::vector<double> outlier(100, 3);
  outlier.back() = 1e12;
  const auto expect_drawn = [](const data_set& data, const model& model, const std::string& part) {
    const std::string svg = plot::fit_chart(data, std::array{model});
    expect_sound(svg);
    EXPECT_THAT(svg, AllOf(HasSubstr(part), HasSubstr("<polyline")));
  };
  expect_drawn(observations{calls}, poisson(10.5), "poisson(lambda = 10.5)");
  expect_drawn(observations{outlier}, poisson(3), "1% of the data lies beyond");
  expect_drawn(observations{same}, normal, ">probability density<");
  expect_drawn(counts{x, heights, true}, poisson(1), "2 stands for itself and all above");
  expect_drawn(bins{edges, heights}, normal, "A bin without an end");
  expect_drawn(bins{edges, heights}, poisson(1), ">probability<");
  expect_drawn(density{x, heights}, normal, "normal(mu = 1, sigma = 1)");
}

TEST(DensityChart, DrawsEachModelOnceOverTheBulkOfALargeSample) {
  std::vector<double> many(100'000);
  for (std::size_t at = 0; at < many.size(); ++at) many[at] = at % 100 == 7 ? 1e6 : 1.0 * (at % 7);
  EXPECT_THAT(plot::fit_chart(observations{many}, std::array{poisson(3), poisson(3), poisson(4)}),
              AllOf(HasSubstr("against 2 models"), HasSubstr("1% of the data lies beyond")));
}

TEST(ComparisonChart, LabelsStayText) {
  const std::vector<double> p{1, 2, 3}, q{3, 2, 0}, parts{-0.2, 0, HUGE_VAL};
  const std::vector<std::string> names{"<b>&", "=SUM(A1)\x01", std::string(500, 'w')};
  const std::string svg =
      plot::comparison_chart({p, q, parts, names, false, "</svg>", "q", HUGE_VAL}, nats);
  expect_sound(svg);
  EXPECT_THAT(svg, AllOf(HasSubstr(">&lt;b&gt;&amp;<"), HasSubstr(">=SUM(A1) <"), HasSubstr("w…w"),
                         HasSubstr("&lt;/svg&gt; against q: kl is infinite"), HasSubstr("∞")));
}

TEST(ComparisonChart, TheBinsOfARootAddUpToItsSquare) {
  const std::vector<double> ones{1, 1};
  EXPECT_THAT(plot::comparison_chart({ones, ones, ones}, {"hellinger", ""}),
              HasSubstr("hellinger²"));
  EXPECT_THAT(plot::comparison_chart({ones, ones, ones}, nats), HasSubstr("part of kl (nats)"));
}

TEST(ComparisonChart, PoolsOrPicksAmongManyBins) {
  std::vector<double> ones(100'000, 1), parts(ones.size());
  parts[77'777] = 1;
  EXPECT_THAT(plot::comparison_chart({ones, ones, parts}, nats), HasSubstr(">77777<"));
  const std::vector<std::string> labels(ones.size(), "7");
  const std::string pooled = plot::comparison_chart({ones, ones, parts, labels, true}, nats);
  expect_sound(pooled);
  EXPECT_THAT(pooled, HasSubstr("pools 1667 bins"));
  const auto levels = std::span(ones).first(256);
  EXPECT_THAT(plot::comparison_chart({levels, levels, levels}, nats), HasSubstr("pools 5 bins"));
}

TEST(MatrixChart, IsTheSameWhateverTheBlocks) {
  constexpr std::int64_t size = 500;
  std::mt19937 random(1);
  std::vector<float> values(size * size);
  for (float& value : values) value = static_cast<float>(random() % 1000);
  values[1] = HUGE_VALF;
  const matrix_view<const float> matrix{values.data(), size, size};
  plot::matrix_chart whole(size, size), banded(size, size);
  whole.add(0, matrix);
  for (std::int64_t row = 0; row < size; row += 50) banded.add(row, matrix.slice(row, 50));
  const std::string svg = whole.draw({}, {}, nats);
  expect_sound(svg);
  EXPECT_TRUE(svg == banded.draw({}, {}, nats));
  EXPECT_THAT(svg, AllOf(HasSubstr("Infinite pairs: 1."), HasSubstr(">400<")));
}

TEST(MatrixChart, ShowsTheNamesAndValuesOfASmallMatrix) {
  const std::vector<double> values{0, 0.25, HUGE_VAL, 0};
  const std::vector<std::string> names{"north", "south"};
  plot::matrix_chart chart(2, 2);
  chart.add(0, matrix_view<const double>{values.data(), 2, 2});
  const std::string svg = chart.draw(names, names, nats);
  expect_sound(svg);
  EXPECT_THAT(svg, AllOf(HasSubstr(">south<"), HasSubstr(">0.25<"), HasSubstr(">∞<"),
                         HasSubstr(">infinite<")));
}

}  // namespace
}  // namespace kullback::testing
