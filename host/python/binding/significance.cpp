#include "kullback/significance.hpp"

#include "host/python/binding/broadcast.hpp"
#include "host/python/binding/scoring.hpp"

namespace kullback::python {
namespace {

/// An array of histograms, and its axis of bins counted from the end.
using histogram_array = std::tuple<nb::handle, int>;

/// `out` is a C array with each of the five fields' results in turn.
void significance_of_arrays(const histogram_array& p, const histogram_array& q, const output& out,
                            const scoring& score, bool model, std::uint64_t seed,
                            bool with_q_values, const placement& where) {
  const divergence_options measured = options_of(score);
  const significance_options options{measured.measure, measured.base, measured.pseudocount, model,
                                     seed};
  const row_array arrays[] = {{input(out), -static_cast<int>(out.ndim())},
                              std::make_from_tuple<row_array>(p),
                              std::make_from_tuple<row_array>(q)};
  for_each_block(arrays, where, [&](context& engine, const broadcast_walk& walk) {
    const auto field = [fields = walk.rows_of(0).as<double>()](int which) {
      return vector_view<double>{&fields(0, which), fields.rows, fields.row_stride, fields.device};
    };
    significance(engine, walk.rows_of(1).as<const double>(), walk.rows_of(2).as<const double>(),
                 {field(0), field(1), field(2), field(3)}, options);
  });
  if (!with_q_values) return;
  const auto size = static_cast<std::int64_t>(out.size() / 5);
  double* const results = elements_of<double>(out);
  borrowed_session(where)->run(where, [&](context& engine) {
    q_values(engine, {results + 3 * size, size, 1, device_of(out)},
             {results + 4 * size, size, 1, device_of(out)});
  });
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
