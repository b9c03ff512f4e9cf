#include "kernels/cpu/simd/sparse/merger.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

using sparse::fibonacci_hash;

/// The stored mass of `count` bins together.
double times(double count, double stored) {
  if (stored >= 0) return count * stored;
  const double half_log = stored + std::log(count) / 2;
  return half_log < 0 ? measure::stored_log(half_log)
                      : measure::mass_floor<double> * std::exp(2 * half_log);
}

}  // namespace

void merger::hash(const sparse::row& p) {
  if (p.size >= INT32_MAX) throw invalid_input("a sparse row must have fewer than 2^31 entries");
  // Nearly empty, while that costs little, so that few look-ups meet another bin.
  const int bits = std::bit_width(static_cast<std::uint64_t>(p.size + 1)) + (p.size < 4096 ? 4 : 1);
  shift_ = 64 - bits;
  places_.assign(std::size_t{1} << bits, 0);
  for (std::uint32_t at = 0; at < p.size; ++at) {
    std::size_t slot = fibonacci_hash(p.bins[at]) >> shift_;
    while (places_[slot] != 0) slot = (slot + 1) & (places_.size() - 1);
    places_[slot] = at + 1;
  }
  hashed_ = p;
}

/// Puts the bins of p first, and then those that only q holds. Returns how many there are.
std::int64_t merger::lay_out(const sparse::row& p, const sparse::row& q) {
  if (const std::size_t room = p.size + q.size + 1 + lanes<double>; p_.size() < room) {
    p_.resize(room);
    q_.resize(room);
  }
  double* const right = q_.data();
  std::copy_n(p.masses, p.size, p_.data());
  if (p.size == 0 || (p.bins == q.bins && p.size == q.size)) {
    std::copy_n(q.masses, q.size, right);
    std::fill(p_.data() + p.size, p_.data() + q.size, p.background);
    return q.size;
  }
  if (p.bins != hashed_.bins || p.size != hashed_.size) hash(p);
  for (std::int64_t at = 0; at < p.size; at += lanes<double>)
    pack<double>(q.background).store(right + at);
  const std::uint32_t* const places = places_.data();
  const std::size_t last_slot = places_.size() - 1;
  const int shift = shift_;
  std::int64_t size = p.size;
  for (std::int64_t at = 0; at < q.size; ++at) {
    const std::int64_t bin = q.bins[at];
    std::size_t slot = fibonacci_hash(bin) >> shift;
    std::int64_t place = places[slot], absent = -std::int64_t{place == 0};
    // In masks, since a branch on whether p holds the bin would be taken at random.
    while (((p.bins[place - 1 - absent] ^ bin) & ~absent) != 0) {
      place = places[++slot &= last_slot];
      absent = -std::int64_t{place == 0};
    }
    right[place - 1 + ((size + 1) & absent)] = q.masses[at];
    size -= absent;
  }
  for (std::int64_t at = p.size; at < size; at += lanes<double>)
    pack<double>(p.background).store(&p_[at]);
  return size;
}

sparse::scored_pair merger::operator()(const sparse::row& p, const sparse::row& q) {
  std::int64_t size = lay_out(p, q);
  double *const left = p_.data(), *const right = q_.data();
  const double p_rest = p.background, q_rest = q.background;
  double sum = kernels_.sum_with_logs(left, right, size);
  const auto others = static_cast<double>(bins_ - size);
  if (others > 0 && p_rest != 0) {
    left[size] = p_rest;
    right[size] = q_rest;
    sum += others * kernels_.sum_with_logs(left + size, right + size, 1);
    // A measure that defers has terms in proportion to the masses, so those bins can be one.
    left[size] = times(others, p_rest);
    right[size++] = times(others, q_rest);
  }
  return {sum, kernels_.result(finish_, sum, left, right, size)};
}

}  // namespace kullback::cpu::KULLBACK_ISA
