#include "kernels/families/list.hpp"
#include "tests/models/samples.hpp"

namespace kullback::testing {

std::vector<example> examples() {
  std::vector<example> all;
  family::list::for_each([&]<class Family>(Family) {
    example& each = all.emplace_back(example{Family::name, {}});
    for (int i = 0; i < std::ssize(Family::parameters); ++i)
      each.parameters.emplace_back(Family::parameters[i].name, Family::example[i]);
  });
  return all;
}

}  // namespace kullback::testing
