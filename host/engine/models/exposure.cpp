#include "kullback/exposure.hpp"

#include "host/engine/fail.hpp"
#include "host/engine/models/distribution.hpp"
#include "kernels/models/formulas.hpp"

namespace kullback {

model with_exposure(const model& model, double exposure) {
  const distribution checked(model);
  const family_definition& family = checked.family;
  if (family.traits.exposed_position < 0) fail("{} takes no exposure", family.name);
  if (!(exposure >= 0 && exposure < math::infinity))
    fail("an exposure must be finite and not negative, not {}", exposure);
  return {family.key, family.named(formulas::exposed_to(family.traits, checked.theta, exposure)),
          model.truncate};
}

}  // namespace kullback
