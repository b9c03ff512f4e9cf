#pragma once

#include <memory>

#include "kernels/cuda/pairs/blas.hpp"
#include "kernels/cuda/pairs/downloader.hpp"
#include "kernels/cuda/uploader.hpp"

namespace kullback::cuda {

/// Device memory for one argument, in each form that it takes.
struct row_memory {
  buffer::lifetime kind = buffer::scratch;
  buffer masses{kind}, empty_bins{kind};
  buffer clusters{kind}, labels{kind}, row_in_slot{kind}, groups{kind}, group_of_label{kind};
  buffer centres{kind}, features{kind}, sizes{kind};
};

/// What a context keeps from one call on histograms to the next.
struct workspace {
  explicit workspace(std::shared_ptr<device> card) : gpu(std::move(card)) {}

  std::shared_ptr<device> gpu;
  pairs::blas products;
  uploader inputs;
  pairs::downloader outputs;
  buffer packed[2], results[2], summaries, arrivals, lowest_bad{buffer::lasting};
  bool lowest_bad_is_clear = false;
  row_memory p, q;
  buffer findings, shares, block, doubts, lists, first_limits;
};

/// One call. However it ends, nothing goes on using the caller's memory.
class call_scope {
 public:
  explicit call_scope(workspace& kept) : kept_(kept), scope_(*kept.gpu) {}
  call_scope(const call_scope&) = delete;
  call_scope& operator=(const call_scope&) = delete;
  ~call_scope() {
    kept_.inputs.rewind();
    kept_.outputs.rewind();
  }

  void finish() {
    kept_.outputs.deliver_all();
    kept_.gpu->synchronize();
  }

 private:
  workspace& kept_;
  device_scope scope_;
};

}  // namespace kullback::cuda
