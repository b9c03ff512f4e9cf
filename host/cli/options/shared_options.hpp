#pragma once

#include "host/cli/options/arguments.hpp"
#include "host/cli/options/command_line.hpp"

/// The groups of options that several commands take.
namespace kullback::cli {

enum class data_kind { for_models, histograms };

command& add_input(command& to, arguments& into, text_value name, text_value help);
void add_measure_option(command& to, arguments& into, data_kind kind, text_value usual);
void add_text_options(command& to, io::text_options& text);
void add_model_options(command& to, arguments& into);
void add_pair_options(command& to, arguments& into, text_value usual_measure);
void add_format_option(command& to, arguments& into);
/// --base, and then the heading for output, which stays open.
void add_result_options(command& to, arguments& into);
void add_plot_options(command& to, arguments& into, bool of_one_row);
void add_device_options(command& to, arguments& into, text_value device_help);
/// The columns and text of the inputs, and how to run.
void add_job_options(command& to, arguments& into, data_kind kind);

}  // namespace kullback::cli
