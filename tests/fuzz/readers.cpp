// Feeds tables and .npy arrays to the readers, which must either refuse them or give sound data.
// The first two bytes choose the options, and a form feed separates two files.
//
//   CXX=clang++ cmake -B build/fuzz -DKULLBACK_FUZZ=ON -DKULLBACK_CUDA=OFF
//   cmake --build build/fuzz --target readers_fuzz
//   build/fuzz/bin/readers_fuzz -dict=tests/fuzz/readers.dict -max_total_time=60 -timeout=5

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "host/io/align.hpp"
#include "host/io/data_sets.hpp"
#include "kullback/error.hpp"

namespace {

using namespace kullback;

class memory_file {
 public:
  explicit memory_file(std::string_view bytes) {
    if (write(descriptor_, bytes.data(), bytes.size()) != std::ssize(bytes)) std::abort();
  }
  ~memory_file() { close(descriptor_); }
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_ = memfd_create("input", 0);
};

io::read_options choose_options(std::uint8_t text, std::uint8_t layout) {
  io::read_options options;
  if (text & 1) options.text.delimiter = text & 2 ? ' ' : ',';
  if (text & 4) options.text.decimal = text & 2 ? '.' : ',';
  if (text & 8) options.text.header = (text & 2) != 0;
  if (text & 16) options.text.skipped_lines = {{2, 3}};
  if (text & 32) options.text.totals = io::totals_rule::drop;
  options.text.skip_missing = (text & 64) != 0;
  const io::layout_options layouts[] = {{},
                                        {.column = "1"},
                                        {.column = "1", .counts = "2"},
                                        {.by = "1"},
                                        {.column = "2", .density = "1"},
                                        {.by = "1", .edges = {"2", "3"}},
                                        {.edges = {"1"}},
                                        {.rows = true}};
  options.layout = layouts[layout % 8];
  return options;
}

void check_shape(const io::histograms& rows) {
  if (rows.rows() < 1 || rows.bins() < 1) std::abort();
  if (!rows.names.empty() && rows.names.size() != rows.rows()) std::abort();
  if (!rows.labels.empty() && rows.labels.size() != rows.bins()) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  const io::read_options options = choose_options(data[0], data[1]);
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 2, size - 2);
  const std::size_t cut = bytes.find('\f');
  const memory_file first(bytes.substr(0, cut)), second(bytes.substr(cut + 1));
  try {
    if (data[1] & 8) {
      if (io::read_data_sets(first.path(), options).sets.empty()) std::abort();
      return 0;
    }
    auto both =
        io::read_histograms({first.path(), second.path()}, options, {.logits = data[1] > 200});
    io::align_rows(both[0], both[1], io::row_matching::common_names, options);
    if (both[0].bins() != both[1].bins()) std::abort();
    for (const io::histograms& rows : both) {
      check_shape(rows);
      io::check_histograms(rows, false, true);
    }
  } catch (const invalid_input&) {
    return 0;
  }
  return 0;
}
