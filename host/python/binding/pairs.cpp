#include <variant>

#include "host/python/binding/arrays.hpp"
#include "host/python/binding/scoring.hpp"
#include "host/python/binding/session.hpp"
#include "kullback/nearest.hpp"
#include "kullback/pairwise.hpp"

namespace kullback::python {
namespace {

template <class T>
neighbours<T> neighbours_in(const output& values, const output& indices) {
  return {matrix_of<T>(values), matrix_of<std::int64_t>(indices)};
}

void all_pairs(const input& p, const std::optional<input>& q, const output& out,
               const scoring& score, const placement& where) {
  with_precision(p, [&]<class T>(T) {
    const auto left = matrix_of<const T>(p);
    const auto right = q ? matrix_of<const T>(*q) : left;
    borrowed_session(where)->run(where, [&](context& engine) {
      pairwise(engine, left, right, matrix_of<T>(out), options_of(score));
    });
  });
}

void nearest_rows(const input& queries, const std::optional<input>& database, const output& values,
                  const output& indices, const scoring& score, const placement& where) {
  with_precision(queries, [&]<class T>(T) {
    std::optional<matrix_view<const T>> rows;
    if (database) rows = matrix_of<const T>(*database);
    borrowed_session(where)->run(where, [&](context& engine) {
      nearest(engine, matrix_of<const T>(queries), rows, neighbours_in<T>(values, indices),
              options_of<nearest_options>(score));
    });
  });
}

/// An index of either precision, with the session that it lives in. One thread at a time.
class prepared_database {
 public:
  prepared_database(const input& database, const scoring& score, const placement& where)
      : session_(std::get<0>(where)) {
    with_precision(database, [&]<class T>(T) {
      session_.run(where, [&](context& engine) {
        index_.emplace<nearest_index<T>>(engine, matrix_of<const T>(database),
                                         options_of<nearest_options>(score));
      });
    });
  }

  void search(const input& queries, const output& values, const output& indices,
              const placement& where) {
    with_precision(queries, [&]<class T>(T) {
      session_.run(where, [&](context&) {
        std::get<nearest_index<T>>(index_).search(matrix_of<const T>(queries),
                                                  neighbours_in<T>(values, indices));
      });
    });
  }

 private:
  session session_;
  std::variant<std::monostate, nearest_index<float>, nearest_index<double>> index_;
};

void bin_terms(const input& p, const input& q, const output& out, const scoring& score) {
  contributions_by_row(matrix_of<const double>(p), matrix_of<const double>(q),
                       matrix_of<double>(out), options_of(score));
}

}  // namespace

void bind_pairs(nb::module_& module) {
  module.def("pairwise", all_pairs);
  module.def("nearest", nearest_rows);
  module.def("contributions", bin_terms, nb::call_guard<without_gil>());
  nb::class_<prepared_database>(module, "PreparedDatabase")
      .def(nb::init<const input&, const scoring&, const placement&>())
      .def("search", &prepared_database::search);
}

}  // namespace kullback::python
