#include "kernels/models/formulas.hpp"

namespace kullback::formulas {

template void log_pdfs<>(const family_traits&, const values&, family::origin, double, double*, int);
template void log_masses<>(const family_traits&, const values&, family::origin, const double*,
                           double*, int);

}  // namespace kullback::formulas
