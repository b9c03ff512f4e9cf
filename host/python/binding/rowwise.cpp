#include "host/python/binding/broadcast.hpp"
#include "host/python/binding/session.hpp"
#include "kullback/divergence.hpp"

namespace kullback::python {
namespace {

template <class T>
matrix_view<const T> block_of(const histogram_array& histograms, std::int64_t start,
                              std::int64_t rows, std::int64_t row_stride) {
  const auto& [array, bin_axis] = histograms;
  const std::size_t axis = array.ndim() + bin_axis;
  return {elements_of<const T>(array) + start,
          rows,
          array.shape_ptr()[axis],
          row_stride,
          stride_of(array, axis),
          device_of(array)};
}

/// Calls `compute(context, p, q, out)` on each block of rows. The row of a fault becomes a flat
/// index of the result.
template <class Compute>
void for_each_block(const histogram_array& p, const histogram_array& q, const output& out,
                    const placement& where, const Compute& compute) {
  const broadcast_walk walk(p, q);
  const std::int64_t p_stride = walk.row_stride(broadcast_walk::p);
  const std::int64_t q_stride = walk.row_stride(broadcast_walk::q);
  const std::int64_t step = walk.row_stride(broadcast_walk::result);
  // The engine prepares a single row once.
  const std::int64_t p_rows = p_stride == 0 && q_stride != 0 ? 1 : walk.rows();
  const std::int64_t q_rows = q_stride == 0 && walk.rows() > 0 ? 1 : walk.rows();
  std::int64_t first = 0;

  const auto walk_blocks = [&]<class T>(context& engine, T* results) {
    for (std::int64_t block = 0, blocks = walk.blocks(); block < blocks; ++block) {
      const auto [p_start, q_start, result_start] = walk.start(block);
      first = result_start;
      compute(engine, block_of<T>(p, p_start, p_rows, p_stride),
              block_of<T>(q, q_start, q_rows, q_stride),
              vector_view<T>{results + first, walk.rows(), step, device_of(out)});
      if (!engine.options().progress(1)) throw cancelled();
    }
  };
  const borrowed_session session(where);
  try {
    with_precision(std::get<0>(p), [&]<class T>(T) {
      session->run(where, [&](context& engine) { walk_blocks(engine, elements_of<T>(out)); });
    });
  } catch (invalid_input& error) {
    if (error.row >= 0) error.row = first + error.row * step;
    throw;
  }
}

void divergence_of_arrays(const histogram_array& p, const histogram_array& q, const output& out,
                          std::string measure, std::optional<double> base, double pseudocount,
                          bool logits, const placement& where) {
  const divergence_options options{std::move(measure), base, pseudocount, logits};
  for_each_block(p, q, out, where, [&](context& engine, auto left, auto right, auto results) {
    divergence(engine, left, right, results, options);
  });
}

void entropy_of_array(const histogram_array& p, const output& out, std::optional<double> base,
                      bool logits, const placement& where) {
  for_each_block(p, p, out, where, [&](context& engine, auto rows, auto, auto results) {
    entropy(engine, rows, results, {base, logits});
  });
}

}  // namespace

void bind_rowwise(nb::module_& module) {
  module.def("divergence", divergence_of_arrays);
  module.def("entropy", entropy_of_array);
}

}  // namespace kullback::python
