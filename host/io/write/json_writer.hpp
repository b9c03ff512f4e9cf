#pragma once

#include <cmath>
#include <string_view>

#include "host/io/write/output.hpp"
#include "host/text/label_list.hpp"

namespace kullback::io {

/// Writes one JSON value as it is made, so that a large one is never held.
class json_writer {
 public:
  explicit json_writer(output& out) : out_(out) {}

  /// Starts an object with '{' or an array with '['.
  json_writer& open(char bracket);
  json_writer& close();
  /// `name` is one of ours, never a user's text, so it is not escaped.
  json_writer& key(std::string_view name);

  json_writer& text(std::string_view value);
  json_writer& text_or_null(std::string_view value) { return value.empty() ? null() : text(value); }
  json_writer& texts(const label_list& values);
  json_writer& boolean(bool value) { return token(value ? "true" : "false"); }
  json_writer& null() { return token("null"); }
  /// NaN is null, and an infinity is "inf" or "-inf".
  template <class T>
  json_writer& number(T value) {
    if (std::isnan(value)) return null();
    if (std::isinf(value)) return token(value > 0 ? "\"inf\"" : "\"-inf\"");
    token({});
    out_.write_number(value);
    return *this;
  }

 private:
  json_writer& token(std::string_view json);

  output& out_;
  std::string closers_;
  bool after_value_ = false;
};

}  // namespace kullback::io
