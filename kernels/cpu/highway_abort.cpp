// Highway's assertions, which are on in debug and sanitizer builds, call this. Defining it here
// spares those builds from linking Highway's library.

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace hwy {

[[noreturn]] void Abort(const char* file, int line, const char* format, ...) {
  std::fprintf(stderr, "%s:%d: ", file, line);
  std::va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
  std::fputc('\n', stderr);
  std::abort();
}

}  // namespace hwy
