#include "host/cli/arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>
#include <limits>

#include "host/cli/bench_jobs.hpp"
#include "host/cli/commands.hpp"
#include "host/io/refuse.hpp"
#include "kullback/context.hpp"
#include "kullback/measure.hpp"

namespace kullback::cli {
namespace {

using io::quote;
using io::refuse;
using text_value = const std::string&;

double read_number(std::string_view option, std::string_view text) {
  const auto value = io::number_format{}.read(text);
  if (!value) refuse("{} takes a number, not {}", option, quote(text));
  return *value;
}

std::int64_t read_whole(std::string_view option, std::string_view text, std::int64_t least,
                        std::int64_t most) {
  const double value = read_number(option, text);
  if (value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    refuse("{} takes a whole number from {} to {}, not {}", option, least, most, quote(text));
  }
  return static_cast<std::int64_t>(value);
}

std::int64_t read_mebibytes(std::string_view option, std::string_view text) {
  const double size = read_number(option, text);
  if (!(size > 0 && size < 1e9)) refuse("{} takes mebibytes, not {}", option, quote(text));
  return std::llround(std::ceil(size * (1 << 20)));
}

/// The position of `text` among the choices.
int read_choice(std::string_view option, text_value text, const std::vector<std::string>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), text);
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  std::string listed;
  for (const std::string& choice : choices) listed += (listed.empty() ? "" : ", ") + quote(choice);
  refuse("{} takes one of {}, not {}", option, listed, quote(text));
}

range read_range(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == text.npos)
    refuse("--truncate takes LOWER:UPPER, such as 1:24 or 1:, not {}", quote(text));
  const auto end = [](std::string_view part, double open) {
    return part.empty() ? open : read_number("--truncate", part);
  };
  return {end(text.substr(0, colon), -HUGE_VAL), end(text.substr(colon + 1), HUGE_VAL)};
}

io::line_range read_lines(std::string_view text) {
  constexpr std::int64_t last = std::int64_t{1} << 53;
  const std::size_t dash = text.find('-');
  const std::int64_t first = read_whole("--skip-lines", text.substr(0, dash), 1, last);
  if (dash == text.npos) return {first, first};
  if (dash + 1 == text.size()) return {first, last};
  return {first, read_whole("--skip-lines", text.substr(dash + 1), first, last)};
}

char read_delimiter(text_value text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  if (text.size() != 1 || text == "\"" || text == "\r") {
    refuse("--delimiter takes one character, 'tab' or 'space', not {}", quote(text));
  }
  return text[0];
}

/// Declares one command's options, each under the latest heading.
class command_builder {
 public:
  command_builder(CLI::App& app, arguments& into, const char* name, const char* summary,
                  std::string_view example, void (*run)(session&))
      : command_(*app.add_subcommand(name, summary)), into_(into) {
    command_.footer(fmt::format("Example:\n  {}", example));
    command_.callback([&into, run] { into.command = run; });
  }

  CLI::Option* option(text_value name, text_value value, text_value help,
                      const std::function<void(text_value)>& take) {
    return command_.add_option_function<std::string>(name, take, help)
        ->type_name(value)
        ->group(heading_);
  }
  void option(text_value name, text_value value, text_value help, std::string& target) {
    option(name, value, help, [&target](text_value text) { target = text; });
  }
  /// An option that may be given many times.
  CLI::Option* list(text_value name, text_value value, text_value help,
                    const std::function<void(text_value)>& take) {
    return command_.add_option(name, help)
        ->type_name(value)
        ->group(heading_)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->each(take);
  }
  CLI::Option* list(text_value name, text_value value, text_value help,
                    std::vector<std::string>& target) {
    return list(name, value, help, [&target](text_value text) { target.push_back(text); });
  }
  void flag(text_value name, text_value help, const std::function<void()>& set) {
    command_.add_flag_callback(name, set, help)->group(heading_);
  }
  void flag(text_value name, text_value help, bool& target) {
    flag(name, help, [&target] { target = true; });
  }
  CLI::Option* input(text_value name, text_value help) {
    return option(name, "FILE", help + "; - is standard input",
                  [&into = into_](text_value path) { into.inputs.push_back(path); });
  }

  void measure_option(bool for_models, text_value usual);
  void base_option();
  void model_options();
  void pair_options(text_value usual_measure);
  void column_options(bool for_models);
  void format_option();
  void device_options(text_value device_help);
  void shared_options(bool for_models, bool plots);

 private:
  void text_options();

  CLI::App& command_;
  arguments& into_;
  std::string heading_ = "Options";
};

void command_builder::measure_option(bool for_models, text_value usual) {
  std::string names;
  for (const measure_info& info : measures()) {
    if (info.fits_models || !for_models) names += fmt::format("{}, ", info.name);
  }
  command_.preparse_callback([&into = into_, usual](std::size_t) { into.measure = usual; });
  option("--measure", "NAME", names + "by default " + usual, into_.measure);
}

void command_builder::base_option() {
  option("--base", "B", "Base of the logarithm: 2 gives bits; by default e, for nats",
         [&into = into_](text_value text) {
           if (text != "e") into.base = read_number("--base", text);
         });
}

void command_builder::model_options() {
  input("DATA", "A table or .npy array")->required();
  list("--fix", "NAME=VALUE", "Hold a parameter, as in n=12", into_.fixed)->delimiter(',');
  option("--truncate", "LOWER:UPPER", "Renormalise the model over this range",
         [&into = into_](text_value text) { into.truncate = read_range(text); });
  measure_option(true, "kl");
}

void command_builder::pair_options(text_value usual_measure) {
  measure_option(false, usual_measure);
  option(
      "--pseudocount", "X", "Add this to every bin of both sides",
      [&into = into_](text_value text) { into.pseudocount = read_number("--pseudocount", text); });
  flag("--by-position", "Match bins and rows in order, whatever their labels", [&into = into_] {
    into.histograms.by_position = true;
    into.row_matching = io::row_matching::by_position;
  });
}

void command_builder::column_options(bool for_models) {
  heading_ = "Columns, by name or by number from 1";
  io::layout_options& layout = into_.layout;
  option("--column", "COLUMN", "Observations, or the outcomes that are counted", layout.column);
  option("--counts", "COLUMN", "Counts; 'none' if each row is one observation", layout.counts);
  if (for_models) {
    option("--weights", "COLUMN", "Proportions or weights, in place of counts", layout.weights);
    option("--density", "COLUMN", "The heights of a curve over --column", layout.density);
  }
  list("--edges", "LOWER,UPPER", "The edges of bins, in two columns or one", layout.edges)
      ->delimiter(',');
  option("--by", "COLUMN", "Make one data set for each group", layout.by);
  flag("--rows",
       for_models ? "Each row is a data set that counts the outcomes in the header"
                  : "Each row is a histogram",
       layout.rows);
  option("--names", "COLUMN", "The names of such rows; 'none' if every column is a bin",
         layout.names);
  option("--bins", "N",
         for_models ? "Equal bins for observations under js and reverse_kl"
                    : "Put observations in N equal bins",
         [&into = into_](text_value text) {
           into.histograms.bins = read_whole("--bins", text, 1, 100'000'000);
         });
}

void command_builder::text_options() {
  heading_ = "Text files, where the reader cannot tell";
  io::text_options& text = into_.text;
  option("--delimiter", "CHAR", "What separates columns: a character, tab or space",
         [&text](text_value value) { text.delimiter = read_delimiter(value); });
  option("--decimal", "MARK", "The decimal mark: '.' or ','", [&text](text_value value) {
    text.decimal = ".,"[read_choice("--decimal", value, {".", ","})];
  });
  flag("--header", "The first row names the columns", [&text] { text.header = true; });
  flag("--no-header", "The first row is data", [&text] { text.header = false; });
  list("--skip-lines", "LINES", "Leave out these lines, as in 1-3,7,40-",
       [&text](text_value value) { text.skipped_lines.push_back(read_lines(value)); })
      ->delimiter(',');
  flag("--skip-missing", "Leave out rows with a missing value", text.skip_missing);
  option("--totals", "keep|drop", "Settle rows and columns that may be totals",
         [&text](text_value value) {
           const bool keep = read_choice("--totals", value, {"keep", "drop"}) == 0;
           text.totals = keep ? io::totals_rule::keep : io::totals_rule::drop;
         });
  option("--encoding", "NAME", "Such as windows-1252; by default UTF-8", text.encoding);
}

void command_builder::format_option() {
  option(
      "--format", "table|csv|json", "What standard output shows", [&into = into_](text_value text) {
        into.shown = static_cast<format>(read_choice("--format", text, {"table", "csv", "json"}));
      });
}

void command_builder::device_options(text_value device_help) {
  heading_ = "Running";
  option("--device", "NAME", device_help, into_.device);
  option("--threads", "N", "CPU threads; by default all that are available",
         [&into = into_](text_value text) {
           into.threads = static_cast<int>(read_whole("--threads", text, 0, 4096));
         });
}

void command_builder::shared_options(bool for_models, bool plots) {
  base_option();
  heading_ = "Output";
  format_option();
  flag("--all", "List every result, not just the best or the first", into_.all);
  option("-o,--output", "FILE", "Write every result to a .csv, .json or .npy file", into_.output);
  if (plots) option("--plot", "FILE.svg", "Draw a chart", into_.plot);
  if (plots && (for_models || command_.get_name() == "compare")) {
    option("--plot-for", "NAME", "The group or row to draw", into_.plot_for);
  }
  column_options(for_models);
  text_options();
  device_options("auto, cpu, cuda, cuda:N or reference");
  flag("--verify", "Check against the reference; exit 3 if an error is over its bound",
       into_.verify);
  option("--memory-limit", "MIB", "The most GPU or scratch memory to use; by default what is free",
         [&into = into_](text_value text) {
           into.memory_limit = read_mebibytes("--memory-limit", text);
         });
  if (for_models) return;
  option("--block-size", "MIB", "Work on this much at a time; by default 128",
         [&into = into_](text_value text) {
           into.block_bytes = read_mebibytes("--block-size", text);
         });
}

void add_model_commands(CLI::App& app, arguments& into) {
  command_builder sweep(
      app, into, "sweep", "Score a grid of candidates against data, and find the best",
      "printf '%s\\n' 9 12 7 11 | kullback sweep - --family poisson --grid lambda=4:16:0.1",
      run_sweep);
  sweep
      .option("--family", "NAME", "One of those that 'kullback families' lists",
              [&into](text_value name) { into.families = {name}; })
      ->required();
  sweep
      .list("--grid", "NAME=VALUES",
            "Once for each parameter: 4:16:0.1, 0.01:100/500, 0.01:100/500log or 1,2,5", into.grid)
      ->required();
  sweep.flag("--paired", "The grids are one list of candidates, not a product", into.paired);
  sweep.model_options();
  sweep.shared_options(true, true);

  command_builder fit(app, into, "fit", "Find the best parameters, test the fit and rank families",
                      "printf '%s\\n' value,count 0,109 1,65 2,22 3,3 4,1 | kullback fit - "
                      "--family poisson,geometric",
                      run_fit);
  fit.list("--family", "NAME,...",
           "Names, 'discrete' or 'continuous'; by default all that suit the data", into.families)
      ->delimiter(',');
  fit.option("--confidence", "LEVEL", "Of the intervals; by default 0.95",
             [&into](text_value text) { into.confidence = read_number("--confidence", text); });
  fit.model_options();
  fit.shared_options(true, true);
}

void add_histogram_commands(CLI::App& app, arguments& into) {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  const std::string logits_help = "Rows hold logits or log-probabilities";
  const std::string shops = "printf '%s\\n' shop,tea,cake north,8,2 south,5,5 east,7,3 | kullback ";

  command_builder compare(
      app, into, "compare", "Compare two files of histograms, row by row",
      "kullback compare <(printf '%s\\n' red,30 blue,10) <(printf '%s\\n' blue,25 red,55) --top 2",
      run_compare);
  compare.input("P", "The data")->required();
  compare.input("Q", "The model or baseline")->required();
  compare.option("--top", "N", "List the N bins that contribute most",
                 [&into](text_value text) { into.top_bins = read_whole("--top", text, 1, most); });
  compare.flag("--common-rows", "Leave out named rows that only one file has",
               [&into] { into.row_matching = io::row_matching::common_names; });
  compare.flag("--logits", logits_help, into.histograms.logits);
  compare.pair_options("kl");
  compare.shared_options(false, true);

  command_builder pairwise(app, into, "pairwise", "Compare every row with every row",
                           shops + "pairwise - --measure js", run_pairwise);
  pairwise.input("P", "The rows of the matrix")->required();
  pairwise.input("Q", "Its columns, by default P");
  pairwise.pair_options("kl");
  pairwise.shared_options(false, true);

  command_builder nearest(app, into, "nearest", "Find each row's nearest rows, exactly",
                          shops + "nearest - -k 1", run_nearest);
  nearest.input("QUERIES", "The rows to find neighbours for")->required();
  nearest.input("DATABASE", "The rows to search, by default the other queries");
  nearest.option("-k", "N", "Neighbours for each query; by default 10",
                 [&into](text_value text) { into.neighbours = read_whole("-k", text, 1, most); });
  nearest.pair_options("js");
  nearest.shared_options(false, false);

  command_builder entropy(app, into, "entropy", "Take the entropy of each row",
                          shops + "entropy - --base 2", run_entropy);
  entropy.input("P", "Histograms")->required();
  entropy.flag("--logits", logits_help, into.histograms.logits);
  entropy.shared_options(false, false);
}

void add_bench_command(CLI::App& app, arguments& into) {
  command_builder bench(app, into, "bench",
                        "Time each device of this machine, and check its answers",
                        "kullback bench --jobs compare,pairwise --sizes 64,512", run_bench);
  std::vector<std::string> names;
  for (const bench_job& job : bench_jobs()) names.emplace_back(job.name);
  bench
      .list("--jobs", "NAME,...", "Some of sweep, fit, compare, pairwise and nearest",
            [&into, names](text_value name) {
              into.jobs.push_back(names[read_choice("--jobs", name, names)]);
            })
      ->delimiter(',');
  bench
      .list("--sizes", "N,...", "By default they grow until a call takes 0.15 s",
            [&into](text_value text) {
              into.sizes.push_back(read_whole("--sizes", text, 1, 1 << 30));
            })
      ->delimiter(',');
  bench.format_option();
  bench.option("--plot", "FILE.svg", "Draw time against size", into.plot);
  bench.device_options("The one to set beside the CPU; by default all");
}

void check_layout(const io::layout_options& layout) {
  if (layout.edges.size() > 2) refuse("--edges takes one column or two");
  if ((layout.rows || !layout.names.empty()) && layout.names_columns()) {
    refuse("--rows and --names cannot be given with --column, --counts, --edges or --by");
  }
}

}  // namespace

std::optional<arguments> parse_arguments(int count, const char* const* words) {
  arguments parsed;
  CLI::App app("Divergences between data and models, on the CPU or a GPU", "kullback");
  app.set_version_flag("--version", fmt::format("kullback {}", version()));
  app.footer("'kullback COMMAND --help' gives a command's options and an example.");
  app.get_formatter()->column_width(28);
  app.require_subcommand(0, 1);
  add_model_commands(app, parsed);
  add_histogram_commands(app, parsed);
  add_bench_command(app, parsed);
  command_builder(app, parsed, "families", "List the families and their parameters",
                  "kullback families", list_families)
      .format_option();
  command_builder(app, parsed, "devices", "List the devices, or why one cannot be used",
                  "kullback devices", list_devices)
      .format_option();
  try {
    app.parse(count, words);
  } catch (const CLI::Success& asked) {
    app.exit(asked, std::cout);
    return {};
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    refuse("{}; see 'kullback {}--help'", error.what(),
           chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }
  if (parsed.command == nullptr) {
    refuse(
        "give a command: sweep, fit, compare, pairwise, nearest, entropy, bench, families or "
        "devices; "
        "see 'kullback --help'");
  }
  check_layout(parsed.layout);
  parsed.layout.rows |=
      !parsed.layout.names.empty() && (parsed.command == run_sweep || parsed.command == run_fit);
  parsed.writes_indices = parsed.command == run_nearest;
  return parsed;
}

}  // namespace kullback::cli
