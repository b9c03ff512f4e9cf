#include "tests/cli/shell.hpp"

#include <sys/wait.h>

#include <nlohmann/json.hpp>

namespace kullback::testing {

json_values::json_values(const std::string& document) {
  const nlohmann::json flat = nlohmann::json::parse(document).flatten();
  for (const auto& entry : flat.items()) {
    values_[entry.key()] =
        entry.value().is_string() ? entry.value().get<std::string>() : entry.value().dump();
  }
}

std::string json_values::text(const std::string& path) const {
  const auto found = values_.find(path);
  if (found == values_.end()) throw std::out_of_range("the JSON has no " + path);
  return found->second;
}

void ShellTest::SetUp() {
  ScratchTest::SetUp();
  std::filesystem::create_directory("examples");
  for (const auto& entry : std::filesystem::directory_iterator(KULLBACK_SOURCE_DIR "/examples")) {
    if (entry.path().extension() == ".csv") std::filesystem::copy(entry, "examples");
  }
}

std::string ShellTest::program() { return KULLBACK_PROGRAM_DIR "/kullback"; }

outcome ShellTest::run(const std::string& script) {
  save(".script", "set -o pipefail\nPATH=\"" KULLBACK_PROGRAM_DIR ":$PATH\"\n" + script);
  const int status = std::system("bash .script </dev/null >.out 2>.err");
  outcome result{WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents(".out"), contents(".err")};
  for (const char* name : {".script", ".out", ".err"}) std::filesystem::remove(name);
  return result;
}

std::string ShellTest::output_of(const std::string& script) {
  const outcome result = run(script);
  EXPECT_EQ(result.status, 0) << script << "\n" << result.err;
  return result.out;
}

void ShellTest::expect_refused(const std::string& script, const std::vector<std::string>& parts) {
  SCOPED_TRACE(script);
  const outcome result = run(script);
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.out, "");
  EXPECT_EQ(std::count(result.err.begin(), result.err.end(), '\n'), 1) << result.err;
  for (const std::string& part : parts) EXPECT_THAT(result.err, ::testing::HasSubstr(part));
}

}  // namespace kullback::testing
