#include "host/io/npy/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <vector>

#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char foreign_order = native_order == '<' ? '>' : '<';

/// The header is a Python dict: {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }
class header_reader {
 public:
  header_reader(const std::string& file, std::string_view text) : file_(file), text_(text) {}

  element_type type() const {
    std::string_view code = entry("descr");
    if (code.starts_with('[')) refuse("{} holds records; save a plain array of numbers", file_);
    if (code.empty()) damaged("descr");
    code = code.substr(1, code.find(code.front(), 1) - 1);
    element_type type{.kind = '?', .size = 0, .swapped = code.starts_with(foreign_order)};
    const std::string_view plain = code.substr(code.find_first_of("<>=|") == 0 ? 1 : 0);
    const char* end = plain.data() + plain.size();
    if (!plain.empty() && std::from_chars(plain.data() + 1, end, type.size).ptr == end) {
      type.kind = plain.front();
    }
    if (!type.supported()) {
      refuse("{} holds the type {}; save integers or real numbers", file_, quote(code));
    }
    return type;
  }

  bool column_major() const {
    const std::string_view value = entry("fortran_order");
    if (!value.starts_with("True") && !value.starts_with("False")) damaged("fortran_order");
    return value.starts_with("True");
  }

  std::vector<std::int64_t> shape() const {
    std::string_view rest = entry("shape");
    if (!rest.starts_with('(')) damaged("shape");
    std::vector<std::int64_t> sizes;
    for (rest.remove_prefix(1); !skip(rest, ",L \t\r\n").starts_with(')');) {
      std::int64_t size = 0;
      const auto parsed = std::from_chars(rest.data(), rest.data() + rest.size(), size);
      if (parsed.ec != std::errc() || size < 0) damaged("shape");
      rest.remove_prefix(parsed.ptr - rest.data());
      sizes.push_back(size);
    }
    return sizes;
  }

 private:
  static std::string_view skip(std::string_view& text, std::string_view letters) {
    return text = text.substr(std::min(text.size(), text.find_first_not_of(letters)));
  }
  std::string_view entry(std::string_view key) const {
    const std::size_t found = text_.find(key), colon = text_.find(':', found);
    if (colon == text_.npos) damaged(key);
    std::string_view value = text_.substr(colon + 1);
    return skip(value, " \t\r\n");
  }
  [[noreturn]] void damaged(std::string_view key) const {
    refuse("{}: the .npy header has no valid '{}'", file_, key);
  }

  const std::string& file_;
  std::string_view text_;
};

/// In Fortran order a column runs fastest along the first of the other axes. This copy's columns
/// run fastest along the last.
shared_bytes with_rows_in_c_order(const shared_bytes& stored, std::size_t size,
                                  std::span<const std::int64_t> axes) {
  std::vector<std::size_t> places{0};
  for (const std::size_t length : axes) {
    std::vector<std::size_t> finer;
    for (const std::size_t place : places) {
      for (std::size_t index = 0; index < length; ++index)
        finer.push_back(place + index * places.size());
    }
    places = std::move(finer);
  }
  const auto copy = std::make_shared<std::string>();
  copy->reserve(stored.bytes.size());
  for (std::size_t column = 0; column < stored.bytes.size(); column += places.size() * size) {
    for (const std::size_t place : places) copy->append(stored.bytes, column + place * size, size);
  }
  return {copy, *copy};
}

}  // namespace

bool is_npy(input_file& file) { return file.fill(magic.size()).starts_with(magic); }

number_matrix read_npy(input_file& file) {
  const std::string& name = file.name();
  const auto front = [&](std::size_t size) {
    if (file.fill(size).size() < size) refuse("{} ends within its .npy header", name);
    return file.buffered().substr(0, size);
  };
  const int version = static_cast<unsigned char>(front(8)[6]);
  const int minor = static_cast<unsigned char>(front(8)[7]);
  if (version < 1 || version > 3 || minor != 0) {
    refuse("{} has .npy version {}.{}, not 1.0, 2.0 or 3.0", name, version, minor);
  }
  const std::size_t text_start = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t at = text_start; at-- > 8;) {
    length = length << 8 | static_cast<unsigned char>(front(text_start)[at]);
  }
  if (length > max_npy_header_bytes) {
    refuse("{} has a .npy header of {} bytes; the limit is {}", name, length, max_npy_header_bytes);
  }

  const header_reader header(name, front(text_start + length).substr(text_start));
  const element_type type = header.type();
  const bool column_major = header.column_major();
  const std::vector<std::int64_t> shape = header.shape();
  if (shape.empty()) refuse("{} has 0 axes; save one histogram, or an array of them", name);
  if (std::ranges::count(shape, 0) > 0) refuse("{} is empty", name);

  shared_bytes storage = file.take_whole();
  storage.bytes = storage.bytes.substr(text_start + length);
  const std::string sizes = fmt::to_string(fmt::join(shape, " × "));
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (std::ssize(storage.bytes) / type.size / count < size) {
      refuse("{} is cut short: {} bytes are too few for {} numbers", name, storage.bytes.size(),
             sizes);
    }
    count *= size;
  }
  if (std::ssize(storage.bytes) > count * type.size)
    refuse("{} has more after its {} numbers; save one array to a file", name, sizes);

  const std::int64_t columns = shape.back(), rows = count / columns;
  std::vector<std::int64_t> row_axes(shape.begin(),
                                     shape.size() > 2 ? shape.end() - 1 : shape.begin());
  if (column_major && !row_axes.empty())
    storage = with_rows_in_c_order(storage, type.size, row_axes);
  number_matrix read(std::move(storage), type, rows, columns, column_major && rows > 1);
  read.row_axes = std::move(row_axes);
  return read;
}

std::string npy_header(element_type type, std::span<const std::int64_t> shape) {
  std::string sizes;
  for (const std::int64_t size : shape) sizes += fmt::format("{}, ", size);
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                 native_order, type.kind, type.size, sizes);
  constexpr std::size_t alignment = 64, prefix = 10;
  text.append(alignment - 1 - (prefix + text.size()) % alignment, ' ') += '\n';
  const char version_and_length[] = {1, 0, static_cast<char>(text.size() & 255),
                                     static_cast<char>(text.size() >> 8)};
  return std::string(magic).append(version_and_length, 4) + text;
}

}  // namespace kullback::io
