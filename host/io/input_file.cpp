#include "host/io/input_file.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "host/io/refuse.hpp"

namespace kullback::io {

input_file::input_file(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) refuse("cannot read {}: {}", name_, std::strerror(errno));
  struct stat status {};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) &&
      lseek(descriptor_, 0, SEEK_CUR) == 0) {
    file_size_ = status.st_size;
  }
  stream_ = gzdopen(descriptor_, "rb");
  if (stream_ == nullptr) throw std::bad_alloc();
}

input_file::~input_file() { gzclose(stream_); }

double input_file::share_read() const {
  return file_size_ == 0 ? 0
                         : static_cast<double>(gzoffset(stream_)) / static_cast<double>(file_size_);
}

std::string_view input_file::fill(std::size_t size) {
  buffer_.erase(0, start_);
  start_ = 0;
  while (!ended_ && buffer_.size() < size) {
    constexpr unsigned block = 1 << 16;
    const std::size_t held = buffer_.size();
    buffer_.resize(held + block);
    const int got = gzread(stream_, &buffer_[held], block);
    int error = Z_OK;
    gzerror(stream_, &error);
    if (error != Z_OK) {
      refuse("cannot read {}: {}", name_,
             error == Z_ERRNO ? std::strerror(errno) : "its gzip data is damaged or cut short");
    }
    buffer_.resize(held + got);
    ended_ = got == 0;
  }
  return buffer_;
}

void input_file::end_last_line() {
  if (!buffer_.ends_with('\n')) buffer_ += '\n';
}

void input_file::decode(const std::string& encoding) {
  fill(std::string::npos);
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    refuse("unknown encoding {}", quote(encoding));
  std::string decoded(3 * buffer_.size(), '\0');
  char *from = buffer_.data(), *to = decoded.data();
  std::size_t unread = buffer_.size(), room = decoded.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  decoded.resize(decoded.size() - room);
  if (unread > 0) {
    refuse("{}, line {}: this is not {} text", name_,
           1 + std::count(decoded.begin(), decoded.end(), '\n'), encoding);
  }
  buffer_ = std::move(decoded);
}

shared_bytes input_file::take_whole() {
  if (file_size_ == 0 || gzdirect(stream_) == 0) {
    fill(std::string::npos);
    const auto copy = std::make_shared<const std::string>(std::move(buffer_));
    return {copy, *copy};
  }
  void* start = mmap(nullptr, file_size_, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (start == MAP_FAILED) refuse("cannot map {}: {}", name_, std::strerror(errno));
  const std::shared_ptr<void> owner(start, [size = file_size_](void* at) { munmap(at, size); });
  return {owner, {static_cast<const char*>(start), file_size_}, true};
}

}  // namespace kullback::io
