#include "host/io/write/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

/// The unfinished files, where a signal handler can reach them.
std::array<std::atomic<const char*>, 8> drafts;

void remove_drafts() {
  for (const auto& draft : drafts) {
    if (const char* path = draft.load()) unlink(path);
  }
}

void remove_drafts_and_stop(int signal) {
  remove_drafts();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void watch(const char* draft) {
  // OpenMP exits if a thread cannot start, and a mapped input that shrinks raises SIGBUS.
  [[maybe_unused]] static const int registered = std::atexit(remove_drafts);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGBUS, SIGABRT, SIGXCPU}) {
    // One that was ignored, as under nohup, stays so.
    if (std::signal(signal, remove_drafts_and_stop) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);
  *std::find(drafts.begin(), drafts.end() - 1, nullptr) = draft;
}

/// Where a path leads, so that replacing a link's file leaves the link alone.
std::filesystem::path resolved(const std::string& path) {
  std::error_code error;
  const auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  return error ? std::filesystem::path(path) : real;
}

template <class T>
void write_shortest(output& out, T value) {
  char digits[32];
  out.write({digits, std::to_chars(digits, digits + sizeof digits, value).ptr});
}

}  // namespace

output::output() : name_("standard output"), descriptor_(STDOUT_FILENO) {
  std::signal(SIGPIPE, SIG_IGN);
}

output::output(const std::string& path) : name_(path) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if ((exists && !S_ISREG(old.st_mode)) || path.starts_with("/dev/std") ||
      path.starts_with("/dev/fd/")) {
    // A device, a pipe or a file that the shell has opened cannot be replaced.
    descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else if (exists && access(path.c_str(), W_OK) != 0) {
    descriptor_ = -1;
  } else {
    const std::filesystem::path target = resolved(path);
    target_ = target;
    draft_ = target.parent_path() / ".kullback-XXXXXX";
    watch(draft_.c_str());
    descriptor_ = mkostemp(draft_.data(), O_CLOEXEC);
  }
  if (descriptor_ < 0) {
    const char* cause = std::strerror(errno);
    forget_draft();
    refuse("cannot write {}: {}", path, cause);
  }
  if (!draft_.empty()) {
    const mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor_, exists ? old.st_mode & 0777 : 0666 & ~mask);
  }
}

output::~output() {
  if (descriptor_ >= 0 && descriptor_ != STDOUT_FILENO) close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
  forget_draft();
}

void output::forget_draft() {
  for (auto& draft : drafts) {
    if (draft == draft_.c_str()) draft = nullptr;
  }
  draft_.clear();
}

void output::write_number(double value) { write_shortest(*this, value); }
void output::write_number(float value) { write_shortest(*this, value); }
void output::write_number(std::int64_t value) { write_shortest(*this, value); }

void output::write_through(std::string_view bytes) {
  for (std::string_view rest : {std::string_view(buffer_), bytes}) {
    while (!rest.empty()) {
      const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
      if (written >= 0) {
        rest.remove_prefix(written);
      } else if (errno == EPIPE) {
        const auto unused = [](const auto& draft) { return draft == nullptr; };
        if (std::all_of(drafts.begin(), drafts.end(), unused)) throw output_closed();
        break;
      } else if (errno != EINTR) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + name_);
      }
    }
  }
  buffer_.clear();
}

void output::require_room(double bytes, std::string_view advice) const {
  struct statvfs disk {};
  // Some file systems give no size.
  if (draft_.empty() || fstatvfs(descriptor_, &disk) != 0 || disk.f_blocks == 0) return;
  if (const double room = 1.0 * disk.f_bfree * disk.f_frsize; bytes > room) {
    refuse("{} would take {:.2f} GB, but its disk has {:.2f} GB free; {}", name_, bytes / 1e9,
           room / 1e9, advice);
  }
}

void output::finish() {
  flush();
  if (draft_.empty()) return;
  if (close(std::exchange(descriptor_, -1)) != 0 || rename(draft_.c_str(), target_.c_str()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + name_);
  }
  forget_draft();
}

void check_outputs(std::span<const std::string> outputs, std::span<const std::string> inputs) {
  for (const std::string& path : outputs) {
    for (const std::string& other : outputs) {
      if (&other != &path && resolved(other) == resolved(path)) {
        refuse("{} is named for two outputs", path);
      }
    }
    struct stat written {};
    if (stat(path.c_str(), &written) != 0 || !S_ISREG(written.st_mode)) continue;
    for (const std::string& input : inputs) {
      struct stat read {};
      const int status = input == "-" ? fstat(STDIN_FILENO, &read) : stat(input.c_str(), &read);
      if (status == 0 && read.st_dev == written.st_dev && read.st_ino == written.st_ino) {
        refuse("{} is an input, and would be overwritten; choose another name", path);
      }
    }
  }
}

}  // namespace kullback::io
