#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "tests/rowwise/stored.hpp"

namespace kullback::testing {
namespace {

/// The simulator's count of all that a call must not do if it only enqueues, or 0 on a card.
double holdups() {
  const auto counter =
      reinterpret_cast<double (*)(const char*)>(dlsym(RTLD_DEFAULT, "gpusimCounter"));
  return counter == nullptr ? 0
                            : counter("waits") + counter("allocations") + counter("pageable_bytes");
}

class RowwiseEnqueued : public BackendTest {
 protected:
  void SetUp() override {
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    engine.options().stream = stream;
  }
  void TearDown() override {
    for (void* memory : allocated_) EXPECT_EQ(cudaFree(memory), cudaSuccess);
    EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  }

  template <class T>
  T* resident(const T* values, std::int64_t count) {
    void*& memory = allocated_.emplace_back();
    EXPECT_EQ(cudaMalloc(&memory, count * sizeof(T)), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(memory, values, count * sizeof(T), cudaMemcpyDefault), cudaSuccess);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    return static_cast<T*>(memory);
  }
  any_input resident(any_input rows, int offset) {
    const int size = size_of(rows.type);
    const char* first = static_cast<const char*>(rows.data) - offset * size;
    rows.data = resident(first, (rows.rows * rows.columns + offset) * size) + offset * size;
    rows.device = 0;
    return rows;
  }
  std::vector<float> fetched(const float* values, std::int64_t count) {
    std::vector<float> copy(count);
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(copy.data(), values, count * sizeof(float), cudaMemcpyDefault),
              cudaSuccess);
    return copy;
  }

  /// Has `run` make a loss and its gradient on a context that has made no call, and checks both.
  template <class Run>
  void expect_as_waited_for(bool check, const Run& run) {
    for (const std::int64_t bins : {37, 2501, 9000}) {
      for (const char* measure : {"kl", "js", "renyi:0.5"}) {
        auto [p, q] = random_pairs<double>({.rows = 3, .bins = bins, .spread = 9, .logits = true});
        p(1, 3) = q(2, 3) = NAN;
        const stored_table teacher(p, element::bfloat16, 1), student(q, element::float16, 2);
        const divergence_options options{.measure = measure, .logits = true, .temperature = 2};
        const bool mask[] = {true, false, true};
        const differentiated<float> expected(engine, teacher.view, student.view, options,
                                             {false, true},
                                             {vector_view<const bool>{mask, 3}, false});

        const std::vector<float> ones(3 * bins, 1);
        const saved_row unset[3] = {};
        const any_input left = resident(teacher.view, 1), right = resident(student.view, 2);
        const row_options rows{vector_view<bool>{resident(mask, 3), 3, 1, 0},
                               check,
                               {{resident(unset, 3), 3, 1, 0}, {false, true}}};
        const vector_view<float> out{resident(ones.data(), 3), 3, 1, 0},
            one{resident(ones.data(), 1), 3, 0, 0};
        const matrix_view<float> gradient{resident(ones.data(), 3 * bins), 3, bins, bins, 1, 0};
        context fresh("auto", {.stream = stream});
        run([&] {
          divergence(fresh, left, right, out, options, rows);
          divergence_backward(fresh, left, right, rows.saved, one, {.q = gradient}, options);
        });

        const std::vector<float> results = fetched(out.data, 3),
                                 found = fetched(gradient.data, 3 * bins);
        EXPECT_THAT(results, ::testing::ElementsAre(::testing::FloatEq(expected.results[0]), 0,
                                                    ::testing::IsNan()));
        EXPECT_THAT(found, ::testing::Pointwise(::testing::NanSensitiveFloatNear(1e-7),
                                                expected.by_q.values));
      }
    }
  }

  cudaStream_t stream = nullptr;

 private:
  std::vector<void*> allocated_;
};

TEST_F(RowwiseEnqueued, AnUncheckedCallNeitherWaitsNorAllocates) {
  expect_as_waited_for(false, [](const auto& calls) {
    const double before = holdups();
    calls();
    EXPECT_EQ(holdups(), before);
  });
}

TEST_F(RowwiseEnqueued, EvenACheckedCallCanBeCaptured) {
  expect_as_waited_for(true, [&](const auto& calls) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    calls();
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
    for (int replay = 0; replay < 2; ++replay)
      ASSERT_EQ(cudaGraphLaunch(runnable, stream), cudaSuccess);
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    EXPECT_EQ(cudaGraphExecDestroy(runnable), cudaSuccess);
    EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  });
}

}  // namespace
}  // namespace kullback::testing
