#include "host/cli/options/shared_options.hpp"

#include <fmt/format.h>

#include "host/cli/options/option_values.hpp"
#include "kullback/measure.hpp"

namespace kullback::cli {
namespace {

void add_column_options(command& to, arguments& into, bool for_models) {
  to.heading("Columns, by name or by number from 1");
  io::layout_options& layout = into.layout;
  to.option("--column", "COLUMN", "Observations, or the outcomes that are counted", layout.column);
  to.option("--counts", "COLUMN", "Counts; 'none' if each row is one observation", layout.counts);
  if (for_models) {
    to.option("--weights", "COLUMN", "Proportions or weights, in place of counts", layout.weights);
    to.option("--density", "COLUMN", "The heights of a curve over --column", layout.density);
  }
  to.option("--edges", "LOWER,UPPER",
            "The edges of bins, in two columns or one; either may be 'none'",
            [&](text_value name) { layout.edges.push_back(name); })
      .list();
  to.option("--by", "COLUMN", "Make one data set for each group", layout.by);
  to.flag("--rows",
          for_models ? "Each row is a data set that counts the outcomes in the header"
                     : "Each row is a histogram",
          layout.rows);
  to.flag("--transpose", "The same for each column, with the bins down the side", layout.transpose);
  to.option("--ignore", "COLUMNS", "Leave out these columns", [&](text_value name) {
      layout.ignored.push_back(name);
    }).list();
  to.option("--cumulative", "yes|no", "Whether each count includes those before it",
            [&](text_value value) {
              layout.cumulative = read_choice("--cumulative", value, {"yes", "no"}) == 0;
            });
  if (for_models) {
    to.option("--censored", "COLUMN[=MARK]",
              "Marks the right-censored rows; or LOWER,UPPER for two columns of limits; or 'none'",
              [&](text_value name) { layout.censored.push_back(name); })
        .list();
    to.option("--left-censored", "COLUMN[=MARK]", "Marks the rows that lie below their value",
              [&](text_value name) {
                layout.censored.push_back(name);
                layout.left_censored = true;
              });
    to.option("--exposure", "COLUMN", "What multiplies each count's mean; with --rows, a row",
              layout.exposure);
  }
  to.option("--names", "COLUMN", "The names of such rows; 'none' if every column is a bin",
            [&layout, for_models](text_value name) {
              layout.names = name;
              layout.rows |= for_models;
            });
  to.option(
      "--bins", "N",
      for_models ? "How many bins for continuous observations, except under kl"
                 : "Put observations in at most N bins",
      [&](text_value text) { into.histograms.bins = read_whole("--bins", text, 1, 100'000'000); });
}

}  // namespace

command& add_input(command& to, arguments& into, text_value name, text_value help) {
  return to.option(name, "FILE", help + "; - is standard input",
                   [&](text_value path) { into.inputs.push_back(path); });
}

void add_measure_option(command& to, arguments& into, data_kind kind, text_value usual) {
  std::string names;
  for (const measure_info& info : measures()) {
    if (info.fits_models || kind == data_kind::histograms) names += fmt::format("{}, ", info.name);
  }
  for (const measure_info& info : measures_with_parameter()) {
    if (kind == data_kind::histograms) names += fmt::format("{}, ", info.name);
  }
  to.option("--measure", "NAME", names + "by default " + usual, into.measure);
}

void add_text_options(command& to, io::text_options& text) {
  to.heading("Text files, where the reader cannot tell");
  to.option("--delimiter", "CHAR", "What separates columns: a character, tab or space",
            [&](text_value value) { text.delimiter = read_delimiter(value); });
  to.option("--decimal", "MARK", "The decimal mark: '.' or ','", [&](text_value value) {
    text.decimal = ".,"[read_choice("--decimal", value, {".", ","})];
  });
  to.flag("--header", "The first row names the columns", [&] { text.header = true; });
  to.flag("--no-header", "The first row is data", [&] { text.header = false; });
  to.option("--skip-lines", "LINES", "Leave out these lines, as in 1-3,7,40-",
            [&](text_value value) { text.skipped_lines.push_back(read_lines(value)); })
      .list();
  to.option("--totals", "keep|drop", "Settle rows and columns that may be totals",
            [&](text_value value) {
              const bool keep = read_choice("--totals", value, {"keep", "drop"}) == 0;
              text.totals = keep ? io::totals_rule::keep : io::totals_rule::drop;
            });
  to.option("--encoding", "NAME", "Such as windows-1252; by default UTF-8", text.encoding);
}

void add_model_options(command& to, arguments& into) {
  add_input(to, into, "DATA", "A table or .npy array").required();
  to.option("--fix", "NAME=VALUE", "Hold a parameter, as in n=12", [&](text_value text) {
      into.fixed.push_back(text);
    }).list();
  to.option("--truncate", "LOWER:UPPER", "Renormalise the model over this range",
            [&](text_value text) { into.truncate = read_range("--truncate", text); });
  add_measure_option(to, into, data_kind::for_models, into.measure);
}

void add_pair_options(command& to, arguments& into, text_value usual_measure) {
  add_measure_option(to, into, data_kind::histograms, usual_measure);
  to.option("--pseudocount", "X", "Add this to every bin of both sides",
            [&](text_value text) { into.pseudocount = read_number("--pseudocount", text); });
  to.flag("--by-position", "Match bins and rows in order, whatever their labels", [&] {
    into.histograms.by_position = true;
    into.row_matching = io::row_matching::by_position;
  });
}

void add_format_option(command& to, arguments& into) {
  to.option("--format", "table|csv|json", "What standard output shows", [&](text_value text) {
    into.shown = static_cast<format>(read_choice("--format", text, {"table", "csv", "json"}));
  });
}

void add_result_options(command& to, arguments& into) {
  to.option("--base", "B", "Base of the logarithm: 2 gives bits; by default e, for nats",
            [&](text_value text) {
              if (text != "e") into.base = read_number("--base", text);
            });
  to.heading("Output");
  add_format_option(to, into);
  to.flag("--all", "List every result, not just the best or the first", into.all);
  to.option("-o,--output", "FILE", "Write every result to a .csv, .json or .npy file", into.output);
}

void add_plot_options(command& to, arguments& into, bool of_one_row) {
  to.option("--plot", "FILE.svg", "Draw a chart", into.plot);
  if (of_one_row)
    to.option("--plot-for", "NAME", "The group or row to draw", into.plot_for).needs("--plot");
}

void add_device_options(command& to, arguments& into, text_value device_help) {
  to.heading("Running");
  to.option("--device", "NAME", device_help, into.device);
  to.option("--threads", "N", "CPU threads; by default all that are available",
            [&](text_value text) {
              into.threads = static_cast<int>(read_whole("--threads", text, 0, 4096));
            });
}

void add_job_options(command& to, arguments& into, data_kind kind) {
  add_column_options(to, into, kind == data_kind::for_models);
  add_text_options(to, into.text);
  to.flag("--skip-missing", "Leave out rows with a missing value", into.text.skip_missing);
  to.flag("--missing-zero", "Take a blank or missing count as 0", into.text.missing_zero);
  add_device_options(to, into, "auto, cpu, cuda, cuda:N or reference");
  to.flag("--verify", "Check against the reference; exit 3 if an error is over its bound",
          into.verify);
  to.option("--memory-limit", "MIB",
            "The most GPU or scratch memory to use; by default what is free",
            [&](text_value text) { into.memory_limit = read_mebibytes("--memory-limit", text); });
  if (kind == data_kind::for_models) return;
  to.option("--block-size", "MIB", "Work on this much at a time; by default 128",
            [&](text_value text) { into.block_bytes = read_mebibytes("--block-size", text); });
}

}  // namespace kullback::cli
