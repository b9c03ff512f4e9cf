#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "host/cli/report/report.hpp"
#include "host/io/write/csv_writer.hpp"
#include "kullback/view.hpp"

namespace kullback::cli {

/// An array of results, written to every destination block by block as it is made.
class result_stream {
 public:
  /// `key` names the array in JSON. `shape` has one axis or two.
  result_stream(session& session, std::string key, std::vector<std::int64_t> shape,
                std::vector<std::string> csv_header);

  /// `block` is contiguous, and `write_csv` writes the lines for one of its rows.
  template <class T>
  void add(matrix_view<const T> block,
           const std::function<void(io::csv_writer&, std::int64_t)>& write_csv);
  /// `write_rest` adds further members to the JSON object.
  void finish(const std::function<void(json_writer&)>& write_rest);

  bool writes_json() const;

 private:
  void start(int element_size);

  session& session_;
  std::string key_;
  std::vector<std::int64_t> shape_;
  std::vector<std::string> csv_header_;
  std::vector<json_writer> json_;  ///< One, if JSON is written.
  bool started_ = false;
};

/// Writes contiguous elements as they lie in memory.
template <class T>
void write_elements(io::output& out, const T* first, std::int64_t count) {
  out.write({reinterpret_cast<const char*>(first), count * sizeof(T)});
}

}  // namespace kullback::cli
