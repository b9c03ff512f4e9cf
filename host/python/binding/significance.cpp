#include "kullback/significance.hpp"

#include "host/python/binding/broadcast.hpp"
#include "host/python/binding/session.hpp"

namespace kullback::python {
namespace {

/// `out` is a C array with each of the five fields' results in turn. The row of a fault becomes a
/// flat index of those.
void significance_of_arrays(const histogram_array& p, const histogram_array& q, const output& out,
                            std::string measure, std::optional<double> base, double pseudocount,
                            bool model, std::uint64_t seed, bool with_q_values,
                            const placement& where) {
  const significance_options options{std::move(measure), base, pseudocount, model, seed};
  const broadcast_walk walk(p, q);
  const auto size = static_cast<std::int64_t>(out.size() / 5);
  const std::int64_t step = walk.row_stride(broadcast_walk::result);
  double* const results = elements_of<double>(out);
  std::int64_t first = 0;
  const auto rows_of = [&](const histogram_array& histograms, broadcast_walk::operand side,
                           std::int64_t start) {
    const input& array = std::get<0>(histograms);
    const std::size_t axis = array.ndim() + std::get<1>(histograms);
    return matrix_view<const double>{elements_of<const double>(array) + start,
                                     walk.rows(),
                                     array.shape_ptr()[axis],
                                     walk.row_stride(side),
                                     stride_of(array, axis),
                                     device_of(array)};
  };
  const auto field = [&](int which) {
    return vector_view<double>{results + which * size + first, walk.rows(), step, device_of(out)};
  };
  try {
    borrowed_session(where)->run(where, [&](context& engine) {
      for (std::int64_t block = 0, blocks = walk.blocks(); block < blocks; ++block) {
        const auto [p_start, q_start, result_start] = walk.start(block);
        first = result_start;
        significance(engine, rows_of(p, broadcast_walk::p, p_start),
                     rows_of(q, broadcast_walk::q, q_start),
                     {field(0), field(1), field(2), field(3)}, options);
        if (!engine.options().progress(1)) throw cancelled();
      }
      if (with_q_values) {
        q_values(engine, {results + 3 * size, size, 1, device_of(out)},
                 {results + 4 * size, size, 1, device_of(out)});
      }
    });
  } catch (invalid_input& error) {
    if (error.row >= 0) error.row = first + error.row * step;
    throw;
  }
}

void q_values_of_array(const input& p_values, const output& out, const placement& where) {
  borrowed_session(where)->run(where, [&](context& engine) {
    q_values(engine,
             {elements_of<const double>(p_values), p_values.shape_ptr()[0], stride_of(p_values, 0),
              device_of(p_values)},
             {elements_of<double>(out), out.shape_ptr()[0], 1, device_of(out)});
  });
}

}  // namespace

void bind_significance(nb::module_& module) {
  module.def("significance", significance_of_arrays);
  module.def("q_values", q_values_of_array);
}

}  // namespace kullback::python
