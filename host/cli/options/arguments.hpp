#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/io/layout/align.hpp"
#include "host/plot/charts.hpp"
#include "kullback/blocks.hpp"
#include "kullback/drift.hpp"
#include "kullback/fit.hpp"
#include "kullback/formula.hpp"

namespace kullback::cli {

class session;

enum class format { table, csv, json, npy };

/// Everything that the command line says.
struct arguments {
  void (*command)(session&) = nullptr;
  std::vector<std::string> inputs;

  io::text_options text;
  io::layout_options layout;
  io::histogram_options histograms;
  io::row_matching row_matching = io::row_matching::by_name;

  std::string measure = "kl";
  std::optional<double> base;
  double pseudocount = 0;
  double temperature = 1;

  std::vector<std::string> families, grid, fixed;
  std::optional<family_formula> formula;
  bool paired = false;
  std::int64_t top = 0;
  std::vector<std::string> profiles;
  std::optional<double> region;
  std::optional<range> truncate;
  double confidence = 0.95;
  std::vector<double> quantiles;
  std::vector<std::string> tests;
  std::int64_t draws = 0;  ///< Of --bootstrap.
  criterion rank_by = criterion::bic;
  std::int64_t neighbours = 10, top_bins = 0;

  drift_options drift;  ///< Those that only `drift` takes.
  bool model = false, fail_on_drift = false;
  std::uint64_t seed = 0;

  std::vector<std::string> jobs;
  std::vector<std::int64_t> sizes;

  std::string device = "auto";
  int threads = 0;
  std::int64_t memory_limit = 0;
  bool verify = false;
  std::int64_t block_bytes = block_options().bytes;

  format shown = format::table;
  bool all = false;
  std::string output, plot, plot_for;
  plot::fit_chart_options chart;
  bool by_cluster = false;
  bool writes_indices = false;
};

/// Returns nothing once it has printed the help or version that was asked for.
/// Throws `invalid_input` for bad usage.
std::optional<arguments> parse_arguments(int count, const char* const* words);

}  // namespace kullback::cli
