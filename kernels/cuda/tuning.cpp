#include "kernels/cuda/tuning.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <sstream>
#include <string>

#include "kullback/error.hpp"

namespace kullback::cuda {

tuning tuning::parse(std::string_view text) {
  tuning chosen;
  std::istringstream settings{std::string(text)};
  for (std::string setting; std::getline(settings, setting, ',');) {
    const std::string name = setting.substr(0, setting.find('='));
    const tunable* known = std::ranges::find(tunables, name, &tunable::name);
    if (known == std::end(tunables)) {
      throw invalid_input("KULLBACK_CUDA_TUNING: there is no parameter '" + name + "'");
    }
    std::int64_t value = 0;
    const char* end = setting.data() + setting.size();
    const char* digits = setting.data() + std::min(setting.size(), name.size() + 1);
    if (std::from_chars(digits, end, value).ptr != end || value < known->least ||
        value > known->most || !std::has_single_bit(static_cast<std::uint64_t>(value))) {
      throw invalid_input("KULLBACK_CUDA_TUNING: " + name + " must be a power of two from " +
                          std::to_string(known->least) + " to " + std::to_string(known->most) +
                          ", but is '" + digits + "'");
    }
    chosen.*known->value = value;
  }
  return chosen;
}

tuning tuning::from_environment() {
  const char* text = std::getenv("KULLBACK_CUDA_TUNING");
  return parse(text != nullptr ? text : "");
}

}  // namespace kullback::cuda
