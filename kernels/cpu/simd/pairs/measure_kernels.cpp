#include "kernels/cpu/simd/pairs/measure_kernels.hpp"

#include "kernels/cpu/simd/term_sums.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {
namespace {

template <class Form, class T>
void expand_panel(Form form, const T* panel, std::int64_t bins, T* expanded) {
  for (std::int64_t bin = 0; bin < bins; ++bin) {
    pack<T> features[Form::features];
    form.expand(pack<T>::load(panel + bin * lanes<T>), features);
    for (const pack<T>& feature : features) {
      feature.store(expanded);
      expanded += lanes<T>;
    }
  }
}

/// A vector of columns against a strip's rows, which are broadcast straight from memory.
template <class Form, class T>
void direct_strip(Form form, const strip_job<T>& job) {
  constexpr int step_size = Form::features * lanes<T>;
  for (int line = 0; job.destinations != nullptr && line < job.lines; ++line) job.prefetch(line);
  for (int panel = 0; panel < job.panels; ++panel) {
    pack<T> sums[strip_rows<T>];
    KULLBACK_UNROLLED
    for (pack<T>& sum : sums) sum = 0;
    const T* rows = job.rows;
    const T* columns = job.columns + panel * job.panel_size;
    for (int step = job.steps; step > 0; --step, rows += step_size, columns += step_size) {
      pack<T> q[Form::features];
      KULLBACK_UNROLLED
      for (int feature = 0; feature < Form::features; ++feature) {
        q[feature] = pack<T>::load(columns + feature * lanes<T>);
      }
      form.add(
          sums,
          [rows](int row, int feature)
              KULLBACK_INLINE { return pack<T>(rows[feature * lanes<T> + row]); },
          q);
    }
    KULLBACK_UNROLLED
    for (int row = 0; row < strip_rows<T>; ++row) patch<T>::deliver(job, row, panel, sums[row]);
  }
}

template <class Measure, class T>
T deferred_result(Measure measure, const T* p, const T* q, std::int64_t bins) {
  using V = pack<T>;
  const auto each_exponent = [&](const auto& take) {
    for (std::int64_t bin = 0; bin < bins; bin += lanes<T>) {
      const typename V::mask kept{hn::FirstN(typename V::tag(), bins - bin)};
      take(measure.exponent(select(kept, V::load(p + bin), 0), V::load(q + bin)), kept);
    }
  };
  V peaks = -math::infinity;
  each_exponent([&](V exponent, auto kept) { peaks = select(kept, max(peaks, exponent), peaks); });
  const T peak = max_of_lanes(peaks);
  measure::compensated_sum<V> total;
  each_exponent([&](V exponent, auto kept) {
    total.add(select(kept, measure.scaled(exponent, V(peak)), 0));
  });
  return measure.from_exponents(peak, sum_of_lanes(total.value));
}

template <side Side, class Measure, class T>
row_summary<pack<T>> centre_panel(Measure measure, const T* panel,
                                  std::span<const centre_bin<T>> centre, T* features) {
  summariser<pack<T>> sizes;
  for (const centre_bin<T>& c : centre) {
    const auto bin = measure.template centred<Side, pack<T>>(
        pack<T>::load(panel), {c.mass, c.root, c.weight, c.inverse_weight});
    panel += lanes<T>;
    sizes.add(bin);
    KULLBACK_UNROLLED
    for (int feature = 0; feature < Measure::centred_features; ++feature, features += lanes<T>) {
      bin.features[feature].store(features);
    }
  }
  return sizes.summary();
}

}  // namespace

template <class T>
measure_kernels<T> measure_kernels<T>::of(measure_choice measure) {
  measure_kernels found{};
  static_cast<measure_facts&>(found) = measure_facts::of(measure);
  visit_sum(measure, [&]<class Measure>(Measure chosen) {
    found.sum = [chosen](const T* p, const T* q, std::int64_t bins) {
      return sum_of_lanes(term_sums<false>(chosen, p, q, bins));
    };
    found.sum_with_logs = [chosen](const T* p, const T* q, std::int64_t bins) {
      return sum_of_lanes(term_sums<true>(chosen, p, q, bins));
    };
    if constexpr (Measure::defers)
      found.deferred = [chosen](auto... rows) { return deferred_result(chosen, rows...); };
    const auto form = direct_form_of(chosen);
    found.expand = [form](auto... arguments) { expand_panel(form, arguments...); };
    found.direct = {[form](const strip_job<T>& job) { direct_strip(form, job); }, form.features};
    if constexpr (Measure::centred_features > 0) {
      found.centre_p = [chosen](auto... arguments) {
        return centre_panel<side::p>(chosen, arguments...);
      };
      found.centre_q = [chosen](auto... arguments) {
        return centre_panel<side::q>(chosen, arguments...);
      };
    }
  });
  return found;
}

template <class T>
large_array<T> measure_kernels<T>::expanded(const context_options& options,
                                            const normalised_rows<T>& rows) const {
  const std::int64_t panels = ceil_div(rows.rows, lanes<T>);
  const std::int64_t panel_size = rows.bins * direct.vectors_per_step * lanes<T>;
  large_array<T> all(panels * panel_size);
  for_each_run(options, panels, panel_size, [&](std::int64_t first, std::int64_t count, int) {
    for (std::int64_t panel = first; panel < first + count; ++panel) {
      expand_panel_of(rows, nullptr, panel * lanes<T>, &all[panel * panel_size]);
    }
  });
  return all;
}

template struct measure_kernels<float>;
template struct measure_kernels<double>;

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
