#pragma once

#include <span>
#include <string>

namespace kullback::cuda {

/// One of our headers, which the build copies into the library.
struct embedded_header {
  const char *name, *text;
};
std::span<const embedded_header> embedded_headers();

/// Machine code for a card such as 90, or PTX if NVRTC is older than the card. It loads NVRTC when
/// first called, and throws `device_unavailable` if there is none.
std::string compile(const std::string& source, int architecture);

}  // namespace kullback::cuda
