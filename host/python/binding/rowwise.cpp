#include <bit>

#include "host/python/binding/broadcast.hpp"
#include "host/python/binding/scoring.hpp"
#include "host/python/binding/session.hpp"
#include "kullback/gradient.hpp"
#include "support/large_array.hpp"

namespace kullback::python {
namespace {

using namespace nb::literals;

/// The package keeps saved rows as 32-bit words, which every library can hold.
constexpr int saved_words = sizeof(saved_row) / 4;
using differentiated = std::tuple<bool, bool>;

saved_rows saved_in(const any_output& words, differentiated by) {
  if (words.data != nullptr && (size_of(words.type) != 4 || words.columns != saved_words ||
                                words.column_stride != 1 || words.row_stride % saved_words != 0))
    throw invalid_input("what was saved for the gradient has been changed");
  return {{static_cast<saved_row*>(words.data), words.rows, words.row_stride / saved_words,
           words.device},
          {std::get<0>(by), std::get<1>(by)}};
}

entropy_options for_entropy(const divergence_options& options) {
  return {options.base, options.logits, options.temperature};
}

/// The divergence of p and q or, without q, the entropy of p.
void forward(nb::handle out, nb::handle p, nb::handle q, nb::handle mask, const scoring& score,
             bool check, const placement& where, int p_axis, int q_axis, nb::handle saved,
             differentiated by) {
  const row_array arrays[] = {{out, 0}, {p, p_axis}, {q, q_axis}, {mask, 0}, {saved, -1}};
  const divergence_options options = options_of(score);
  for_each_block(arrays, where, [&](context& engine, const broadcast_walk& walk) {
    const any_output results = walk.rows_of(0);
    const row_options rows{walk.rows_of(3), check, saved_in(walk.rows_of(4), by)};
    const auto into = [&]<class T>(T) {
      const vector_view<T> column{static_cast<T*>(results.data), results.rows, results.row_stride,
                                  results.device};
      if (!arrays[2].is_given())
        return entropy(engine, walk.rows_of(1), column, for_entropy(options), rows);
      divergence(engine, walk.rows_of(1), walk.rows_of(2), column, options, rows);
    };
    results.type == element::float32 ? into(float{}) : into(double{});
  });
}

/// Faulting in the small pages of a new gradient would take longer than computing it.
void ask_for_huge_pages(const row_array& gradient) {
  constexpr std::uintptr_t page = page_plan::huge_page;
  const any_output row = gradient.rows(0, 1, 0);
  std::uintptr_t bytes = row.columns * size_of(row.type);
  for (int back = 1; back <= gradient.axes(); ++back) bytes *= gradient.axis(back).first;
  if (row.device != host_memory || bytes < 2 * page) return;
  const std::uintptr_t lead = -std::bit_cast<std::uintptr_t>(row.data) % page;
  madvise(static_cast<char*>(row.data) + lead, (bytes - lead) / page * page, MADV_HUGEPAGE);
}

/// Each gradient that is given is new and dense, with a row for each result.
void backward(nb::handle p_gradient, nb::handle q_gradient, nb::handle p, nb::handle q,
              nb::handle saved, differentiated by, nb::handle upstream, const scoring& score,
              const placement& where) {
  const bool by_p = !p_gradient.is_none();
  const row_array arrays[] = {{by_p ? p_gradient : q_gradient, -1},
                              {by_p ? q_gradient : p_gradient, -1},
                              {p, -1},
                              {q, -1},
                              {saved, -1},
                              {upstream, 0}};
  ask_for_huge_pages(arrays[0]);
  ask_for_huge_pages(arrays[1]);
  const divergence_options options = options_of(score);
  for_each_block(arrays, where, [&](context& engine, const broadcast_walk& walk) {
    const gradients out{walk.rows_of(by_p ? 0 : 1), walk.rows_of(by_p ? 1 : 0)};
    const saved_rows kept = saved_in(walk.rows_of(4), by);
    if (!arrays[3].is_given())
      return entropy_backward(engine, walk.rows_of(2), kept, walk.rows_of(5), out.p,
                              for_entropy(options));
    divergence_backward(engine, walk.rows_of(2), walk.rows_of(3), kept, walk.rows_of(5), out,
                        options);
  });
}

}  // namespace

void bind_rowwise(nb::module_& module) {
  module.attr("saved_words") = saved_words;
  module.def("rowwise", forward, "out"_a, "p"_a, "q"_a.none(), "mask"_a.none(), "score"_a,
             "check"_a, "where"_a, "p_axis"_a = -1, "q_axis"_a = -1, "saved"_a = nb::none(),
             "by"_a = differentiated());
  module.def("rowwise_backward", backward, "p_gradient"_a.none(), "q_gradient"_a.none(), "p"_a,
             "q"_a.none(), "saved"_a, "by"_a, "upstream"_a, "score"_a, "where"_a);
}

}  // namespace kullback::python
