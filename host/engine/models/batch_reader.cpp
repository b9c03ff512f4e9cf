#include "host/engine/models/batch_reader.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/sample_passes.hpp"
#include "kernels/models/cells/binning.hpp"

namespace kullback {
namespace {

data_view view_of(std::span<const double> values, std::span<const double> weights = {}) {
  return {values.data(), weights.data(), std::ssize(values), std::ssize(weights)};
}

void check_rows(std::string_view name, matrix_view<const double> rows) {
  if (rows.rows < 0 || rows.columns < 0) fail("the {} have a negative size", name);
  if (rows.columns > 1 && rows.column_stride != 1)
    fail("the elements of a row of {} must be adjacent, not {} apart", name, rows.column_stride);
}

/// Returns how many data sets there are.
std::int64_t check_shapes(const data_arrays& arrays) {
  const auto& [kind, values, weights, starts] = arrays;
  const bool weighted = kind != data_kind::observations;
  check_rows("values", values);
  check_rows("weights", weights);
  if (!weighted && weights.rows > 0) fail("observations take no weights: give them as counts");
  if (weighted && weights.device != values.device)
    fail("the values and the weights must be on one device");
  const std::int64_t rows = weighted ? weights.rows : values.rows;
  if (values.rows != rows && values.rows != 1)
    fail("there are {} rows of values for {} of weights", values.rows, rows);
  if (starts.empty()) return rows;

  if (!is_sample(kind) || rows != 1 || (weighted && weights.columns != values.columns))
    fail("starts cut one row of observations, or of outcomes and as many counts, into data sets");
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (starts[i] < (i == 0 ? 0 : starts[i - 1]) || starts[i] > values.columns)
      fail("start {} is {}: starts must not fall, nor leave the {} values", i, starts[i],
           values.columns);
  }
  return std::ssize(starts) - 1;
}

}  // namespace

batch_reader::batch_reader(const data_batch& batch) : arrays_(std::get_if<data_arrays>(&batch)) {
  if (arrays_ == nullptr) sets_ = std::get<std::span<const data_set>>(batch);
  size_ = arrays_ != nullptr ? check_shapes(*arrays_) : std::ssize(sets_);
}

data_kind batch_reader::kind(std::int64_t set) const {
  if (arrays_ != nullptr) return arrays_->kind;
  if (const auto* table = std::get_if<counts>(&sets_[set]))
    return table->open_last ? data_kind::open_counts : data_kind::counts;
  return std::holds_alternative<observations>(sets_[set]) ? data_kind::observations
         : std::holds_alternative<bins>(sets_[set])       ? data_kind::bins
                                                          : data_kind::density;
}

data_view batch_reader::operator[](std::int64_t set) const {
  if (arrays_ == nullptr) {
    const data_set& data = sets_[set];
    if (const auto* raw = std::get_if<observations>(&data)) return view_of(raw->values);
    if (const auto* table = std::get_if<counts>(&data))
      return view_of(table->values, table->counts);
    if (const auto* binned = std::get_if<bins>(&data))
      return view_of(binned->edges, binned->counts);
    return view_of(std::get<density>(data).x, std::get<density>(data).density);
  }
  const auto& [kind, values, weights, starts] = *arrays_;
  const bool weighted = kind != data_kind::observations;
  if (starts.empty()) {
    return {values.row(values.rows > 1 ? set : 0).data, weighted ? weights.row(set).data : nullptr,
            values.columns, weighted ? weights.columns : 0};
  }
  const std::int64_t first = starts[set], size = starts[set + 1] - first;
  return {values.data + first, weighted ? weights.data + first : nullptr, size,
          weighted ? size : 0};
}

double batch_reader::usual_size() const {
  const std::int64_t tried = std::min<std::int64_t>(size_, 16);
  double sum = 0;
  for (std::int64_t i = 0; i < tried; ++i) {
    const data_view data = (*this)[i * size_ / tried];
    sum += static_cast<double>(data.size);
  }
  return sum / static_cast<double>(tried);
}

double batch_reader::usual_cells(const cell_rules& rules) const {
  const double size = usual_size();
  if (!is_sample(kind(0)) || rules.takes_density_at(kind(0))) return size;
  if (!rules.family.discrete())
    return static_cast<double>(quantile_bins::size_for(std::llround(size), rules.bins));
  const data_view first = (*this)[0];
  if (kind(0) != data_kind::observations || first.size == 0 || device() != host_memory) return size;
  const cpu::extent seen =
      cpu::passes().extent_of({first.values, std::min<std::size_t>(first.size, 256)});
  return seen.upper - seen.lower < size ? seen.upper - seen.lower + 1 : size;
}

double batch_reader::bytes() const {
  const bool both =
      kind(0) != data_kind::observations && !(evenly_spaced() && arrays_->values.rows == 1);
  return static_cast<double>(size_) * usual_size() * sizeof(double) * (both ? 2 : 1);
}

void batch_reader::check_apart_from(const footprint& output) const {
  if (arrays_ != nullptr) {
    check_apart(output, {"the data", arrays_->values});
    check_apart(output, {"the data", arrays_->weights});
  }
  for (std::int64_t set = 0; set < std::ssize(sets_); ++set) {
    const data_view data = (*this)[set];
    check_apart(output, {"the data", std::span(data.values, data.size)});
    check_apart(output, {"the data", std::span(data.weights, data.weight_count)});
  }
}

}  // namespace kullback
