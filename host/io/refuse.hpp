#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "host/io/options.hpp"
#include "host/text/text.hpp"
#include "kullback/error.hpp"

namespace kullback::io {

/// Throws `invalid_input`.
template <class... Parts>
[[noreturn, gnu::cold]] void refuse(fmt::format_string<Parts...> cause, Parts&&... parts) {
  throw invalid_input(fmt::format(cause, std::forward<Parts>(parts)...));
}

inline std::string not_utf8(const read_options& options) {
  return "the text is not UTF-8: name its encoding, as in " +
         options.spell(option::encoding, "windows-1252");
}

/// A user's text as a message shows it.
inline std::string quote(std::string_view text) { return "'" + text::printable(text, 48) + "'"; }

/// Such as "1 row" or "3 rows".
inline std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace kullback::io
