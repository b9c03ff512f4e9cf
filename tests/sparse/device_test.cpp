// Sparse rows and their results in a GPU's memory.

#include <cuda_runtime_api.h>

#include "tests/sparse/rows.hpp"

namespace kullback::testing {
namespace {

class SparseOnDevice : public BackendTest {
 protected:
  template <class T>
  T* uploaded(const std::vector<T>& values) {
    void* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, values.size() * sizeof(T)), cudaSuccess);
    held_.emplace_back(memory, cudaFree);
    EXPECT_EQ(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyDefault),
              cudaSuccess);
    return static_cast<T*>(memory);
  }
  template <class T>
  static std::vector<T> fetched(const T* memory, std::size_t size) {
    std::vector<T> values(size);
    EXPECT_EQ(cudaMemcpy(values.data(), memory, size * sizeof(T), cudaMemcpyDefault), cudaSuccess);
    return values;
  }
  template <class Index>
  any_rows resident(const sparse_matrix<float>& rows) {
    return csr_view<float, Index>{
        uploaded(rows.values),
        uploaded(std::vector<Index>(rows.indices.begin(), rows.indices.end())),
        uploaded(std::vector<Index>(rows.starts.begin(), rows.starts.end())),
        rows.rows(),
        rows.columns,
        std::ssize(rows.values),
        0};
  }

 private:
  std::vector<std::shared_ptr<void>> held_;
};

TEST_F(SparseOnDevice, GivesTheBitsOfTheSameRowsFromTheHost) {
  auto rows = documents<float>(24, 70, 150, 1);
  rows.dense();
  const any_rows dense(matrix_view<const float>{uploaded(rows.filled_), 24, 70, 70, 1, 0});
  for (const divergence_options& options : {divergence_options{"js"}, {"kl", {}, 0.5}}) {
    std::vector<float> expected(24 * 24);
    pairwise(engine, rows.view(), rows.view(), {expected.data(), 24, 24}, options);
    for (const any_rows& given : {resident<int>(rows), resident<std::int64_t>(rows), dense}) {
      float* const out = uploaded(std::vector<float>(24 * 24));
      pairwise(engine, given, given, {out, 24, 24, 24, 1, 0}, options);
      EXPECT_EQ(fetched(out, 24 * 24), expected);
    }
  }
}

TEST_F(SparseOnDevice, SearchesAndComparesSlices) {
  const auto rows = documents<float>(40, 500, 20, 2);
  const any_rows given = resident<int>(rows);
  found_rows<float> expected{10, 3};
  nearest(engine, rows.view().slice(5, 10), rows.view().slice(20, 20), expected.view());
  float* const values = uploaded(std::vector<float>(30));
  std::int64_t* const indices = uploaded(std::vector<std::int64_t>(30));
  sparse_index(engine, given.slice(20, 20))
      .search(given.slice(5, 10), {{values, 10, 3, 3, 1, 0}, {indices, 10, 3, 3, 1, 0}});
  EXPECT_EQ(fetched(values, 30), expected.values);
  EXPECT_EQ(fetched(indices, 30), expected.indices);

  divergence(engine, rows.view().slice(0, 30), rows.view().slice(10, 30),
             {expected.values.data(), 30}, {"hellinger"});
  divergence(engine, given.slice(0, 30), rows.view().slice(10, 30), {values, 30, 1, 0},
             {"hellinger"});
  EXPECT_EQ(fetched(values, 30), expected.values);
}

TEST_F(SparseOnDevice, BadRowsAreNamedAndNeverFollowed) {
  sparse_matrix<float> good{6};
  for (int row = 0; row < 4; ++row) good.add({{5, 2}, {row, 1}});
  const auto expect_refused = [&](const auto& spoil, const std::string& words) {
    sparse_matrix<float> bad = good;
    spoil(bad);
    float out[4];
    EXPECT_THAT([&] { entropy(engine, resident<int>(bad), {out, 4}); }, IsRefusedWith(words));
  };
  expect_refused([](auto& bad) { bad.indices[5] = 1 << 30; }, "an index of 1073741824 at row 2");
  expect_refused([](auto& bad) { bad.starts[2] = 1; }, "row pointers from 2 to 1 at row 1");
  expect_refused([](auto& bad) { bad.starts[4] = 1 << 30; }, "at row 3");
  expect_refused([](auto& bad) { bad.values[3] = INFINITY; }, "inf, at row 1, bin 1");
  expect_refused([](auto& bad) { bad.values[6] = bad.values[7] = 0; }, "zero total at row 3");

  any_rows misplaced = good.view();
  misplaced.values.device = 0;
  float out[4];
  EXPECT_THAT([&] { entropy(engine, misplaced, {out, 4}); }, IsRefusedWith("its memory is not"));
}

}  // namespace
}  // namespace kullback::testing
