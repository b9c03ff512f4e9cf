#include "host/io/number_buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <tuple>

namespace kullback::io {

void number_buffer::unmap::operator()(double* values) const { munmap(values, bytes); }

void number_buffer::grow(std::size_t least) {
  constexpr std::size_t page = 1 << 16, huge_page = 1 << 21;
  if (least > std::size_t{1} << 56) throw std::bad_alloc();
  const std::size_t held = capacity() * sizeof(double);
  const std::size_t wanted = std::max(least * sizeof(double), held + held / 4);
  const std::size_t unit = wanted > 4 * huge_page ? huge_page : page;
  const std::size_t bytes = (wanted + unit - 1) / unit * unit;
  void* start =
      values_ ? mremap(data(), held, bytes, MREMAP_MAYMOVE)
              : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  // Faults on small pages would cost as much as the parsing.
  if (unit == huge_page) madvise(start, bytes, MADV_HUGEPAGE);
  std::ignore = values_.release();
  values_ = {static_cast<double*>(start), unmap{bytes}};
}

}  // namespace kullback::io
