#pragma once

namespace kullback {

/// A choice among a call's two arguments: `true` is both, and `{false, true}` is q alone.
struct sides {
  bool p = false;
  bool q = false;

  constexpr sides() = default;
  constexpr sides(bool both) : p(both), q(both) {}
  constexpr sides(bool of_p, bool of_q) : p(of_p), q(of_q) {}

  /// Whether either is chosen.
  constexpr operator bool() const { return p || q; }
};

}  // namespace kullback
