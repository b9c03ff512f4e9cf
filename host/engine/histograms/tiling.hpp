#pragma once

#include <algorithm>

#include "host/engine/histograms/histogram_checks.hpp"
#include "kernels/progress.hpp"
#include "kullback/blocks.hpp"

// A call is cut twice: into blocks, as much as its caller lets it hold of a source or of the
// results, and each block into tiles that fit its back end's memory.

namespace kullback {

/// An argument that is read a part at a time: a view, or a source in parts of at most `most` rows.
template <class T>
class row_parts {
 public:
  row_parts(matrix_view<const T> view)
      : rows(view.rows), most(view.rows), device(view.device), view_(view) {}
  row_parts(const row_source<T>& source, std::int64_t most_rows)
      : rows(source.rows), most(most_rows), source_(&source) {}

  /// Up to `count` rows, which last until the next read.
  matrix_view<const T> read(std::int64_t first, std::int64_t count) const {
    count = std::min(count, rows - first);
    if (source_ == nullptr) return view_.slice(first, count);
    const matrix_view<const T> part = source_->read(first, count, scratch_);
    if (part.rows != count || part.columns != source_->bins || part.device != host_memory ||
        part.data == nullptr)
      fail("a source was asked for {} x {} numbers in host memory, but gave others", count,
           source_->bins);
    return part;
  }

  /// Calls use(first, part) for each `step` rows, and keeps a fault's place in the whole.
  template <class Use>
  void each(std::string_view argument, std::int64_t step, const Use& use) const {
    for (std::int64_t first = 0; first < rows; first += step)
      in_tile({{argument, first}}, [&] { use(first, read(first, step)); });
  }

  bool is(matrix_view<const T> view) const { return source_ == nullptr && same_rows(view_, view); }
  /// Whether the latest read made a copy.
  bool converts() const { return !scratch_.empty(); }

  std::int64_t rows, most;
  int device = host_memory;

 private:
  matrix_view<const T> view_;
  const row_source<T>* source_ = nullptr;
  mutable std::vector<T> scratch_;
};

/// While it lives, the caller hears the progress of the whole call, not that of each part.
class tiled_progress {
 public:
  tiled_progress(context_options& options, std::int64_t total)
      : options_(options), callers_(options.progress), total_(std::max<std::int64_t>(total, 1)) {
    if (callers_)
      options.progress = [this](double share) {
        return callers_((done_ + share * followed_) / total_);
      };
  }
  tiled_progress(const tiled_progress&) = delete;
  tiled_progress& operator=(const tiled_progress&) = delete;
  ~tiled_progress() { options_.progress = std::move(callers_); }

  /// Passes on the progress within the next part, which is too long to count only when it is done.
  void follow(std::int64_t part) { followed_ = part; }
  void advance(std::int64_t part) {
    followed_ = 0;
    report_progress(options_, done_ += part, total_);
  }

 private:
  context_options& options_;
  std::function<bool(double)> callers_;
  std::int64_t total_, done_ = 0, followed_ = 0;
};

template <class T>
void check_source(std::string_view argument, const row_source<T>& source) {
  if (source.rows < 1 || source.bins < 1 || !source.read)
    fail("{} is a source of {} x {}: it needs rows, bins and a way to read them", argument,
         source.rows, source.bins);
}

/// How many of `rows` rows of this size make a block.
inline std::int64_t block_rows(const block_options& blocks, std::int64_t rows,
                               std::int64_t bytes_per_row) {
  // A call holds several blocks at once, and its back end copies of them.
  constexpr std::int64_t blocks_in_memory = 24;
  if (blocks.bytes < 1) fail("a block must have 1 byte or more, not {}", blocks.bytes);
  const std::int64_t bytes = std::min(blocks.bytes, available_memory() / blocks_in_memory);
  return std::clamp<std::int64_t>(bytes / bytes_per_row, 1, rows);
}

/// Calls work(first, block) for each block of `all`, and adds up the verifications that it returns.
template <class T, class Work>
verification each_block(context& context, std::string_view argument, const row_parts<T>& all,
                        std::int64_t results_per_row, const Work& work) {
  tiled_progress progress(context.options(), all.rows);
  verification whole;
  all.each(argument, all.most, [&](std::int64_t first, matrix_view<const T> block) {
    progress.follow(block.rows);
    verification part = work(first, block);
    part.worst_index += first * results_per_row;
    whole = combined(whole, part);
    progress.advance(block.rows);
  });
  return whole;
}

/// Where each row takes long, a bad one should stop the call before any result is given out.
template <class T>
void check_before_blocks(std::string_view argument, const row_parts<T>& all, row_format format) {
  if (all.most >= all.rows) return;
  all.each(argument, all.most,
           [&](std::int64_t, matrix_view<const T> block) { check_rows(argument, block, format); });
}

}  // namespace kullback
