// Feeds expressions to axis::parse, which must refuse them or give the values that they describe.

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "kullback/error.hpp"
#include "kullback/grid.hpp"

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

/// A range starts at its first end, and moves towards the other without passing it.
void check_range(const kullback::axis& values, const std::string& body) {
  const double first = std::strtod(body.c_str(), nullptr);
  const double last = std::strtod(&body[body.find(':') + 1], nullptr);
  require(values[0] == first);
  if (values.size() > 1 && body.find('/') != body.npos) require(values[values.size() - 1] == last);
  const double sign = last < first ? -1 : 1;
  for (const std::int64_t index : {std::int64_t{1}, values.size() / 2, values.size() - 1}) {
    if (index < 1 || index >= values.size()) continue;
    require(sign * values[index - 1] <= sign * values[index]);
    require(sign * values[index] <= sign * last);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    const kullback::axis values = kullback::axis::parse(text);
    require(!values.name().empty() && values.size() >= 1);
    const std::string body(text.substr(text.find('=') + 1));
    if (body.find(':') != body.npos) check_range(values, body);
  } catch (const kullback::invalid_input&) {
    return 0;
  }
  return 0;
}
