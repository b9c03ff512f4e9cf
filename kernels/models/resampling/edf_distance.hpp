#pragma once

#include "kernels/models/results/law.hpp"

// The distance between a sample's distribution function E and a model's F. As a function of u = F,
// E is made of straight pieces, which are integrated exactly:
//
//     ks = max |E - u|,    cvm = n ∫ (E - u)^2 du,    ad = n ∫ (E - u)^2 / (u (1 - u)) du

namespace kullback {

/// A value of u, with the logarithms that keep its digits near 0 and 1.
struct model_share {
  double below, log_below = 0, log_above = 0;

  KULLBACK_HD static model_share at(double below) {
    return {below, math::log(below), math::log1p(-below)};
  }
};

class edf_distance {
 public:
  KULLBACK_HD explicit edf_distance(edf_statistic statistic) : statistic_(statistic) {}

  KULLBACK_HD bool needs_logarithms() const { return statistic_ == edf_statistic::ad; }

  /// A piece, over which E goes from `start` to `end`.
  KULLBACK_HD void add(model_share from, model_share to, double start, double end) {
    const double first = start - from.below, last = end - to.below, width = to.below - from.below;
    const double mean_square = (first * first + first * last + last * last) / 3;
    if (statistic_ == edf_statistic::ks) {
      sum_ = math::max(sum_, math::max(math::abs(first), math::abs(last)));
    } else if (statistic_ == edf_statistic::cvm) {
      sum_ += width * mean_square;
    } else if (start == end) {
      // An observation on the very end of the model, such as a Pareto's least, adds nothing there.
      sum_ += finite(start * start * (to.log_below - from.log_below)) +
              finite((1 - start) * (1 - start) * (from.log_above - to.log_above)) - width;
    } else {
      // With the weight at the middle, since 1 / (u (1 - u)) = 1 / u + 1 / (1 - u).
      sum_ += mean_square * (over_middle(to.log_below - from.log_below) +
                             over_middle(from.log_above - to.log_above));
    }
  }

  KULLBACK_HD double value(double sample_size) const {
    return statistic_ == edf_statistic::ks ? sum_ : sample_size * math::max(sum_, 0.);
  }

 private:
  KULLBACK_HD static double finite(double term) {
    return math::abs(term) < math::infinity ? term : 0;
  }
  /// (b - a) / ((a + b) / 2), from log(b / a).
  KULLBACK_HD static double over_middle(double growth) { return finite(2 * std::tanh(growth / 2)); }

  edf_statistic statistic_;
  double sum_ = 0;
};

/// Takes the corners of E in rising order, and finds F at several of them at a time.
class edf_walk {
 public:
  /// Without `from_start`, the distance leaves out all before the first corner.
  KULLBACK_HD edf_walk(const law& model, edf_statistic statistic, bool from_start = true)
      : model_(model), distance_(statistic), counts_piece_(from_start) {
    edges_[0] = model.covered().lower;
  }

  /// Just below `edge`, E reaches `arriving`; it goes on from `leaving`.
  KULLBACK_HD_OUTLINED void corner(double edge, double arriving, double leaving) {
    edge = math::min(edge, model_.covered().upper);
    if (edge <= edges_[size_]) {
      leaving_[size_] = leaving;
      counts_piece_ = counts_piece_ || size_ == 0;
      return;
    }
    if (size_ == at_once) flush();
    arriving_[size_++] = arriving;
    edges_[size_] = edge;
    leaving_[size_] = leaving;
  }

  /// Without `to_end`, the distance leaves out all after the last corner.
  KULLBACK_HD double finish(double sample_size, bool to_end = true) {
    if (to_end) corner(math::infinity, 1, 1);
    flush();
    return distance_.value(sample_size);
  }

 private:
  static constexpr int at_once = 32;

  KULLBACK_HD_OUTLINED void flush() {
    const int inner = size_ - (edges_[size_] == model_.covered().upper ? 1 : 0);
    double log_masses[at_once];
    if (inner > 0) model_.log_masses(edges_, log_masses, inner);
    for (int i = 0; i < size_; ++i) {
      const model_share next =
          i < inner ? share_at(edges_[i + 1], log_masses[i]) : model_share{1, 0, -math::infinity};
      if (counts_piece_) distance_.add(reached_, next, leaving_[i], arriving_[i]);
      counts_piece_ = true;
      reached_ = next;
    }
    edges_[0] = edges_[size_];
    leaving_[0] = leaving_[size_];
    size_ = 0;
  }

  KULLBACK_HD model_share share_at(double edge, double log_mass) const {
    const double below = math::min(reached_.below + math::exp(log_mass), 1.);
    if (!distance_.needs_logarithms()) return {below};
    model_share share = model_share::at(below);
    if (below < 1e-200) share.log_below = model_.log_mass(-math::infinity, edge);
    if (below > 0.999) share.log_above = model_.log_mass(edge, math::infinity);
    return share;
  }

  const law& model_;
  edf_distance distance_;
  bool counts_piece_;
  model_share reached_{0, -math::infinity, 0};
  int size_ = 0;
  double edges_[at_once + 1], leaving_[at_once + 1] = {}, arriving_[at_once];
};

}  // namespace kullback
