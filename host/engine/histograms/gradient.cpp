#include "kullback/gradient.hpp"

#include "host/engine/histograms/rowwise_checks.hpp"
#include "kernels/measures/row_gradient.hpp"

namespace kullback {

void divergence_backward(context& context, any_input p, any_input q, const saved_rows& saved,
                         any_input upstream, const gradients& out,
                         const divergence_options& options) {
  const gradient_job job{pair_up(p, q, options), saved.rows, upstream, out.p, out.q};
  check_column("saved", column_of(saved.rows), job.p.rows);
  check_column("upstream", upstream, job.p.rows);
  if (upstream.type != element::float32 && upstream.type != element::float64)
    fail("upstream must be of float or double, as results are");
  bool in_double = upstream.type == element::float64 || !fits_float32(p.type) ||
                   !fits_float32(q.type) || measure::gradient_needs_double(job, saved.by);
  const auto check_gradient = [&](std::string_view name, const any_output& gradient,
                                  bool is_saved) {
    if (gradient.data == nullptr && gradient.rows == 0) return;
    if (!is_saved) fail("{} is wanted, but the rows were not saved for it", name);
    if (!is_floating(gradient.type)) fail("{} must be of a floating type", name);
    check_output(name, gradient, job.p.columns, job);
    in_double = in_double || !fits_float32(gradient.type);
  };
  check_gradient("the gradient by p", out.p, saved.by.p);
  check_gradient("the gradient by q", out.q, saved.by.q);
  check_apart(footprint_of("the gradient by p", out.p), footprint_of("the gradient by q", out.q));
  const int device =
      device_holding({saved.rows.device, upstream.device, out.p.device, out.q.device});
  run_rowwise(context, job, in_double, device, [&](auto& kernels) { kernels.gradient(job); });
}

// The entropy is the cross-entropy of a row with itself, whose gradient by q is then 0.
void entropy_backward(context& context, any_input p, const saved_rows& saved, any_input upstream,
                      any_output out, const entropy_options& options) {
  divergence_backward(context, p, p, saved, upstream, {.p = out}, as_divergence(options));
}

}  // namespace kullback
