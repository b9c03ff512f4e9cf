// The short way for the commonest arguments: NumPy vectors and matrices of one float type, in C
// order. The functions return None for anything else, and the package then takes the general way.

#include "host/python/binding/session.hpp"
#include "kullback/divergence.hpp"

namespace kullback::python {
namespace {

// Below this many bins a call takes about as long as handing over the GIL.
constexpr std::int64_t most_bins_under_gil = 4096;

/// Kept for the life of the process.
struct {
  nb::handle ndarray, empty, float32, float64;
} numpy;

/// A NumPy array through the buffer protocol, which is quicker than DLPack.
class plain_array {
 public:
  explicit plain_array(nb::handle array) {
    if (array.type().is(numpy.ndarray) &&
        PyObject_GetBuffer(array.ptr(), &view_, PyBUF_ND | PyBUF_FORMAT) != 0) {
      PyErr_Clear();
    }
  }
  plain_array(const plain_array&) = delete;
  plain_array& operator=(const plain_array&) = delete;
  ~plain_array() { PyBuffer_Release(&view_); }

  /// "f" or "d" if the array is plain. Unaligned or swapped elements have a prefix.
  std::string_view format() const {
    return view_.obj != nullptr && (view_.ndim == 1 || view_.ndim == 2) ? view_.format : "";
  }
  bool is_vector() const { return view_.ndim == 1; }
  std::int64_t rows() const { return is_vector() ? 1 : view_.shape[0]; }
  std::int64_t bins() const { return view_.shape[view_.ndim - 1]; }

  template <class T>
  matrix_view<T> matrix() const {
    return {static_cast<T*>(view_.buf), rows(), bins()};
  }

 private:
  Py_buffer view_{};
};

/// Calls `compute(context, p, q, out)`, and returns a NumPy scalar for vectors or else a vector.
template <class T, class Compute>
nb::object compute_as(nb::handle type, const plain_array& p, const plain_array& q,
                      std::string_view device, const Compute& compute) {
  const std::int64_t rows = p.rows() == 1 ? q.rows() : p.rows();
  const auto fill = [&](T* results) {
    const placement where{device, 0, {}};
    const auto work = [&](context& engine) {
      compute(engine, p.matrix<const T>(), q.matrix<const T>(), vector_view<T>{results, rows});
    };
    const borrowed_session session(where);
    if (rows * p.bins() <= most_bins_under_gil) {
      session->run_holding_gil(where, work);
    } else {
      session->run(where, work);
    }
  };
  if (p.is_vector() && q.is_vector()) {
    T value{};
    fill(&value);
    return type(value);
  }
  nb::object results = numpy.empty(rows, type);
  fill(plain_array(results).matrix<T>().data);
  return results;
}

template <class Compute>
nb::object compute_if_plain(const plain_array& p, const plain_array& q, std::string_view device,
                            const Compute& compute) {
  const std::string_view format = p.format();
  if ((format != "f" && format != "d") || format != q.format() || p.bins() != q.bins() ||
      p.bins() == 1 || (p.rows() != q.rows() && p.rows() != 1 && q.rows() != 1)) {
    return nb::none();
  }
  return format == "f" ? compute_as<float>(numpy.float32, p, q, device, compute)
                       : compute_as<double>(numpy.float64, p, q, device, compute);
}

nb::object plain_divergence(nb::handle p, nb::handle q, std::string measure,
                            std::optional<double> base, double pseudocount, bool logits,
                            std::string_view device) {
  const divergence_options options{std::move(measure), base, pseudocount, logits};
  return compute_if_plain(plain_array(p), plain_array(q), device,
                          [&](context& engine, auto left, auto right, auto out) {
                            divergence(engine, left, right, out, options);
                          });
}

nb::object plain_entropy(nb::handle p, std::optional<double> base, bool logits,
                         std::string_view device) {
  const plain_array array(p);
  return compute_if_plain(array, array, device, [&](context& engine, auto rows, auto, auto out) {
    entropy(engine, rows, out, {base, logits});
  });
}

}  // namespace

void bind_plain_rowwise(nb::module_& module) {
  const nb::module_ library = nb::module_::import_("numpy");
  const auto kept = [&](const char* name) { return nb::object(library.attr(name)).release(); };
  numpy = {kept("ndarray"), kept("empty"), kept("float32"), kept("float64")};
  module.def("plain_divergence", plain_divergence);
  module.def("plain_entropy", plain_entropy);
}

}  // namespace kullback::python
