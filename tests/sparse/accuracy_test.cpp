// Every call on sparse rows, held to the reference of the dense call.

#include "tests/sparse/rows.hpp"
#include "tests/support/measure_names.hpp"

namespace kullback::testing {
namespace {

template <class T>
class SparseAccuracy : public BackendTest {
 protected:
  /// Calls check(options) for every measure and each pseudocount.
  template <class Check>
  static void each_choice(std::initializer_list<double> pseudocounts, const Check& check) {
    for (const std::string& measure : measure_names()) {
      for (const double pseudocount : pseudocounts) {
        SCOPED_TRACE(measure + " with a pseudocount of " + std::to_string(pseudocount));
        check(divergence_options{measure, 2, pseudocount});
      }
    }
  }

  void check_pairs(sparse_matrix<T>& p, sparse_matrix<T>& q, const divergence_options& options) {
    std::vector<T> values(p.rows() * q.rows());
    const matrix_view<T> out{values.data(), p.rows(), q.rows()};
    pairwise(engine, p.view(), q.view(), out, options);
    EXPECT_VERIFIED(verify_pairwise(p.dense(), q.dense(), out, options));
  }

  /// The same against the reference of sparse rows, for more than the dense one can afford.
  void check_in_blocks(const any_rows& p, const any_rows& q, const divergence_options& options) {
    const auto ignore = [](const result_block<T>&) {};
    EXPECT_VERIFIED(pairwise<T>(engine, p, q, ignore, options, {.verify = true}));
    EXPECT_VERIFIED(nearest<T>(engine, p, q, 3, ignore,
                               {options.measure, options.base, options.pseudocount},
                               {.verify = true}));
  }
};
using precisions = ::testing::Types<float, double>;
TYPED_TEST_SUITE(SparseAccuracy, precisions);

TYPED_TEST(SparseAccuracy, AllPairs) {
  auto rows = documents<TypeParam>(slow_device() ? 16 : 40, 50, 40, 1);
  auto others = documents<TypeParam>(9, 50, 40, 1);
  this->each_choice({0, 1e-3, 20}, [&](const divergence_options& options) {
    this->check_pairs(rows, rows, options);
    if (options.pseudocount < 1) this->check_pairs(others, rows, options);
  });
}

TYPED_TEST(SparseAccuracy, NearestRows) {
  using T = TypeParam;
  auto rows = documents<T>(slow_device() ? 16 : 48, 60, 12, 2);
  this->each_choice({0, 0.1}, [&](const divergence_options& given) {
    const nearest_options options{given.measure, given.base, given.pseudocount};
    found_rows<T> found{rows.rows(), 5};
    nearest(this->engine, rows.view(), std::nullopt, found.view(), options);
    EXPECT_VERIFIED(verify_nearest(rows.dense(), std::nullopt, found.view(), options));
  });
}

TYPED_TEST(SparseAccuracy, ManyNeighboursAmongCopies) {
  using T = TypeParam;
  auto rows = documents<T>(slow_device() ? 56 : 200, 60, 12, 6),
       queries = documents<T>(3, 60, 12, 6);
  for (std::int64_t copy = 0, count = rows.rows() / 2; copy < count; ++copy)
    rows.add(rows.row(copy % 2));
  for (const nearest_options& options : {nearest_options{"js"}, {"kl"}, {"kl", {}, 0.1}}) {
    for (const std::int64_t k : {std::int64_t{4}, std::int64_t{50}, rows.rows()}) {
      found_rows<T> found{queries.rows(), k};
      nearest(this->engine, queries.view(), rows.view(), found.view(), options);
      EXPECT_VERIFIED(verify_nearest(queries.dense(), rows.dense(), found.view(), options));
      EXPECT_EQ(found.indices[0], 0) << "a tie goes to the first row";
    }
  }
}

TYPED_TEST(SparseAccuracy, RowByRow) {
  using T = TypeParam;
  auto p = documents<T>(33, 300, 10, 3), q = documents<T>(33, 300, 80, 4);
  std::vector<T> values(p.rows()), full(300);
  const vector_view<T> out{values.data(), p.rows()};
  for (std::size_t bin = 0; bin < full.size(); ++bin) full[bin] = T(1000) / T(bin + 1);
  const matrix_view<const T> corpus{full.data(), 1, 300};
  this->each_choice({0, 0.5}, [&](const divergence_options& options) {
    divergence(this->engine, p.view(), q.view(), out, options);
    EXPECT_VERIFIED(verify_divergence(p.dense(), q.dense(), out, options));
    if (slow_device() && options.pseudocount > 0 && options.measure != "kl") return;
    divergence(this->engine, p.view(), any_rows(corpus), out, options);
    EXPECT_VERIFIED(verify_divergence(p.dense(), corpus, out, options));
    divergence(this->engine, any_rows(corpus), p.view(), out, options);
    EXPECT_VERIFIED(verify_divergence(corpus, p.dense(), out, options));
  });
  entropy(this->engine, q.view(), out);
  EXPECT_VERIFIED(verify_entropy(q.dense(), out));
}

TYPED_TEST(SparseAccuracy, ExtremeParametersAndPseudocounts) {
  auto rows = documents<TypeParam>(slow_device() ? 8 : 24, 30, 25, 5);
  for (const char* measure : {"js:1e-9", "js:0.999", "renyi:1e-6", "renyi:0.999999",
                              "renyi:1.000001", "renyi:40", "renyi:1e6", "kl", "js"}) {
    for (const double pseudocount : {0.0, 1e-300, 1.0, 1e300}) {
      SCOPED_TRACE(::testing::Message() << measure << " with " << pseudocount);
      this->check_pairs(rows, rows, {measure, {}, pseudocount});
    }
  }
}

TYPED_TEST(SparseAccuracy, SeveralBlocksWithDenseBins) {
  // Rows that share so much are indexed in the smallest blocks.
  const auto words = documents<TypeParam>(slow_device() ? 600 : 4200, 5000, 6, 6);
  sparse_matrix<TypeParam> rows{words.columns};
  for (std::int64_t index = 0; index < words.rows(); ++index) {
    auto row = words.row(index);
    for (int bin = 0; bin < (slow_device() ? 2 : 8); ++bin)
      row.emplace_back(bin, 1 + index % (bin + 2));
    rows.add(row);
  }
  const any_rows queries = rows.view().slice(rows.rows() - 2, slow_device() ? 1 : 2);
  for (const auto& [measure, pseudocount] : {std::pair("js", 0.0),
                                             {"js", 0.01},
                                             {"kl", 0.0},
                                             {"jeffreys", 0.01},
                                             {"total_variation", 0.0}}) {
    SCOPED_TRACE(measure);
    this->check_in_blocks(queries, rows.view(), {measure, {}, pseudocount});
  }
}

TYPED_TEST(SparseAccuracy, LongRowsAndVeryManyBins) {
  for (const std::int64_t bins : {100'000'000L, 1L << 62}) {
    const auto rows =
        documents<TypeParam>(slow_device() ? 6 : 8, bins, slow_device() ? 200 : 700, 7);
    for (const auto& [measure, pseudocount] : {std::pair("js", 0.0),
                                               {"hellinger", 1e-9},
                                               {"kl", 1.0},
                                               {"symmetric_chi2", 1e-9},
                                               {"renyi:0.3", 0.0},
                                               {"renyi:2", 1e-3}}) {
      SCOPED_TRACE(measure);
      this->check_in_blocks(rows.view(), rows.view(), {measure, {}, pseudocount});
    }
  }
}

}  // namespace
}  // namespace kullback::testing
