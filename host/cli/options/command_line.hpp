#pragma once

#include <functional>
#include <memory>
#include <string>

namespace CLI {
class App;
class Option;
}  // namespace CLI

/// Commands with options, their help, and one-line errors for bad usage. It knows none of ours.
namespace kullback::cli {

using text_value = const std::string&;
using take_value = std::function<void(text_value)>;

/// Declares one command's options, each under the latest heading.
class command {
 public:
  explicit command(CLI::App& app) : app_(app) {}

  void heading(text_value text) { heading_ = text; }
  /// A name without a dash is positional.
  command& option(text_value name, text_value value, text_value help, const take_value& take);
  command& option(text_value name, text_value value, text_value help, std::string& target) {
    return option(name, value, help, [&target](text_value text) { target = text; });
  }
  void flag(text_value name, text_value help, const std::function<void()>& set);
  void flag(text_value name, text_value help, bool& target) {
    flag(name, help, [&target] { target = true; });
  }

  /// These change the latest option. A list may be given many times, or once with commas.
  command& required();
  command& repeated();
  command& list();
  command& needs(text_value other);

 private:
  CLI::App& app_;
  CLI::Option* latest_ = nullptr;
  std::string heading_ = "Options";
};

class command_line {
 public:
  command_line(text_value program, text_value summary, text_value version);
  ~command_line();

  /// `chosen` is called before any of the command's options is taken.
  command add(text_value name, text_value summary, text_value example,
              const std::function<void()>& chosen);
  /// Returns false once it has printed the help or version that was asked for.
  /// Throws `invalid_input` for bad usage.
  bool parse(int count, const char* const* words);

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace kullback::cli
