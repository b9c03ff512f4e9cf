#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kullback {

/// Many short texts in one allocation.
class label_list {
 public:
  void push_back(std::string_view label) {
    letters_ += label;
    ends_.push_back(letters_.size());
  }
  void pop_back() {
    ends_.pop_back();
    letters_.resize(ends_.empty() ? 0 : ends_.back());
  }
  std::int64_t size() const { return std::ssize(ends_); }
  bool empty() const { return ends_.empty(); }
  std::string_view operator[](std::int64_t index) const {
    const std::size_t start = index == 0 ? 0 : ends_[index - 1];
    return {letters_.data() + start, ends_[index] - start};
  }
  bool operator==(const label_list&) const = default;

  template <class Text = std::string>
  std::vector<Text> strings() const {
    std::vector<Text> all;
    all.reserve(ends_.size());
    for (std::int64_t index = 0; index < size(); ++index) all.emplace_back((*this)[index]);
    return all;
  }

 private:
  std::string letters_;
  std::vector<std::size_t> ends_;
};

/// Numbers distinct labels in the order that they first come. Its table is flat, since a node for
/// each label would cost several cache misses.
class label_index {
 public:
  std::int64_t add(std::string_view label) {
    if (2 * labels_.size() >= std::ssize(slots_)) grow();
    const std::size_t hash = std::hash<std::string_view>()(label);
    slot& own = slots_[place_of(label, hash)];
    if (own.number < 0) {
      own = {hash, labels_.size()};
      labels_.push_back(label);
    }
    return own.number;
  }
  std::optional<std::int64_t> find(std::string_view label) const {
    if (slots_.empty()) return {};
    const slot& own = slots_[place_of(label, std::hash<std::string_view>()(label))];
    return own.number < 0 ? std::nullopt : std::optional(own.number);
  }
  const label_list& labels() const { return labels_; }

 private:
  struct slot {
    std::size_t hash = 0;
    std::int64_t number = -1;
  };

  /// Its slot, or else the free one that it would take.
  std::size_t place_of(std::string_view label, std::size_t hash) const {
    for (std::size_t at = hash;; ++at) {
      const slot& tried = slots_[at &= slots_.size() - 1];
      if (tried.number < 0 || (tried.hash == hash && labels_[tried.number] == label)) return at;
    }
  }

  void grow() {
    const std::size_t size = slots_.empty() ? 32 : 2 * slots_.size();
    for (const slot& each : std::exchange(slots_, std::vector<slot>(size))) {
      if (each.number >= 0) slots_[place_of(labels_[each.number], each.hash)] = each;
    }
  }

  std::vector<slot> slots_;
  label_list labels_;
};

}  // namespace kullback
