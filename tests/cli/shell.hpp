#pragma once

#include <map>
#include <string>

#include "tests/io/scratch.hpp"

namespace kullback::testing {

struct outcome {
  int status;
  std::string out, err;
};

/// A JSON document's values by path, such as "/best/lambda".
class json_values {
 public:
  explicit json_values(const std::string& document);
  /// A string without its quotes, or any other value as JSON.
  std::string text(const std::string& path) const;
  double number(const std::string& path) const { return std::stod(text(path)); }

 private:
  std::map<std::string, std::string> values_;
};

/// Runs the real program from bash, in a folder that holds only a copy of the example data.
class ShellTest : public ScratchTest {
 protected:
  void SetUp() override;

  static std::string program();
  static outcome run(const std::string& script);
  /// The standard output of a script that must succeed.
  static std::string output_of(const std::string& script);
  static json_values json_of(const std::string& command) {
    return json_values(output_of(command + " --format json"));
  }
  /// Expects exit status 2, no results, and one line that has all these parts.
  static void expect_refused(const std::string& script, const std::vector<std::string>& parts);
};

}  // namespace kullback::testing
