#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace kullback::io {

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

/// Numbers distinct labels in the order that they first come.
class label_index {
 public:
  std::int64_t add(std::string_view label) {
    if (const auto known = find(label)) return *known;
    numbers_.emplace(label, labels_.size());
    labels_.push_back(label);
    return labels_.size() - 1;
  }
  std::optional<std::int64_t> find(std::string_view label) const {
    const auto found = numbers_.find(label);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }
  const label_list& labels() const { return labels_; }

 private:
  struct hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, std::int64_t, hash, std::equal_to<>> numbers_;
  label_list labels_;
};

}  // namespace kullback::io
