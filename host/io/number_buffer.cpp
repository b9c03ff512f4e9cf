#include "host/io/number_buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <tuple>

#include "support/large_array.hpp"

namespace kullback::io {

void number_buffer::unmap::operator()(double* values) const { munmap(values, bytes); }

void number_buffer::grow(std::size_t least) {
  if (least > std::size_t{1} << 56) throw std::bad_alloc();
  const std::size_t held = capacity() * sizeof(double);
  const page_plan pages(std::max(least * sizeof(double), held + held / 4), 1 << 16);
  void* start = values_ ? mremap(data(), held, pages.bytes, MREMAP_MAYMOVE)
                        : mmap(nullptr, pages.bytes, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  pages.advise(start);
  std::ignore = values_.release();
  values_ = {static_cast<double*>(start), unmap{pages.bytes}};
}

}  // namespace kullback::io
