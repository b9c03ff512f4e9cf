#pragma once

#include "kernels/math/scalar.hpp"

namespace kullback::math {

/// Diagonalises a symmetric matrix by Jacobi rotations, which keep the small eigenvalues of a badly
/// scaled one. Calls rotate(i, j, cos, sin) for each, so that the caller can turn its vectors
/// along.
KULLBACK_EITHER_SIDE
template <int n, class Rotate>
KULLBACK_HD void diagonalise(double (&a)[n][n], Rotate rotate) {
  for (int pass = 0, turned = 1; pass < 12 && turned != 0; ++pass) {
    turned = 0;
    KULLBACK_UNROLLED
    for (int i = 0; i < n; ++i) {
      KULLBACK_UNROLLED
      for (int j = i + 1; j < n; ++j) {
        if (a[i][j] * a[i][j] <= 1e-20 * abs(a[i][i] * a[j][j])) continue;
        ++turned;
        const double cotangent = (a[j][j] - a[i][i]) / (2 * a[i][j]);
        const double tangent =
            (cotangent < 0 ? -1 : 1) / (abs(cotangent) + sqrt(1 + cotangent * cotangent));
        const double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
        a[i][i] -= tangent * a[i][j];
        a[j][j] += tangent * a[i][j];
        a[i][j] = a[j][i] = 0;
        KULLBACK_UNROLLED
        for (int k = 0; k < n; ++k) {
          if (k == i || k == j) continue;
          const double along_i = a[k][i], along_j = a[k][j];
          a[k][i] = a[i][k] = cosine * along_i - sine * along_j;
          a[k][j] = a[j][k] = sine * along_i + cosine * along_j;
        }
        rotate(i, j, cosine, sine);
      }
    }
  }
}

}  // namespace kullback::math
