#include "host/io/write/json_writer.hpp"

#include <nlohmann/json.hpp>

namespace kullback::io {

json_writer& json_writer::token(std::string_view json) {
  if (after_value_) out_.write(", ");
  out_.write(json);
  after_value_ = true;
  return *this;
}

json_writer& json_writer::open(char bracket) {
  token({&bracket, 1});
  closers_ += bracket == '{' ? '}' : ']';
  after_value_ = false;
  return *this;
}

json_writer& json_writer::close() {
  out_.write({&closers_.back(), 1});
  closers_.pop_back();
  if (closers_.empty()) out_.write("\n");
  after_value_ = true;
  return *this;
}

json_writer& json_writer::key(std::string_view name) {
  token("\"");
  out_.write(name);
  out_.write("\": ");
  after_value_ = false;
  return *this;
}

json_writer& json_writer::text(std::string_view value) {
  return token(
      nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

json_writer& json_writer::texts(const label_list& values) {
  open('[');
  for (std::int64_t index = 0; index < values.size(); ++index) text(values[index]);
  return close();
}

}  // namespace kullback::io
