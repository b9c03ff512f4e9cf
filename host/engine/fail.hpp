#pragma once

#include <fmt/format.h>

#include "kullback/error.hpp"

namespace kullback {

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw invalid_input(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace kullback
