#include "host/engine/models/batch_reader.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/sample_passes.hpp"
#include "kernels/models/cells/binning.hpp"

namespace kullback {
namespace {

data_view view_of(std::span<const double> values, std::span<const double> weights = {},
                  std::span<const double> partners = {}) {
  return {values.data(),       weights.data(),  std::ssize(values),
          std::ssize(weights), partners.data(), std::ssize(partners)};
}

void check_rows(std::string_view name, matrix_view<const double> rows) {
  if (rows.rows < 0 || rows.columns < 0) fail("the {} have a negative size", name);
  if (rows.columns > 1 && rows.column_stride != 1)
    fail("the elements of a row of {} must be adjacent, not {} apart", name, rows.column_stride);
}

const matrix_view<const double>& partners_of(const data_arrays& arrays) {
  return arrays.kind == data_kind::censored ? arrays.upper : arrays.exposure;
}

bool has_weights(const data_arrays& arrays) {
  return is_paired(arrays.kind) ? arrays.weights.data != nullptr
                                : arrays.kind != data_kind::observations;
}

/// Returns how many rows the arrays have.
std::int64_t check_paired_rows(const data_arrays& arrays) {
  const auto &values = arrays.values, &partners = partners_of(arrays);
  const char* name = arrays.kind == data_kind::censored ? "upper limits" : "exposures";
  check_rows(name, partners);
  if (partners.device != values.device) fail("the values and the {} must be on one device", name);
  std::int64_t rows = values.rows != 1 ? values.rows : partners.rows;
  if (rows == 1 && has_weights(arrays)) rows = arrays.weights.rows;
  if (partners.rows != rows && partners.rows != 1)
    fail("there are {} rows of {} for {} data sets", partners.rows, name, rows);
  if (has_weights(arrays) && arrays.weights.rows != rows && arrays.weights.rows != 1)
    fail("there are {} rows of weights for {} data sets", arrays.weights.rows, rows);
  return rows;
}

/// Returns how many data sets there are.
std::int64_t check_shapes(const data_arrays& arrays) {
  const auto& [kind, values, weights, starts, upper, exposure] = arrays;
  const bool weighted = has_weights(arrays);
  check_rows("values", values);
  check_rows("weights", weights);
  if (kind == data_kind::observations && weights.rows > 0)
    fail("observations take no weights: give them as counts");
  if (upper.rows > 0 && kind != data_kind::censored) fail("only censored data takes upper limits");
  if (exposure.rows > 0 && kind != data_kind::exposed) fail("only exposed data takes exposures");
  if (weighted && weights.device != values.device)
    fail("the values and the weights must be on one device");
  const std::int64_t rows = is_paired(kind) ? check_paired_rows(arrays)
                            : weighted      ? weights.rows
                                            : values.rows;
  if (values.rows != rows && values.rows != 1)
    fail("there are {} rows of values for {} of weights", values.rows, rows);
  if (starts.empty()) return rows;

  if (is_binned(kind) || rows != 1 || (weighted && weights.columns != values.columns) ||
      (is_paired(kind) && partners_of(arrays).columns != values.columns))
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
         : std::holds_alternative<censored>(sets_[set])   ? data_kind::censored
         : std::holds_alternative<exposed>(sets_[set])    ? data_kind::exposed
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
    if (const auto* limits = std::get_if<censored>(&data))
      return view_of(limits->lower, limits->counts, limits->upper);
    if (const auto* events = std::get_if<exposed>(&data))
      return view_of(events->values, events->counts, events->exposure);
    return view_of(std::get<density>(data).x, std::get<density>(data).density);
  }
  const std::span<const std::int64_t> starts = arrays_->starts;
  const auto part_of = [&](matrix_view<const double> rows, bool given) {
    if (!given) return std::span<const double>();
    if (starts.empty()) return std::span(rows.row(rows.rows > 1 ? set : 0).data, rows.columns);
    return std::span(rows.data + starts[set], starts[set + 1] - starts[set]);
  };
  return view_of(part_of(arrays_->values, true), part_of(arrays_->weights, has_weights(*arrays_)),
                 part_of(partners_of(*arrays_), is_paired(arrays_->kind)));
}

void batch_reader::set_strides(batch_view& view) const {
  const auto stride_of = [](matrix_view<const double> rows, bool given) {
    return given && rows.rows > 1 ? rows.row_stride : 0;
  };
  view.value_stride = stride_of(arrays_->values, true);
  view.weight_stride = stride_of(arrays_->weights, has_weights(*arrays_));
  view.partner_stride = stride_of(partners_of(*arrays_), is_paired(view.kind));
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
    check_apart(output, {"the data", partners_of(*arrays_)});
  }
  for (std::int64_t set = 0; set < std::ssize(sets_); ++set) {
    const data_view data = (*this)[set];
    check_apart(output, {"the data", std::span(data.values, data.size)});
    check_apart(output, {"the data", std::span(data.weights, data.weight_count)});
    check_apart(output, {"the data", std::span(data.partners, data.partner_count)});
  }
}

}  // namespace kullback
