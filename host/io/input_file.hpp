#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace kullback::io {

/// Bytes, and what keeps them alive.
struct shared_bytes {
  std::shared_ptr<const void> owner;
  std::string_view bytes;
  bool mapped = false;
};

/// A file, a pipe or, for the path "-", standard input, read from front to back. It may be
/// compressed with gzip.
class input_file {
 public:
  explicit input_file(const std::string& path);
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;
  ~input_file();

  /// What messages call it.
  const std::string& name() const { return name_; }
  /// The share that has been read, or 0 for a pipe.
  double share_read() const;

  /// What has been read and not yet dropped. Reading more moves it.
  std::string_view buffered() const { return std::string_view(buffer_).substr(start_); }
  /// Reads until `size` bytes are buffered or the input ends, and returns them all.
  std::string_view fill(std::size_t size);
  bool ended() const { return ended_; }
  void drop(std::size_t size) { start_ += size; }
  /// Makes sure that the last line has an end. Call it once the input has ended.
  void end_last_line();
  /// Turns the whole input from `encoding` into UTF-8. Call it before anything is dropped.
  void decode(const std::string& encoding);

  /// The whole input: mapped if it is a file. Call it last, before anything is dropped.
  shared_bytes take_whole();

 private:
  std::string name_;
  int descriptor_;
  gzFile_s* stream_ = nullptr;  ///< It owns the descriptor.
  std::size_t file_size_ = 0;
  std::string buffer_;
  std::size_t start_ = 0;
  bool ended_ = false;
};

}  // namespace kullback::io
