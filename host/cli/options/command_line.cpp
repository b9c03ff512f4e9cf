#include "host/cli/options/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <CLI/Version.hpp>
#include <algorithm>
#include <iostream>

#include "host/io/refuse.hpp"
#include "support/spelling.hpp"

namespace kullback::cli {
namespace {

using io::quote;
using io::refuse;

std::string about_stray(const CLI::App& command, text_value word) {
  if (!word.starts_with('-') || word == "-") {
    return quote(word) + " is one word too many: a list takes commas, or its option again";
  }
  const std::string typed = word.substr(0, word.find('='));
  std::string hint;
  std::size_t least = 3;
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    if (const std::size_t distance = edit_distance(typed, name); distance < least) {
      least = distance;
      hint = ", but has " + name;
    }
  }
  return fmt::format("{} has no option {}{}", command.get_name(), quote(typed), hint);
}

std::string commands_of(const CLI::App& app) {
  std::string names;
  for (const CLI::App* command : app.get_subcommands({}))
    names += (names.empty() ? "" : ", ") + command->get_name();
  return names;
}

}  // namespace

command& command::option(text_value name, text_value value, text_value help,
                         const take_value& take) {
  latest_ = app_.add_option(name, help)->type_name(value)->group(heading_)->each(take);
  return *this;
}

void command::flag(text_value name, text_value help, const std::function<void()>& set) {
  app_.add_flag_callback(name, set, help)->group(heading_);
}

command& command::required() {
  latest_->required();
  return *this;
}

command& command::repeated() {
  latest_->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  return *this;
}

command& command::list() {
  latest_->delimiter(',');
  return repeated();
}

command& command::needs(text_value other) {
  latest_->needs(other);
  return *this;
}

command_line::command_line(text_value program, text_value summary, text_value version)
    : app_(std::make_unique<CLI::App>(summary, program)) {
  app_->set_version_flag("--version", program + " " + version);
  app_->footer(
      fmt::format("'{} COMMAND --help' gives a command's options and an example.", program));
  app_->get_formatter()->column_width(28);
#if CLI11_VERSION_MAJOR > 2 || CLI11_VERSION_MINOR >= 5
  // These versions wrap the footer, which would break an example in two.
  app_->get_formatter()->footer_paragraph_width(1000);
#endif
  app_->require_subcommand(0, 1);
}

command_line::~command_line() = default;

command command_line::add(text_value name, text_value summary, text_value example,
                          const std::function<void()>& chosen) {
  CLI::App& added = *app_->add_subcommand(name, summary);
  added.footer("Example:\n  " + example);
  added.preparse_callback([chosen](std::size_t) { chosen(); });
  return command(added);
}

bool command_line::parse(int count, const char* const* words) {
  std::vector<std::string> rest(words + 1, words + count);
  if (!rest.empty() && rest.front() == "help") {
    rest.erase(rest.begin());
    rest.emplace_back("--help");
  }
  const std::string first = rest.empty() ? "" : rest.front();
  std::reverse(rest.begin(), rest.end());  // CLI11 takes words from the back.
  std::string cause;
  try {
    app_->parse(rest);
  } catch (const CLI::Success& asked) {
    app_->exit(asked, std::cout);
    return false;
  } catch (const CLI::ParseError& error) {
    cause = error.what();
  }
  const std::vector<CLI::App*> chosen = app_->get_subcommands();
  if (chosen.empty() || chosen[0]->get_name() != first) {
    refuse("{}give a command first: {}; see '{} --help'",
           first.empty() ? "" : quote(first) + " is not a command; ", commands_of(*app_),
           app_->get_name());
  }
  if (cause.empty()) return true;
  for (const CLI::Option* option : chosen[0]->get_options()) {
    if (option->count() > 1 && option->get_multi_option_policy() == CLI::MultiOptionPolicy::Throw)
      cause = option->get_name() + " is given twice";
  }
  // A misspelt option is the likely cause of whatever else is wrong.
  if (const auto stray = app_->remaining(true); !stray.empty()) {
    const auto option = std::find_if(stray.begin(), stray.end(),
                                     [](text_value word) { return word.starts_with("--"); });
    cause = about_stray(*chosen[0], option == stray.end() ? stray.front() : *option);
  }
  refuse("{}; see '{} {} --help'", cause, app_->get_name(), first);
}

}  // namespace kullback::cli
