#include "kullback/sparse.hpp"

#include "host/python/binding/any_rows.hpp"
#include "host/python/binding/scoring.hpp"
#include "host/python/binding/session.hpp"

namespace kullback::python {
namespace {

using namespace nb::literals;

/// Runs work(context, T) with T the type of the results.
template <class Work>
void run_for(const output& results, const placement& where, const Work& work) {
  borrowed_session(where)->run(where, [&](context& engine) {
    results.dtype() == nb::dtype<float>() ? work(engine, float{}) : work(engine, double{});
  });
}

/// Of a contiguous array.
template <class T>
vector_view<T> flat(const output& array) {
  return {elements_of<T>(array), static_cast<std::int64_t>(array.size()), 1, device_of(array)};
}

void compare_rows(const borrowed_rows& p, const borrowed_rows* q, const output& out,
                  const scoring& score, const placement& where) {
  run_for(out, where, [&]<class T>(context& engine, T) {
    divergence(engine, *p, q != nullptr ? **q : *p, flat<T>(out), options_of(score));
  });
}

void all_pairs(const borrowed_rows& p, const borrowed_rows* q, const output& out,
               const scoring& score, const placement& where) {
  run_for(out, where, [&]<class T>(context& engine, T) {
    pairwise(engine, *p, q != nullptr ? **q : *p, matrix_of<T>(out), options_of(score));
  });
}

void pairs_once(const borrowed_rows& rows, const output& out, const scoring& score,
                const placement& where) {
  run_for(out, where, [&]<class T>(context& engine, T) {
    const vector_view<T> results{elements_of<T>(out), out.shape_ptr()[0], stride_of(out, 0)};
    condensed(engine, *rows, results, options_of(score));
  });
}

void nearest_rows(const borrowed_rows& queries, const borrowed_rows* database, const output& values,
                  const output& indices, const scoring& score, const placement& where) {
  run_for(values, where, [&]<class T>(context& engine, T) {
    nearest(engine, *queries, database != nullptr ? std::optional(**database) : std::nullopt,
            neighbours<T>{matrix_of<T>(values), matrix_of<std::int64_t>(indices)},
            options_of<nearest_options>(score));
  });
}

/// An index with the session that it lives in. One thread at a time.
class sparse_database {
 public:
  sparse_database(const borrowed_rows& database, const scoring& score, const placement& where)
      : session_(std::get<0>(where)) {
    session_.run(where, [&](context& engine) {
      index_.emplace(engine, *database, options_of<nearest_options>(score));
    });
  }

  void search(const borrowed_rows& queries, const output& values, const output& indices,
              const placement& where) {
    const auto into = [&]<class T>(T) {
      index_->search(*queries,
                     neighbours<T>{matrix_of<T>(values), matrix_of<std::int64_t>(indices)});
    };
    session_.run(where, [&](context&) {
      values.dtype() == nb::dtype<float>() ? into(float{}) : into(double{});
    });
  }

 private:
  session session_;
  std::optional<sparse_index> index_;
};

}  // namespace

void bind_sparse(nb::module_& module) {
  nb::class_<borrowed_rows>(module, "AnyRows")
      .def(nb::init<nb::object>())
      .def(nb::init<nb::object, const input&, const input&, std::int64_t>())
      .def("check_pseudocount",
           [](const borrowed_rows& rows, double pseudocount, std::string_view name) {
             return check_pseudocount(*rows, pseudocount, name);
           });
  module.def("sparse_rowwise", compare_rows, "p"_a, "q"_a.none(), "out"_a, "score"_a, "where"_a);
  module.def("sparse_pairwise", all_pairs, "p"_a, "q"_a.none(), "out"_a, "score"_a, "where"_a);
  module.def("sparse_nearest", nearest_rows, "queries"_a, "database"_a.none(), "values"_a,
             "indices"_a, "score"_a, "where"_a);
  module.def("condensed", pairs_once);
  nb::class_<sparse_database>(module, "SparseDatabase")
      .def(nb::init<const borrowed_rows&, const scoring&, const placement&>())
      .def("search", &sparse_database::search);
}

}  // namespace kullback::python
