#include "host/cli/options/arguments.hpp"

#include <limits>

#include "host/cli/bench/bench_jobs.hpp"
#include "host/cli/commands/commands.hpp"
#include "host/cli/options/formula_options.hpp"
#include "host/cli/options/option_values.hpp"
#include "host/cli/options/shared_options.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();

std::string on_shops(text_value words) {
  return "printf '%s\\n' shop,tea,cake north,8,2 south,5,5 east,7,3 | kullback " + words;
}

void add_logit_options(command& to, arguments& into) {
  to.flag("--logits", "Rows hold logits or log-probabilities",
          [&] { into.histograms.logits = true; });
  to.option("--temperature", "T", "Divide the logits by this",
            [&](text_value text) { into.temperature = read_number("--temperature", text); });
}

void add_sweep(command_line& line, arguments& into) {
  command sweep = line.add(
      "sweep", "Score a grid of candidates against data, and find the best",
      "printf '%s\\n' 9 12 7 11 | kullback sweep - --family poisson --grid lambda=4:16:0.1",
      [&] { into.command = run_sweep; });
  sweep.option("--family", "NAME", "One of those that 'kullback families' lists; or give --formula",
               [&](text_value name) { into.families = {name}; });
  sweep
      .option("--grid", "NAME=VALUES",
              "Once for each parameter: 4:16:0.1, 0.01:100/500, 0.01:100/500log or 1,2,5",
              [&](text_value text) { into.grid.push_back(text); })
      .repeated()
      .required();
  sweep.flag("--paired", "The grids are one list of candidates, not a product", into.paired);
  sweep.option("--top", "N", "List the N best candidates",
               [&](text_value text) { into.top = read_whole("--top", text, 1, most); });
  sweep
      .option("--profile", "NAME,...", "List the least divergence at each value of this parameter",
              [&](text_value name) { into.profiles.push_back(name); })
      .list();
  sweep.option("--region", "LEVEL", "Mark the candidates in the confidence region, as in 0.95",
               [&](text_value text) { into.region = read_number("--region", text); });
  add_model_options(sweep, into);
  add_formula_options(sweep, into, false);
  add_result_options(sweep, into);
  add_plot_options(sweep, into, true);
  add_job_options(sweep, into, data_kind::for_models);
}

void add_seed_option(command& to, arguments& into) {
  to.option("--seed", "N", "For whatever is simulated; by default 0", [&](text_value text) {
    into.seed = read_whole("--seed", text, 0, std::int64_t{1} << 53);
  });
}

void add_uncertainty_options(command& fit, arguments& into) {
  fit.option("--quantile", "P,...", "Add these quantiles, such as 0.99, with their intervals",
             [&](text_value text) {
               const double p = into.quantiles.emplace_back(read_number("--quantile", text));
               if (!(p > 0 && p < 1))
                 io::refuse("--quantile must lie between 0 and 1, such as 0.99, not {}",
                            io::quote(text));
             })
      .list();
  fit.option("--test", "ks|cvm|ad,...", "Add these tests of fit, with bootstrap p-values",
             [&](text_value name) {
               read_choice("--test", name, {"ks", "cvm", "ad"});
               into.tests.push_back(name);
             })
      .list();
  fit.option("--bootstrap", "N", "Add percentile intervals from fits to N drawn data sets",
             [&](text_value text) { into.draws = read_whole("--bootstrap", text, 1, 1'000'000); });
  add_seed_option(fit, into);
}

void add_fit(command_line& line, arguments& into) {
  command fit = line.add("fit", "Find the best parameters, test the fit and rank families",
                         "printf '%s\\n' value,count 0,109 1,65 2,22 3,3 4,1 | kullback fit - "
                         "--family poisson,geometric",
                         [&] { into.command = run_fit; });
  fit.option("--family", "NAME,...",
             "Names, 'discrete' or 'continuous'; by default all that suit the data",
             [&](text_value name) { into.families.push_back(name); })
      .list();
  fit.option("--confidence", "LEVEL", "Of the intervals; by default 0.95",
             [&](text_value text) { into.confidence = read_number("--confidence", text); });
  fit.option("--rank-by", "CRITERION", "bic, the default, or aic",
             [&](text_value name) { into.rank_by = criterion_named(name); });
  add_uncertainty_options(fit, into);
  add_model_options(fit, into);
  add_formula_options(fit, into, true);
  add_result_options(fit, into);
  add_plot_options(fit, into, true);
  fit.option("--plot-kind", "KIND", "density, cdf, qq or survival",
             [&](text_value name) { into.chart.kind = plot::fit_chart_named(name); })
      .needs("--plot");
  fit.option("--plot-scale", "linear|log", "Of the data's axis; by default log if it spans decades",
             [&](text_value name) {
               into.chart.logarithmic = read_choice("--plot-scale", name, {"linear", "log"}) == 1;
             })
      .needs("--plot");
  add_job_options(fit, into, data_kind::for_models);
}

void add_compare(command_line& line, arguments& into) {
  command compare = line.add(
      "compare", "Compare two files of histograms, row by row",
      "kullback compare <(printf '%s\\n' red,30 blue,10) <(printf '%s\\n' blue,25 red,55) --top 2",
      [&] { into.command = run_compare; });
  add_input(compare, into, "P", "The data").required();
  add_input(compare, into, "Q", "The model or baseline").required();
  compare.option("--top", "N", "List the N bins that contribute most",
                 [&](text_value text) { into.top_bins = read_whole("--top", text, 1, most); });
  compare.flag("--common-rows", "Leave out named rows that only one file has",
               [&] { into.row_matching = io::row_matching::common_names; });
  add_logit_options(compare, into);
  compare.option("--logits-in", "p|q", "Only that file's rows hold logits", [&](text_value side) {
    const bool in_p = read_choice("--logits-in", side, {"p", "q"}) == 0;
    into.histograms.logits = {in_p, !in_p};
  });
  compare.flag("--significance", "Test whether counts differ by more than noise",
               [&] { into.command = run_significance; });
  compare.flag("--model", "For the test, Q is a known distribution and not a sample", into.model);
  add_seed_option(compare, into);
  add_pair_options(compare, into, into.measure);
  add_result_options(compare, into);
  add_plot_options(compare, into, true);
  add_job_options(compare, into, data_kind::histograms);
}

void add_drift(command_line& line, arguments& into) {
  command drift =
      line.add("drift", "Find the columns of a table that have drifted from a reference",
               "kullback drift <(echo age; seq 30 79) <(echo age; seq 10 59)", [&] {
                 into.command = run_drift;
                 into.measure = into.drift.measure;
               });
  add_input(drift, into, "CURRENT", "A table with a row for each observation").required();
  add_input(drift, into, "REFERENCE", "The table to compare it with").required();
  drift.option("--by", "COLUMN[:PERIOD]",
               "Test each group, or each hour, day, week, month, quarter or year", into.drift.by);
  drift
      .option("--columns", "NAMES", "Compare only these",
              [&](text_value name) { into.drift.columns.push_back(name); })
      .list();
  drift
      .option("--ignore", "NAMES", "Leave out these columns",
              [&](text_value name) { into.layout.ignored.push_back(name); })
      .list();
  drift.option("--bins", "N|EDGES",
               "At most N bins for numbers, by default 10; or edges, as in 0,5,20",
               [&](text_value text) { into.drift.bins = read_bins(text); });
  drift.option("--tolerance", "X", "The least true divergence that counts as drift",
               [&](text_value text) { into.drift.tolerance = read_number("--tolerance", text); });
  drift.flag("--fail-on-drift", "Exit 4 if a column drifted", into.fail_on_drift);
  add_measure_option(drift, into, data_kind::histograms, into.drift.measure);
  drift.option("--pseudocount", "X", "Add this to every bin of both sides",
               [&](text_value text) { into.pseudocount = read_number("--pseudocount", text); });
  add_seed_option(drift, into);
  add_result_options(drift, into);
  add_plot_options(drift, into, false);
  add_text_options(drift, into.text);
  drift.option("--dates", "day-first|month-first", "How to read 03/06/2024", [&](text_value text) {
    into.drift.day_first = read_choice("--dates", text, {"day-first", "month-first"}) == 0;
  });
  add_device_options(drift, into, "auto, cpu, cuda, cuda:N or reference");
}

void add_pairwise(command_line& line, arguments& into) {
  command pairwise =
      line.add("pairwise", "Compare every row with every row", on_shops("pairwise - --measure js"),
               [&] { into.command = run_pairwise; });
  add_input(pairwise, into, "P", "The rows of the matrix").required();
  add_input(pairwise, into, "Q", "Its columns, by default P");
  add_logit_options(pairwise, into);
  add_pair_options(pairwise, into, into.measure);
  add_result_options(pairwise, into);
  add_plot_options(pairwise, into, false);
  pairwise.flag("--cluster", "Order the chart's rows and columns by cluster", into.by_cluster);
  pairwise.needs("--plot");
  add_job_options(pairwise, into, data_kind::histograms);
}

void add_nearest(command_line& line, arguments& into) {
  command nearest =
      line.add("nearest", "Find each row's nearest rows, exactly", on_shops("nearest - -k 1"), [&] {
        into.command = run_nearest;
        into.measure = nearest_options().measure;
        into.writes_indices = true;
      });
  add_input(nearest, into, "QUERIES", "The rows to find neighbours for").required();
  add_input(nearest, into, "DATABASE", "The rows to search, by default the other queries");
  nearest.option("-k", "N", "Neighbours for each query; by default 10",
                 [&](text_value text) { into.neighbours = read_whole("-k", text, 1, most); });
  add_logit_options(nearest, into);
  add_pair_options(nearest, into, nearest_options().measure);
  add_result_options(nearest, into);
  add_job_options(nearest, into, data_kind::histograms);
}

void add_entropy(command_line& line, arguments& into) {
  command entropy = line.add("entropy", "Take the entropy of each row",
                             on_shops("entropy - --base 2"), [&] { into.command = run_entropy; });
  add_input(entropy, into, "P", "Histograms").required();
  add_logit_options(entropy, into);
  add_result_options(entropy, into);
  add_job_options(entropy, into, data_kind::histograms);
}

void add_bench(command_line& line, arguments& into) {
  command bench = line.add("bench", "Time each device of this machine, and check its answers",
                           "kullback bench --jobs compare,pairwise --sizes 64,512",
                           [&] { into.command = run_bench; });
  std::vector<std::string> names;
  std::string listed;
  for (const bench_job* job : bench_jobs()) listed += names.emplace_back(job->name) + ", ";
  bench
      .option("--jobs", "NAME,...", listed + "by default all",
              [&into, names](text_value name) {
                into.jobs.push_back(names[read_choice("--jobs", name, names)]);
              })
      .list();
  bench
      .option("--sizes", "N,...", "By default they grow until a call takes 0.15 s",
              [&](text_value text) { into.sizes.push_back(read_whole("--sizes", text, 1, most)); })
      .list();
  add_format_option(bench, into);
  bench.option("--plot", "FILE.svg", "Draw time against size", into.plot);
  add_device_options(bench, into, "The one to set beside the CPU; by default all");
}

void add_listings(command_line& line, arguments& into) {
  const auto add = [&](text_value name, text_value summary, void (*list)(session&)) {
    command listing =
        line.add(name, summary, "kullback " + name, [&into, list] { into.command = list; });
    add_format_option(listing, into);
  };
  add("families", "List the families and their parameters", list_families);
  add("measures", "List the measures", list_measures);
  add("devices", "List the devices, or why one cannot be used", list_devices);
}

void check_layout(const io::layout_options& layout) {
  if (layout.edges.size() > 2) io::refuse("--edges takes one column or two");
  if (layout.censored.size() > (layout.left_censored ? 1U : 2U))
    io::refuse("give one column of marks to --censored or --left-censored, or two of limits");
  const bool censored = !layout.censored.empty() && layout.censored[0] != "none";
  if (censored + !layout.exposure.empty() + !(layout.edges.empty() && layout.density.empty()) > 1)
    io::refuse("only one of --censored, --exposure and --edges or --density can be given");
  if ((layout.rows || layout.transpose || !layout.names.empty()) && layout.names_columns()) {
    io::refuse(
        "--rows, --transpose and --names cannot be given with --column, --counts, --edges, "
        "--censored or --by");
  }
}

}  // namespace

std::optional<arguments> parse_arguments(int count, const char* const* words) {
  arguments parsed;
  command_line line("kullback", "Divergences between data and models, on the CPU or a GPU",
                    std::string(version()));
  for (const auto add : {add_sweep, add_fit, add_compare, add_drift, add_pairwise, add_nearest,
                         add_entropy, add_bench, add_listings}) {
    add(line, parsed);
  }
  if (!line.parse(count, words)) return {};
  check_layout(parsed.layout);
  if (parsed.model && parsed.command != run_significance)
    io::refuse("--model needs --significance");
  if (parsed.command == run_sweep && parsed.families.empty() != parsed.formula.has_value())
    io::refuse("{}; see 'kullback sweep --help'", parsed.families.empty()
                                                      ? "--family is required, or --formula"
                                                      : "give --family or --formula, not both");
  define_formula(parsed);
  return parsed;
}

}  // namespace kullback::cli
