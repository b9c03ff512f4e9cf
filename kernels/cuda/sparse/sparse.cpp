#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/sparse/launch.hpp"
#include "kernels/cuda/workspace.hpp"
#include "kernels/pairs/mirror.hpp"

namespace kullback::cuda {
namespace {

/// Of a band: the results that travel to the host together, and the pairs between reports.
constexpr std::int64_t staged_results = 1 << 22, band_pairs = 1 << 26;
/// A search cuts the database into parts until each multiprocessor has this many warps.
constexpr std::int64_t warps_per_multiprocessor = 24, most_parts = 64;

/// Where a kernel writes these rows of the results: in place, or on their way to the host.
any_output reachable(workspace& kept, const any_output& out) {
  if (out.device != host_memory) return out;
  const auto staged = [&]<class T>(matrix_view<T> rows) {
    return any_output(kept.outputs.stage(rows, rows.rows));
  };
  return out.type == element::float32 ? staged(out.as<float>())
         : out.type == element::int64 ? staged(out.as<std::int64_t>())
                                      : staged(out.as<double>());
}

/// Calls launch(band) for each band of at most `height` of `rows` rows.
template <class Launch>
void each_band(workspace& kept, sparse_band band, std::int64_t rows, std::int64_t height,
               const Launch& launch) {
  for (height = std::max<std::int64_t>(height, 1); band.first < rows; band.first += height) {
    band.count = std::min(height, rows - band.first);
    launch(band);
    kept.outputs.send(*kept.gpu);
    if (height < rows) kept.gpu->report_progress(band.first + band.count, rows);
  }
}

class inverted_index final : public sparse_database {
 public:
  inverted_index(std::shared_ptr<workspace> kept, const sparse_database_job& job)
      : kept_(std::move(kept)),
        band_{sparse::pair_form::of(job, job.rows.columns, job.tolerance, false), {}, {}, {}, {}} {
    const call_scope call(*kept_);
    band_.q = own_.load(gpu(), job.argument, job.rows, band_.form.rows);
    if (band_.is_estimated()) band_.index = own_.invert(gpu(), band_.form, band_.q);
  }

  void pairwise(const std::optional<any_rows>& p, const any_output& out) override {
    call_scope call(*kept_);
    const sparse_band whole = against("p", p);
    if (out.rows == 0 || out.columns == 0) return call.finish();
    check_location("out", out);
    const bool half = !p && measure::measure_facts::of(band_.form.chosen).symmetric;
    const bool on_host = out.device == host_memory;
    const std::int64_t height = (on_host ? staged_results : pairs_per_band()) / out.columns;
    each_band(*kept_, whole, out.rows, height, [&](const sparse_band& band) {
      compare_all(gpu(), band, reachable(*kept_, out.slice(band.first, band.count)), half,
                  half && !on_host);
    });
    call.finish();
    using namespace kullback::pairs;
    for (std::int64_t band = 0; half && on_host && band * mirror_band_rows < out.rows; ++band) {
      out.type == element::float32 ? mirror_band(out.as<float>(), band)
                                   : mirror_band(out.as<double>(), band);
    }
  }

  void search(const std::optional<any_rows>& queries, const any_output& values,
              matrix_view<std::int64_t> indices) override {
    call_scope call(*kept_);
    const sparse_band whole = against("queries", queries);
    if (values.rows == 0) return call.finish();
    check_location("values", values);
    check_location("indices", any_output(indices));
    const std::int64_t k = values.columns;
    const std::int64_t height = std::clamp<std::int64_t>(
        std::min(pairs_per_band() / whole.q.count, staged_results / k), 1, values.rows);
    const std::int64_t parts = std::clamp<std::int64_t>(
        std::min(warps_per_multiprocessor * gpu().multiprocessors(), staged_results / k) / height,
        1, std::min(most_parts, whole.tiles()));
    const sparse_lists lists{
        kept_->lists.reserve<kullback::pairs::ranked_row<double>>(height * parts * k),
        kept_->block.reserve<double>(height * k), k, parts, !queries};
    each_band(*kept_, whole, values.rows, height, [&](const sparse_band& band) {
      const any_output least = reachable(*kept_, values.slice(band.first, band.count));
      const any_output rows = reachable(*kept_, indices.slice(band.first, band.count));
      search_all(gpu(), band, lists, least, rows.as<std::int64_t>());
    });
    call.finish();
  }

 private:
  const device& gpu() const { return *kept_->gpu; }
  std::int64_t pairs_per_band() const { return band_.is_estimated() ? band_pairs : staged_results; }

  sparse_band against(std::string_view argument, const std::optional<any_rows>& given) {
    sparse_band whole = band_;
    whole.p = given ? other_.load(gpu(), argument, *given, whole.form.rows) : whole.q;
    if (whole.is_estimated())
      whole.located = other_.locate(gpu(), whole.form, whole.p, whole.index, whole.q.entries);
    return whole;
  }

  std::shared_ptr<workspace> kept_;
  sparse_band band_;
  sparse_memory own_{buffer::lasting}, other_;
};

class cuda_sparse final : public sparse_kernels {
 public:
  explicit cuda_sparse(std::shared_ptr<workspace> kept) : kept_(std::move(kept)) {}

  std::unique_ptr<sparse_database> prepare(const sparse_database_job& job) override {
    return std::make_unique<inverted_index>(kept_, job);
  }

  void rowwise(const sparse_rowwise_job& job) override {
    call_scope call(*kept_);
    const device& gpu = *kept_->gpu;
    check_location("out", job.out);
    sparse_memory p, q;
    sparse_band whole{sparse::pair_form::of(job, job.p.columns, 0, false), {}, {}, {}, {}};
    whole.p = p.load(gpu, "p", job.p, whole.form.rows);
    whole.q = same_rows(job.p, job.q) ? whole.p : q.load(gpu, "q", job.q, whole.form.rows);
    each_band(*kept_, whole, job.out.rows, staged_results, [&](const sparse_band& band) {
      compare_rows(gpu, band, reachable(*kept_, job.out.slice(band.first, band.count)));
    });
    call.finish();
  }

 private:
  std::shared_ptr<workspace> kept_;
};

}  // namespace

std::unique_ptr<sparse_kernels> make_sparse_kernels(std::shared_ptr<workspace> kept) {
  return std::make_unique<cuda_sparse>(std::move(kept));
}

}  // namespace kullback::cuda
