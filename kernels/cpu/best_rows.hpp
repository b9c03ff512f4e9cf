#pragma once

#include "kernels/cpu/tuning.hpp"
#include "kernels/pairs/best_list.hpp"

namespace kullback::cpu {

/// The k best finite rows of one query. A short list is a heap. A long one only collects its
/// offers, and sorts them when its room is full, which costs a tenth as much.
template <class T>
class best_rows {
 public:
  using entry = pairs::ranked_row<T>;

  KULLBACK_HD static std::int64_t room_for(std::int64_t k) {
    return k <= tuning::longest_heap ? k : k + k / 2;
  }

  /// It borrows `room_for(k)` entries.
  best_rows(entry* room, std::int64_t k);
  void clear();

  KULLBACK_HD std::int64_t k() const { return list_.k; }
  /// If not, `worst` lags behind the offers.
  KULLBACK_HD bool is_heap() const { return list_.k <= tuning::longest_heap; }

  /// No row that ranks behind this is among the best. It is the k-th after a `cut`.
  KULLBACK_HD const entry& worst() const { return is_heap() ? list_.worst() : worst_; }

  KULLBACK_HD bool admits(const entry& offered) const {
    return offered < worst() && offered.value < T(math::infinity);
  }
  /// Returns false if the row is ruled out already.
  KULLBACK_HD bool offer(entry offered) {
    if (!admits(offered)) return false;
    if (is_heap()) {
      list_.offer(offered);
    } else {
      list_.entries[size_++] = offered;
      is_cut_ = false;
      if (size_ == room_for(list_.k)) cut();
    }
    return true;
  }

  /// Leaves the best in the first k entries, with `none()` in any places left.
  void cut();
  /// Writes them in rising order, which uses the list up.
  void write(neighbours<T> out, std::int64_t query, std::int64_t left_out);

 private:
  pairs::best_list<T> list_;
  entry worst_;
  std::int64_t size_ = 0;
  bool is_cut_ = false;
};

extern template class best_rows<float>;
extern template class best_rows<double>;

}  // namespace kullback::cpu
