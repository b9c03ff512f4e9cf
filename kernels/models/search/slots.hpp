#pragma once

#include <new>

#include "kernels/models/formulas.hpp"
#include "kernels/models/jobs.hpp"
#include "kernels/models/search/descent.hpp"

namespace kullback {

/// One data set's descents, between the rounds in which a back end runs them all to their ends.
class descent_slots {
 public:
  KULLBACK_HD descent_slots(const fit_job& job, std::int64_t set)
      : job_(job), set_(set), slots_(job.descents + set * job.slots) {}

  KULLBACK_HD descent& operator[](int slot) const { return slots_[slot]; }

  /// Fills the next slot.
  KULLBACK_HD_OUTLINED descent& add(std::int64_t set, const coordinates& space,
                                    descent::scouting plan = {0, 0}) {
    return *new (slots_ + filled_++) descent(set, space, plan);
  }
  /// Empties the slots that `add` has not filled.
  KULLBACK_HD void clear_rest() const {
    for (int slot = filled_; slot < job_.slots; ++slot) slots_[slot].state = descent::phase::unused;
  }

  /// Whether its end counts as a minimum of the whole data set.
  KULLBACK_HD_OUTLINED bool admits(const descent& found) const {
    const cell_set& data = job_.cells.sets[set_];
    const family::observed sample{job_.cells.points_of(data), data.points};
    return formulas::of_search(job_.fit.family.code, [&]<class Search>(Search) {
      return Search::collapse.empty() ||
             Search::admits(found.space(found.position), job_.fit.constrained, sample);
    });
  }

  /// The best end so far, or null if none counts. One on a thinned copy only says where to look.
  KULLBACK_HD_OUTLINED const descent* best() const {
    // A search that is stuck in a minimum's basin does not outrank one that reached it.
    const auto handicapped = [](const descent& found) {
      return found.value +
             (found.state == descent::phase::converged ? 0 : tolerance::defeated_gain);
    };
    const descent* least =
        job_.earlier != nullptr && job_.earlier[set_].used() ? job_.earlier + set_ : nullptr;
    for (int slot = 0; slot < job_.slots; ++slot) {
      const descent& found = slots_[slot];
      if (!found.used() || found.set != set_) continue;
      if ((least == nullptr || handicapped(found) < handicapped(*least) - tolerance::rounding) &&
          admits(found))
        least = &found;
    }
    return least;
  }

  /// The same, moved out of the slots so that they can be filled again.
  KULLBACK_HD const descent* set_best_aside() const {
    const descent* least = best();
    if (least == nullptr) return nullptr;
    return &(job_.earlier[set_] = *least);
  }

 private:
  const fit_job& job_;
  std::int64_t set_;
  descent* slots_;
  int filled_ = 0;
};

}  // namespace kullback
