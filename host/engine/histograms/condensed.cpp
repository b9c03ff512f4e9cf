#include "host/engine/histograms/tiling.hpp"
#include "host/engine/sparse/sparse_call.hpp"
#include "support/large_array.hpp"

namespace kullback {
namespace {

/// Bands of rows meet the rows from their first on. Each prepares those anew, so bands are few.
template <class T>
void condense(context& context, const any_rows& rows, vector_view<T> out,
              const pairwise_options& options) {
  constexpr std::int64_t most_bands = 16, least_band_rows = 256;
  const comparison_rules rules = rules_of(options);
  check_one_format(rules);
  if (!describe_measure(rules.measure).symmetric) {
    fail("a condensed result holds each pair once, but {} is not symmetric: use one such as js",
         options.measure);
  }
  check_any_rows("p", rows);
  if (!rows.is_sparse && rows.values.type != element_of<T>())
    fail("the rows of a condensed result must be sparse, or of the result's type");
  const std::int64_t size = rows.rows;
  check_on_host("a condensed result", {out.device});
  check_result_shape("out", matrix_view<T>{out.data, out.size, 1, out.stride},
                     size * (size - 1) / 2, 1);
  check_apart(out, "out", rows, "p");

  const std::int64_t height = std::min(size, std::max(least_band_rows, ceil_div(size, most_bands)));
  const large_array<T> values(height * size);
  tiled_progress progress(context.options(), size);
  for (std::int64_t first = 0, written = 0; first < size; first += height) {
    const any_rows rest = rows.slice(first, size - first);
    const any_rows band = rest.slice(0, std::min(height, rest.rows));
    const matrix_view<T> results{values.data(), band.rows, rest.rows};
    progress.follow(band.rows);
    try {
      rows.is_sparse ? pairwise(context, band, rest, results, options)
                     : pairwise(context, band.values.as<const T>(), rest.values.as<const T>(),
                                results, options);
    } catch (invalid_input& error) {
      // The first band reads every row, so no later one finds a fault.
      if (error.row < 0) throw;
      error.argument = "p";
      throw invalid_input(static_cast<const fault&>(error));
    }
    for (std::int64_t i = 0; i < band.rows; ++i) {
      for (std::int64_t j = i + 1; j < rest.rows; ++j) out[written++] = results(i, j);
    }
    progress.advance(band.rows);
  }
}

}  // namespace

void condensed(context& context, const any_rows& rows, vector_view<float> out,
               const pairwise_options& options) {
  condense(context, rows, out, options);
}

void condensed(context& context, const any_rows& rows, vector_view<double> out,
               const pairwise_options& options) {
  condense(context, rows, out, options);
}

}  // namespace kullback
