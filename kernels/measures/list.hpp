#pragma once

#include "kernels/measures/js.hpp"
#include "kernels/measures/kl.hpp"
#include "kernels/measures/reverse_kl.hpp"
#include "kernels/type_list.hpp"

namespace kullback::measure {

/// Every measure. Jobs name one by its position here.
using list = type_list<kl, reverse_kl, js>;

}  // namespace kullback::measure
