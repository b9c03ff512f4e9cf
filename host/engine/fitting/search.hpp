#pragma once

#include "host/engine/fitting/fit_setup.hpp"
#include "kernels/models/descent.hpp"

namespace kullback {

/// Roughly what one CPU thread takes for a search that visits so many cells.
inline double seconds_to_descend(int free, std::int64_t points, std::int64_t intervals) {
  constexpr double usual_rounds = 12;
  return usual_rounds * (300e-9 + descent::width(free) * seconds_per_candidate(points, intervals));
}

/// Finds each data set's global minimum. The sets may be moved, and thinned copies added.
class minimum_search {
 public:
  minimum_search(context& engine, const fit_setup& setup, cell_store& store);

  /// The descent that ended best, or null if every one collapsed onto a point.
  const descent* best(std::int64_t set) const { return best_[set]; }
  /// What to add to a descent's locations.
  double centre(std::int64_t set) const { return centres_[set]; }

 private:
  void start();
  void try_likeliest();
  void polish();
  void try_kinks();
  bool admissible(const descent& found) const;
  bool better(const descent& a, const descent& b) const;
  std::span<const descent> descents_of(std::int64_t set) const;
  void run(std::span<descent> descents, const scoring& scoring);
  /// Runs descents, and keeps each set's best so far.
  void descend(std::span<descent> descents);

  context& engine_;
  const fit_setup& setup_;
  cell_store& store_;
  std::int64_t sets_;
  std::vector<double> centres_;
  std::vector<std::int64_t> searched_;  // For each set: itself, or its thinned copy.
  std::vector<descent> descents_, from_likeliest_, polished_, on_kinks_, beside_kinks_;
  std::vector<std::int64_t> first_descent_;
  std::vector<const descent*> best_;
};

}  // namespace kullback
