#include "kernels/families/list.hpp"
#include "kernels/formula/language/syntax.hpp"

namespace kullback::formula {

std::span<const callable_family> callable_families() {
  static const auto& all = *[] {
    auto* table = new std::vector<callable_family>;
    family::list::for_each([&]<class Family>(Family) {
      table->push_back({Family::name, Family::support, {}, {}});
      for (const family::parameter& each : Family::parameters) {
        table->back().parameter_names.push_back(each.name);
        table->back().domains.push_back(each.domain);
      }
    });
    return table;
  }();
  return all;
}

}  // namespace kullback::formula
