#include <algorithm>
#include <bit>
#include <cmath>

#include "host/cli/bench/bench_data.hpp"
#include "host/cli/bench/bench_jobs.hpp"

namespace kullback::cli {
namespace {

constexpr std::int64_t wide_bins = 256, search_bins = 128, tested_bins = 20, queries = 100, k = 10;
constexpr std::int64_t tokens = 256, vocabulary = 50'000, words = 100;

bench_instance prepare_compare(context& engine, std::int64_t size, bool resident) {
  const auto p = matrix<float>(engine, size, wide_bins, resident),
             q = matrix<float>(engine, size, wide_bins, resident);
  const auto out = matrix<float>(engine, 1, size, resident);
  return {[=, &engine] { divergence(engine, p->view(), q->view(), out->view().row(0)); },
          [=] { return verify_divergence(p->fetch(), q->fetch(), out->fetch().row(0)); }};
}

auto random_logits(context& engine, std::int64_t width, bool resident) {
  const auto draw = [](std::minstd_rand& random) {
    const float logit = std::uniform_real_distribution<float>(-6, 6)(random);
    return bfloat16{static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(logit) >> 16)};
  };
  return place(engine, drawn<bfloat16>(tokens * width, draw), width, resident);
}

std::vector<float> last_row_of(matrix_view<const bfloat16> logits) {
  std::vector<float> row(logits.columns);
  for (std::int64_t bin = 0; bin < logits.columns; ++bin)
    row[bin] = std::bit_cast<float>(std::uint32_t{logits(logits.rows - 1, bin).bits} << 16);
  return row;
}

bench_instance prepare_logits(context& engine, std::int64_t size, bool resident) {
  const auto teacher = random_logits(engine, size, resident),
             student = random_logits(engine, size, resident),
             gradient = place(engine, std::vector<bfloat16>(tokens * size), size, resident);
  const auto loss = matrix<float>(engine, 1, tokens, resident),
             upstream = matrix<float>(engine, 1, tokens, resident);
  const auto kept = place(engine, std::vector<saved_row>(tokens), tokens, resident);
  const divergence_options options{.logits = true};
  return {[=, &engine] {
            const saved_rows saved{kept->view().row(0), {false, true}};
            divergence(engine, teacher->view(), student->view(), loss->view().row(0), options,
                       {.saved = saved});
            divergence_backward(engine, teacher->view(), student->view(), saved,
                                upstream->view().row(0), {.q = gradient->view()}, options);
            loss->wait();
          },
          [=] {
            const std::vector<float> p = last_row_of(teacher->fetch()),
                                     q = last_row_of(student->fetch());
            verification last = verify_divergence({p.data(), 1, size}, {q.data(), 1, size},
                                                  {&loss->fetch()(0, tokens - 1), 1}, options);
            last.total = tokens;
            return last;
          }};
}

bench_instance prepare_significance(context& engine, std::int64_t size, bool resident) {
  const auto counted = [&] {
    const auto draw = [](std::minstd_rand& random) { return 38 + random() % 25; };
    return place(engine, drawn<double>(size * tested_bins, draw), tested_bins, resident);
  };
  const auto p = counted(), q = counted(), out = matrix<double>(engine, 5, size, resident);
  return {[=, &engine] {
            const matrix_view<double> to = out->view();
            significance(engine, p->view(), q->view(),
                         {to.row(0), to.row(1), to.row(2), to.row(3), to.row(4)});
          },
          [=] { return verify_divergence(p->fetch(), q->fetch(), out->fetch().row(0), {"js"}); }};
}

bench_instance prepare_pairwise(context& engine, std::int64_t size, bool resident) {
  const auto p = matrix<float>(engine, size, wide_bins, resident),
             q = matrix<float>(engine, size, wide_bins, resident);
  const auto out = matrix<float>(engine, size, size, resident);
  return {[=, &engine] { pairwise(engine, p->view(), q->view(), out->view()); },
          [=] { return verify_pairwise(p->fetch(), q->fetch(), out->fetch()); }};
}

bench_instance prepare_nearest(context& engine, std::int64_t size, bool resident) {
  const auto asked = matrix<float>(engine, queries, search_bins, resident),
             database = matrix<float>(engine, size, search_bins, resident);
  const auto values = matrix<float>(engine, queries, std::min(k, size), resident);
  const auto indices = matrix<std::int64_t>(engine, queries, std::min(k, size), resident);
  using rows = matrix_view<const float>;
  return {
      [=, &engine] {
        nearest(engine, asked->view(), rows(database->view()), {values->view(), indices->view()});
      },
      [=] {
        return verify_nearest(asked->fetch(), rows(database->fetch()),
                              {values->fetch(), indices->fetch()});
      }};
}

/// Rows of words by Zipf's law, in host memory.
struct documents {
  explicit documents(std::int64_t rows)
      : ones(rows * words, 1), bins(drawn<std::int32_t>(rows * words, draw)), starts(rows + 1) {
    for (std::int64_t row = 0; row <= rows; ++row)
      starts[row] = static_cast<std::int32_t>(row * words);
  }
  static double draw(std::minstd_rand& random) {
    return std::pow(vocabulary, std::uniform_real_distribution<>()(random)) - 1;
  }
  any_rows view() const {
    return csr_view<float>{ones.data(), bins.data(),     starts.data(), std::ssize(starts) - 1,
                           vocabulary,  std::ssize(bins)};
  }

  std::vector<float> ones;
  std::vector<std::int32_t> bins, starts;
};

bench_instance prepare_sparse(context& engine, std::int64_t size, bool) {
  const auto asked = std::make_shared<documents>(queries),
             database = std::make_shared<documents>(size);
  const auto search = [=, &engine](bool verify) {
    return nearest<float>(engine, asked->view(), database->view(), std::min(k, size),
                          [](const result_block<float>&) {}, {}, {.verify = verify});
  };
  return {[=] { search(false); }, [=] { return search(true); }};
}

double compared_bytes(double size) { return size * wide_bins * 8; }
double searched_pairs(double size) { return size * queries; }

constexpr bench_job jobs[] = {
    {"compare", "kl, float32, 256 bins", "rows", "bytes", 8, 1 << 18, true, compared_bytes,
     prepare_compare,
     [](double size, const hardware_limits& limits) {
       return compared_bytes(size) / limits.bytes_per_second;
     }},
    // Each pass reads both sides, and the second writes the gradient.
    {"logits", "kl and its gradient, bfloat16, 256 rows", "logits in a row", "logits", 32, 1 << 20,
     true, [](double size) { return size * tokens; }, prepare_logits,
     [](double size, const hardware_limits& limits) {
       return size * tokens * 10 / limits.bytes_per_second;
     }},
    {"significance", "js, 1,000 counts in 20 bins", "pairs", "pairs", 8, 1 << 21, true,
     [](double size) { return size; }, prepare_significance},
    {"pairwise", "kl, float32, 256 bins", "rows on each side", "pairs", 16, 1 << 13, true,
     [](double size) { return size * size; }, prepare_pairwise,
     [](double size, const hardware_limits& limits) {
       return size * size * wide_bins * 2 / limits.float32_per_second;
     }},
    {"nearest", "top 10 for 100 queries, js, float32, 128 bins", "database rows", "pairs", 64,
     1 << 18, true, searched_pairs, prepare_nearest,
     [](double size, const hardware_limits& limits) {
       return searched_pairs(size) * search_bins * 2 / limits.float32_per_second;
     }},
    {"sparse", "top 10 for 100 queries, js, 100 Zipf words", "database rows", "pairs", 64, 1 << 18,
     false, searched_pairs, prepare_sparse}};

}  // namespace

std::span<const bench_job> histogram_jobs() { return jobs; }

}  // namespace kullback::cli
