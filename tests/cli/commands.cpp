#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <random>

#include "tests/cli/shell.hpp"

namespace kullback::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

const std::string sweep_calls = "kullback sweep examples/calls.csv --family poisson ";

class Commands : public ShellTest {
 protected:
  /// The elements of a .npy file, which must have this type and shape.
  template <class T>
  static std::vector<T> elements(const std::string& name, const std::string& type,
                                 const std::string& shape) {
    const std::string file = contents(name);
    const std::size_t start = file.find('\n') + 1;
    EXPECT_THAT(file.substr(0, start), AllOf(HasSubstr(type), HasSubstr(shape)));
    std::vector<T> values((file.size() - start) / sizeof(T));
    std::memcpy(values.data(), file.data() + start, values.size() * sizeof(T));
    return values;
  }

  /// Small counts, so that some rows are equal and many bins are empty.
  static void save_counts(const std::string& name, std::int64_t rows, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<std::int16_t> counts(rows * 3);
    for (std::size_t at = 0; at < counts.size(); ++at)
      counts[at] = static_cast<std::int16_t>(random() % 4 + (at % 3 == 0));
    save(name, npy_file("<i2", fmt::format("({}, 3)", rows), counts));
  }
};

TEST_F(Commands, TheSweepAnswersFirst) {
  const outcome result = run(sweep_calls + "--grid lambda=4:16:0.1");
  EXPECT_THAT(result.out,
              StartsWith("The best of 121 candidates is lambda = 10.7, with KL 0.104792 nats.\n"));
  EXPECT_EQ(result.err, "");
  EXPECT_THAT(output_of(sweep_calls + "--grid lambda=4:9:1"), HasSubstr("edge"));
}

TEST_F(Commands, ManyRowsGetASummary) {
  // Row r of p has one bin of weight, whose share in q is 2^-r, so its KL is r bits.
  std::vector<double> q;
  for (int row = 0; row < 21; ++row) q.insert(q.end(), {1, std::exp2(row * 8 % 21) - 1});
  save("p.npy", npy_file("<f8", "(2,)", std::vector<double>{1, 0}));
  save("q.npy", npy_file("<f8", "(21, 2)", q));
  const json_values found = json_of("kullback compare p.npy q.npy --base 2 --block-size 1");
  EXPECT_NEAR(found.number("/summary/mean"), 10, 1e-12);
  EXPECT_NEAR(found.number("/summary/standard_error"), std::sqrt(22.0 / 12), 1e-12);
  EXPECT_NEAR(found.number("/summary/median"), 10, 1e-12);
  EXPECT_NEAR(found.number("/summary/percentile_90"), 18, 1e-12);
  EXPECT_NEAR(found.number("/summary/percentile_99"), 19.8, 1e-12);
  EXPECT_THAT(output_of("kullback compare p.npy q.npy --base 2"),
              AllOf(HasSubstr("10, with a standard error of 1.35"), Not(HasSubstr("top token"))));
  const json_values infinite = json_of("kullback compare q.npy p.npy");
  EXPECT_EQ(infinite.text("/summary/mean"), "inf");
  EXPECT_EQ(infinite.text("/summary/median"), "inf");
}

TEST_F(Commands, TheSummaryOfLogitsCountsTheTopTokensThatAgree) {
  constexpr int rows = 20, bins = 600;
  std::vector<float> p(rows * bins), q = p;
  for (int row = 0; row < rows; ++row) {
    const int top = row * 31;
    p[row * bins + top] = q[row * bins + top] = 3;
    // A tie goes to the first bin, so only a larger logit there changes the token.
    q[row * bins + bins - 1] = row % 4 == 0 ? 4 : 3;
  }
  save("p.npy", npy_file("<f4", "(20, 600)", p));
  save("q.npy", npy_file("<f4", "(20, 600)", q));
  EXPECT_EQ(json_of("kullback compare p.npy q.npy --logits").number("/summary/top_agreement"),
            0.75);
  EXPECT_THAT(output_of("kullback compare p.npy q.npy --logits"), HasSubstr("in 75% of rows"));
}

TEST_F(Commands, TakesLogitsOfAnyAxesWithATemperature) {
  // At a temperature of 1 / log 3, the logits 0 and 1 are the shares 1/4 and 3/4.
  save("p.npy", npy_file<std::uint16_t>("<f2", "(1, 2, 2)", {0, 0, 0x3C00, 0x3C00}));
  save("q.npy", npy_file<std::uint16_t>("<V2", "(1, 2, 2)", {0, 0x3F80, 0x3F80, 0}));
  save("even.npy", npy_file<std::uint8_t>("|u1", "(2,)", {7, 7}));
  save("turned.npy", npy_file<float>("<f4", "(2, 1, 2)", {1, 1, 1, 1}));
  for (const char* command :
       {"compare p.npy q.npy --logits", "pairwise p.npy q.npy --logits",
        "nearest p.npy q.npy --logits --measure kl -k 1", "compare even.npy q.npy --logits-in q"}) {
    EXPECT_THAT(output_of(fmt::format("kullback {} --temperature 0.9102392266", command)),
                HasSubstr("0.143841"));
  }
  output_of("kullback entropy q.npy --logits --temperature 0.9102392266 -o h.npy");
  EXPECT_NEAR(elements<float>("h.npy", "<f4", "(2, )").at(1), 0.562335145, 1e-6);
  expect_refused("kullback compare p.npy turned.npy --logits", {"1 × 2 rows", "2 × 1"});
  expect_refused("kullback entropy turned.npy --temperature 2", {"temperature", "logits"});
}

TEST_F(Commands, TakesMeasuresWithAParameter) {
  save("p.npy", npy_file("<f8", "(2,)", std::vector<double>{1, 1}));
  save("q.npy", npy_file("<f8", "(2,)", std::vector<double>{1, 3}));
  const std::string compare = "kullback compare p.npy q.npy --measure ";
  EXPECT_NEAR(json_of(compare + "renyi:2").number("/divergences/0"), std::log(4.0 / 3), 1e-14);
  // The mixture is (0.3, 0.7).
  EXPECT_NEAR(json_of(compare + "js:0.2").number("/divergences/0"),
              0.1 * std::log(0.25 / 0.21) + 0.2 * std::log(0.25 / 0.3) + 0.6 * std::log(0.75 / 0.7),
              1e-14);
  for (const char* bad : {"renyi", "renyi:", "renyi:0", "renyi:-1", "renyi:inf", "renyi:2x"})
    expect_refused(compare + bad, {"renyi:A", "above 0"});
  for (const char* bad : {"js:0", "js:1", "js:nan"}) expect_refused(compare + bad, {"below 1"});
  expect_refused(compare + "kl:2", {"unknown measure", "js:B"});
  expect_refused(sweep_calls + "--grid lambda=1:9:1 --measure renyi:2", {"do not take"});
}

TEST_F(Commands, BadUsageIsOneLine) {
  expect_refused("kullback", {"give a command"});
  expect_refused("kullback sweeps data.csv", {"'sweeps' is not a command", "sweep, fit"});
  expect_refused("kullback sweep a.csv --famly poisson", {"no option '--famly', but has --family"});
  expect_refused("kullback entropy a.csv --plot a.svg", {"entropy has no option '--plot'; see"});
  expect_refused("kullback fit a.csv --family poisson gamma", {"'gamma'", "commas"});
  expect_refused("kullback fit a.csv --base 2 --base 3", {"--base is given twice"});
  expect_refused("kullback fit a.csv --plot-for north", {"--plot-for requires --plot"});
  expect_refused("kullback fit examples/calls.csv --family Gamma", {"kullback: unknown family"});
  expect_refused("kullback sweep examples/calls.csv --grid lambda=1", {"--family"});
  expect_refused("kullback sweep absent.csv --family poisson --grid lambda=1", {"absent.csv"});
  expect_refused("kullback sweep examples/calls.csv --family poison --grid lambda=1", {"poison"});
  expect_refused("kullback sweep examples/calls.csv --family binomial --grid p=0.5", {" n"});
  expect_refused(sweep_calls + "--grid mu=1", {"mu"});
  expect_refused(sweep_calls + "--grid lambda=1:2:0", {"step"});
  expect_refused(sweep_calls + "--grid lambda=-1,2", {"lambda = -1"});
  expect_refused(sweep_calls + "--grid lambda=1 --measure total_variation", {"total_variation"});
  expect_refused(sweep_calls + "--grid lambda=1 --base 1", {"base"});
  expect_refused(sweep_calls + "--grid lambda=1 --format xml", {"--format", "xml"});
  expect_refused(sweep_calls + "--grid lambda=1 --device gpu", {"gpu"});
  expect_refused(sweep_calls + "--grid lambda=1 --device cuda:99", {"CUDA"});
  expect_refused(sweep_calls + "--grid lambda=1 --output a.txt", {".csv"});
  expect_refused(sweep_calls + "--grid lambda=1 --plot a.png", {".svg"});
  expect_refused("kullback fit examples/calls.csv --fix n", {"NAME=VALUE"});
  expect_refused("kullback fit examples/calls.csv --truncate 5", {"LOWER:UPPER"});
  expect_refused("kullback nearest examples/may.csv", {"k is 10", "only 3 other rows"});
  expect_refused("kullback compare - -", {"only one input"});
}

TEST_F(Commands, TheEnginesErrorsNameTheFileAndLine) {
  expect_refused("printf 'x\\n2\\n\\n-1\\n3\\n' | kullback fit - --family gamma",
                 {"standard input", "line 4"});
  expect_refused("kullback sweep examples/calls.csv --family binomial --fix n=12 --grid p=0.5,0.6",
                 {"calls.csv", "19 is impossible"});
  save("p.csv", "shop,a,b\nx,1,2\ny,0,0\n");
  expect_refused("kullback pairwise p.csv", {"p.csv, line 3", "'y'", "sums to 0"});
  EXPECT_EQ(run("kullback pairwise p.csv --pseudocount 1").status, 0);
  save("p.npy", npy_file<float>("<f4", "(3, 2)", {1, 1, 1, 1, 1, -2}));
  expect_refused("kullback entropy p.npy --block-size 0.00001",
                 {"p.npy, row 2, bin 1", "negative"});
  expect_refused("kullback pairwise p.npy --block-size 0.00001 --format csv",
                 {"p.npy, row 2, bin 1"});
}

TEST_F(Commands, EveryCandidateCanBeWritten) {
  const std::string sweep =
      "kullback sweep examples/calls.csv --family negative_binomial --grid r=5,50 --grid "
      "mean=9:11:1 ";
  output_of(sweep + "--output all.npy");
  const auto values = elements<double>("all.npy", "<f8", "(2, 3, )");
  ASSERT_EQ(values.size(), 6);
  EXPECT_EQ(json_of(sweep + "--all").number("/divergences/4"), values[4]);
  EXPECT_THAT(output_of(sweep + "--output all.csv"), StartsWith("The best of 6"));
  EXPECT_THAT(contents("all.csv"), AllOf(StartsWith("r,mean,kl (nats)\n5,9,"),
                                         HasSubstr(fmt::format("\n50,10,{}\n", values[4]))));
  EXPECT_EQ(output_of(sweep + "--format csv"),
            fmt::format("r,mean,kl (nats),on_edge\n50,11,{},true\n", values[5]));
}

TEST_F(Commands, OneBadGroupDoesNotSinkTheRest) {
  save("p.csv", "shop,x\na,1\nb,5\na,3\nb,5\n");
  const json_values fits = json_of("kullback fit p.csv --by shop --family normal");
  EXPECT_NEAR(fits.number("/groups/0/fits/0/parameters/mu"), 2, 1e-9);
  EXPECT_EQ(fits.text("/groups/1/group"), "b");
  EXPECT_THAT(fits.text("/groups/1/skipped/0/reason"), HasSubstr("constant"));
  output_of("kullback fit p.csv --by shop --family normal -o fits.npy");
  EXPECT_THAT(elements<double>("fits.npy", "<f8", "(2, 2, )"),
              ::testing::Pointwise(::testing::NanSensitiveDoubleNear(1e-9),
                                   std::vector<double>{2, 1, NAN, NAN}));
  EXPECT_THAT(output_of("kullback fit p.csv --by shop --family normal --format csv"),
              AllOf(HasSubstr("\na,normal,converged,"), HasSubstr("\nb,normal,failed,,")));

  const json_values swept =
      json_of("kullback sweep p.csv --by shop --family binomial --fix n=4 --grid p=0.1:0.9:0.1");
  EXPECT_EQ(swept.text("/groups/0/best/p"), "0.5");
  EXPECT_EQ(swept.text("/groups/1/divergence"), "null");
  expect_refused("kullback sweep p.csv --by shop --family binomial --fix n=2 --grid p=0.5",
                 {"no group", "impossible"});
}

TEST_F(Commands, ABoundaryIsShown) {
  const std::string fit = "printf '%s\\n' 4 5 5 6 | kullback fit - --family negative_binomial";
  EXPECT_THAT(output_of(fit), AllOf(HasSubstr("boundary"), HasSubstr("Poisson")));
  EXPECT_EQ(json_of(fit).text("/fits/0/parameters/r"), "inf");
}

TEST_F(Commands, AnInfiniteDivergenceIsExplained) {
  save("p.csv", "red,3\ngreen,1\n");
  save("q.csv", "red,3\nblue,1\n");
  EXPECT_THAT(output_of("kullback compare p.csv q.csv"),
              AllOf(HasSubstr("'green' is empty in q.csv"), HasSubstr("--pseudocount")));
  EXPECT_THAT(output_of("kullback pairwise p.csv q.csv --measure reverse_kl"),
              HasSubstr("'blue' is empty in p.csv"));
  EXPECT_THAT(run("kullback nearest p.csv q.csv -k 1 --measure kl --format csv").err,
              HasSubstr("'green'"));
}

TEST_F(Commands, TheTopBinsComeLargestFirst) {
  const json_values found =
      json_of("kullback compare <(printf 'a,1\\nb,3\\n') <(printf 'a,1\\nb,1\\n') --top 5");
  EXPECT_EQ(found.text("/top_bins/0/0/bin"), "a");
  EXPECT_EQ(found.number("/top_bins/0/0/p"), 0.25);
  EXPECT_NEAR(found.number("/top_bins/0/0/contribution"), 0.25 * std::log(0.5) + 0.25, 1e-15);
  EXPECT_NEAR(found.number("/top_bins/0/1/contribution"), 0.75 * std::log(1.5) - 0.25, 1e-15);
}

TEST_F(Commands, TheBinsOfObservationsAreStated) {
  save("p.csv", "x\n0.5\n1\n2.5\n");
  save("q.csv", "x\n0.7\n1\n2.7\n");
  EXPECT_THAT(output_of("kullback compare q.csv p.csv --bins 4"),
              HasSubstr("2 bins, cut at the quantiles of p.csv"));
  EXPECT_EQ(json_of("kullback compare q.csv p.csv --bins 4").number("/edges/1"), 1);
}

TEST_F(Commands, AWarningAboutAFitComesFirstInEveryFormat) {
  save("window.csv", "lower,upper,count\n9,9.5,150\n9.5,10,191\n10,10.5,191\n10.5,11,150\n");
  const std::string fit = "kullback fit window.csv --family normal";
  EXPECT_THAT(output_of(fit), StartsWith("Warning: the fitted model expects 34 observations"));
  EXPECT_THAT(output_of(fit + " --format csv 2>&1"), HasSubstr("give its ends as truncate"));
  EXPECT_THAT(json_of(fit).text("/warning"), HasSubstr("truncate"));
  EXPECT_THAT(output_of(fit + " --truncate 9:11"), StartsWith("The best normal"));

  save("two.csv", "value,count\n0,50\n1,5\n2,5\n3,5\n4,5\n5,5\n6,50\n");
  const std::string ranked =
      output_of("kullback fit two.csv --family poisson,geometric --rank-by aic");
  EXPECT_THAT(ranked, StartsWith("Warning: no family fits"));
  EXPECT_THAT(ranked, HasSubstr("ΔAIC"));
}

TEST_F(Commands, LabelsStayText) {
  save("p.csv", "name,a,b\n=SUM(A1),1,2\n\"<b>\x1b\"\"\",2,1\n");
  EXPECT_THAT(output_of("kullback pairwise p.csv --format csv --plot p.svg"),
              StartsWith("kl (nats),'=SUM(A1),"));
  EXPECT_THAT(contents("p.svg"), AllOf(HasSubstr("&lt;b&gt;"), Not(HasSubstr("<b>"))));
  EXPECT_EQ(json_of("kullback nearest p.csv -k 1").text("/neighbours/0/0"), "<b>\x1b\"");
  EXPECT_THAT(output_of("kullback entropy p.csv"), Not(HasSubstr("\x1b")));
}

TEST_F(Commands, BlocksDoNotChangeTheResults) {
  save_counts("p.npy", 70, 1);
  save_counts("q.npy", 70, 2);
  for (const std::string command :
       {"compare p.npy q.npy", "entropy p.npy", "pairwise p.npy", "pairwise p.npy q.npy",
        "nearest p.npy -k 20", "nearest p.npy q.npy -k 70"}) {
    SCOPED_TRACE(command);
    const std::string line = "kullback " + command + " --device reference --format csv";
    EXPECT_TRUE(output_of(line) == output_of(line + " --block-size 0.0001"));
  }
}

TEST_F(Commands, ArraysKeepTheirPrecision) {
  save("single.npy", npy_file<float>("<f4", "(2, 2)", {1, 1, 1, 3}));
  save("whole.npy", npy_file<std::int32_t>("<i4", "(2,)", {1, 1}));
  output_of("kullback pairwise single.npy -o d.npy");
  EXPECT_NEAR(elements<float>("d.npy", "<f4", "(2, 2, )").at(1), 0.143841036, 2e-5);
  output_of("cat single.npy | kullback compare whole.npy - -o d.npy");
  EXPECT_NEAR(elements<double>("d.npy", "<f8", "(2, )").at(1), 0.14384103622589042, 2e-13);
  output_of("kullback nearest single.npy -k 1 -o d.npy");
  EXPECT_EQ(elements<std::int64_t>("d.indices.npy", "<i8", "(2, 1, )"),
            (std::vector<std::int64_t>{1, 0}));
}

TEST_F(Commands, RowsThatAreConvertedInBlocksKeepTheirPlaces) {
  constexpr int rows = 100'000;
  save_counts("p.npy", rows, 1);
  const auto whole = elements<std::int16_t>("p.npy", "<i2", "3)");
  save("q.npy", npy_file("<f8", fmt::format("({}, 3)", rows),
                         std::vector<double>(whole.begin(), whole.end())));
  output_of("kullback compare p.npy q.npy -o d.npy");
  EXPECT_TRUE(elements<double>("d.npy", "<f8", "(100000, )") == std::vector<double>(rows, 0));
}

TEST_F(Commands, ALongTableSaysWhatItLeavesOut) {
  save_counts("p.npy", 70, 1);
  EXPECT_THAT(output_of("kullback entropy p.npy"), HasSubstr("40 more rows"));
  EXPECT_THAT(output_of("kullback entropy p.npy --all"),
              AllOf(HasSubstr("\n  69 "), Not(HasSubstr("more"))));
}

TEST_F(Commands, AHugeSweepIsChartedFromPartOfItsGrid) {
  output_of(sweep_calls + "--grid lambda=1:20:0.000002 --plot p.svg");
  EXPECT_THAT(contents("p.svg"), AllOf(HasSubstr("Best of 9500001"), HasSubstr("lambda = 10.71)")));
}

TEST_F(Commands, Listings) {
  const std::string listed = output_of("kullback families; kullback measures");
  for (const family_info& family : families()) EXPECT_THAT(listed, HasSubstr(family.name));
  for (const measure_info& measure : measures()) EXPECT_THAT(listed, HasSubstr(measure.summary));
  EXPECT_EQ(json_of("kullback measures").text("/measures/0/symmetric"), "false");
  EXPECT_EQ(json_of("kullback families").text("/families/0/parameters/0/name"), "lambda");
  EXPECT_EQ(json_of("kullback devices").text("/devices/0/name"), "cpu");
  EXPECT_THAT(output_of("kullback --version"), HasSubstr(std::string(version())));
}

TEST_F(Commands, EachHelpHasAnExampleThatRuns) {
  for (const std::string command : {"sweep", "fit", "compare", "pairwise", "nearest", "entropy",
                                    "bench", "families", "measures", "devices"}) {
    const std::string help = output_of("kullback " + command + " --help");
    EXPECT_EQ(output_of("kullback help " + command), help);
    const std::string example = help.substr(help.find("Example:\n") + 9);
    EXPECT_THAT(example, HasSubstr("kullback " + command));
    EXPECT_NE(output_of(example), "");
  }
}

}  // namespace
}  // namespace kullback::testing
