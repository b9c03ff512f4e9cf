#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kullback::io {

/// Nobody reads standard output any more, and there is no file left to finish.
struct output_closed {};

/// Buffered output. A file appears under its name only on `finish`: until then it is a hidden
/// neighbour, which an exception or a signal to stop removes.
class output {
 public:
  /// Standard output.
  output();
  /// Throws `invalid_input` if the file cannot be made. Later failures are `std::system_error`.
  explicit output(const std::string& path);
  output(const output&) = delete;
  output& operator=(const output&) = delete;
  ~output();

  void write(std::string_view bytes) {
    if (buffer_.size() + bytes.size() > buffer_bytes) return write_through(bytes);
    buffer_ += bytes;
  }
  /// The fewest digits that read back as the same value.
  void write_number(double value);
  void write_number(float value);
  void write_number(std::int64_t value);
  /// Refuses to begin a file that its disk has no room for.
  void require_room(double bytes, std::string_view advice) const;
  void flush() { write_through({}); }
  void finish();

 private:
  static constexpr std::size_t buffer_bytes = 1 << 16;
  void write_through(std::string_view bytes);
  void forget_draft();

  std::string name_, target_, draft_;
  int descriptor_;
  std::string buffer_;
};

/// Refuses outputs that are one of the inputs or each other, under any name. "-" is standard input.
void check_outputs(std::span<const std::string> outputs, std::span<const std::string> inputs);

}  // namespace kullback::io
