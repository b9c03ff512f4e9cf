#pragma once

#include <benchmark/benchmark.h>

#include <chrono>
#include <stdexcept>
#include <string>

#ifdef KULLBACK_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include "kullback/kullback.hpp"

namespace kullback::bench {

/// Seconds that a call takes: between CUDA events on a GPU, by the clock otherwise.
template <class Call>
double seconds_of([[maybe_unused]] context& engine, const Call& call) {
#ifdef KULLBACK_HAS_CUDA
  if (engine.last_device().starts_with("cuda")) {
    const auto check = [](cudaError_t status) {
      if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
    };
    engine.options().stream = cudaStreamPerThread;
    cudaEvent_t start = nullptr, stop = nullptr;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    check(cudaEventRecord(start, cudaStreamPerThread));
    call();
    check(cudaEventRecord(stop, cudaStreamPerThread));
    check(cudaEventSynchronize(stop));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, stop));
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    return milliseconds / 1e3;
  }
#endif
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Times `call` after one warm-up, which lets the context take its scratch memory.
template <class Call>
void time_calls(benchmark::State& state, context& engine, const Call& call) {
  call();
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(seconds_of(engine, call));
}

/// Registers body(state, context) as NAME/DEVICE. It is skipped where the device is missing.
template <class Body>
void add_case(const std::string& name, const std::string& device, Body body) {
  benchmark::RegisterBenchmark((name + "/" + device).c_str(),
                               [=](benchmark::State& state) {
                                 try {
                                   context engine(device);
                                   body(state, engine);
                                 } catch (const device_unavailable& error) {
                                   state.SkipWithError(error.what());
                                 }
                               })
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

}  // namespace kullback::bench
