#include "kernels/cpu/simd/pairs/measure_kernels.hpp"

#include "kernels/pairs/direct_form.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {
namespace {

template <class Measure, bool Faint, class T>
T sum_pair(const T* p, const T* q, std::int64_t bins) {
  using V = pack<T>;
  const auto term = [](V a, V b) KULLBACK_INLINE {
    if constexpr (Faint) return stored_term<Measure>(a, b);
    return Measure::term(a, b);
  };
  constexpr std::int64_t block = 32 * lanes<T>;
  const std::int64_t whole = bins - bins % lanes<T>;
  measure::compensated_sum<V> total;
  for (std::int64_t first = 0; first < bins; first += block) {
    V sum = 0;
    for (std::int64_t bin = first; bin < std::min(first + block, whole); bin += lanes<T>) {
      sum += term(V::load(p + bin), V::load(q + bin));
    }
    if (whole < bins && bins <= first + block) {
      const typename V::mask kept{hn::FirstN(typename V::tag(), bins - whole)};
      sum += term(select(kept, V::load(p + whole), 0), select(kept, V::load(q + whole), 0));
    }
    if (bins <= block) return sum_of_lanes(sum);
    total.add(sum);
  }
  return sum_of_lanes(value_of(total));
}

template <class Form, class T>
void expand_panel(const T* panel, std::int64_t bins, T* expanded) {
  for (std::int64_t bin = 0; bin < bins; ++bin) {
    pack<T> features[Form::features];
    Form::expand(pack<T>::load(panel + bin * lanes<T>), features);
    for (const pack<T>& feature : features) {
      feature.store(expanded);
      expanded += lanes<T>;
    }
  }
}

/// A vector of columns against a strip's rows, which are broadcast straight from memory.
template <class Form, class T>
void direct_strip(const strip_job<T>& job) {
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
      Form::add(
          sums,
          [rows](int row, int feature)
              KULLBACK_INLINE { return pack<T>(rows[feature * lanes<T> + row]); },
          q);
    }
    KULLBACK_UNROLLED
    for (int row = 0; row < strip_rows<T>; ++row) patch<T>::deliver(job, row, panel, sums[row]);
  }
}

template <class Form, side Side, class T>
row_summary<pack<T>> centre_panel(const T* panel, std::span<const centre_bin<T>> centre,
                                  T* features) {
  summariser<pack<T>> sizes;
  for (const centre_bin<T>& c : centre) {
    const auto bin = Form::template at<Side, pack<T>>(pack<T>::load(panel),
                                                      {c.mass, c.root, c.weight, c.inverse_weight});
    panel += lanes<T>;
    sizes.add(bin);
    KULLBACK_UNROLLED
    for (int feature = 0; feature < Form::features; ++feature, features += lanes<T>) {
      bin.features[feature].store(features);
    }
  }
  return sizes.summary();
}

}  // namespace

template <class T>
measure_kernels<T> measure_kernels<T>::of(int measure) {
  measure_kernels found{};
  static_cast<measure_facts&>(found) = measure_facts::of(measure);
  visit_sum(measure, [&]<class Measure>(Measure) {
    using direct = direct_form<Measure>;
    using centred = centred_form<Measure>;
    found.plain_sum = sum_pair<Measure, false, T>;
    found.faint_sum = sum_pair<Measure, log_sides::of<Measure>().any(), T>;
    found.expand = expand_panel<direct, T>;
    found.direct = {direct_strip<direct, T>, direct::features};
    if constexpr (centred::features > 0) {
      found.centre_p = centre_panel<centred, side::p, T>;
      found.centre_q = centre_panel<centred, side::q, T>;
    }
  });
  return found;
}

template <class T>
large_array<T> measure_kernels<T>::expanded(const context_options& options,
                                            const normalised_rows<T>& rows) const {
  const std::int64_t panels = pieces(rows.rows, lanes<T>);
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
