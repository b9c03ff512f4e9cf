#include "host/cli/report/result_stream.hpp"

#include "host/io/npy/npy.hpp"

namespace kullback::cli {

result_stream::result_stream(session& session, std::string key, std::vector<std::int64_t> shape,
                             std::vector<std::string> csv_header)
    : session_(session),
      key_(std::move(key)),
      shape_(std::move(shape)),
      csv_header_(std::move(csv_header)) {
  for (const destination& to : session.destinations()) {
    if (to.form == format::json) json_.emplace_back(to.out);
  }
}

/// Waits for the first block, so that bad input writes nothing and the device is known.
void result_stream::start(int element_size) {
  started_ = true;
  for (const destination& to : session_.destinations()) {
    if (to.form == format::npy) to.out.write(io::npy_header({'f', element_size}, shape_));
    if (to.form != format::csv) continue;
    io::csv_writer csv(to.out);
    for (const std::string& name : csv_header_) csv.text(name);
    csv.end_row();
  }
  for (json_writer& json : json_) {
    write_provenance(json.open('{'), session_);
    json.key(key_).open('[');
  }
}

template <class T>
void result_stream::add(matrix_view<const T> block,
                        const std::function<void(io::csv_writer&, std::int64_t)>& write_csv) {
  if (!started_) start(sizeof(T));
  for (const destination& to : session_.destinations()) {
    if (!to.is_file) session_.meter().clear();
    if (to.form == format::npy) write_elements(to.out, block.data, block.rows * block.columns);
    if (to.form != format::csv) continue;
    io::csv_writer csv(to.out);
    for (std::int64_t row = 0; row < block.rows; ++row) write_csv(csv, row);
  }
  for (json_writer& json : json_) {
    for (std::int64_t row = 0; row < block.rows; ++row) {
      if (shape_.size() == 2) json.open('[');
      for (std::int64_t column = 0; column < block.columns; ++column)
        json.number(block(row, column));
      if (shape_.size() == 2) json.close();
    }
  }
}

template void result_stream::add(matrix_view<const float>,
                                 const std::function<void(io::csv_writer&, std::int64_t)>&);
template void result_stream::add(matrix_view<const double>,
                                 const std::function<void(io::csv_writer&, std::int64_t)>&);

void result_stream::finish(const std::function<void(json_writer&)>& write_rest) {
  for (json_writer& json : json_) {
    write_rest(json.close());
    json.close();
  }
}

bool result_stream::writes_json() const { return !json_.empty(); }

}  // namespace kullback::cli
