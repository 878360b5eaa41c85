// The elementary functions, as loop-free IR that needs no type wider than its
// argument's. Special values are C's. docs/math.md gives the error bounds.

#ifndef GRAFT_KERNELS_MATH_FUNCTIONS_H
#define GRAFT_KERNELS_MATH_FUNCTIONS_H

#include "graft/Kernels/Math/Real.h"

namespace mlir::graft::elementary {

// Exponential.cpp
Real exp(Real x);
Real exp(Pair x);
Real expm1(Real x);
Real sinh(Real x);
Real cosh(Real x);
Real tanh(Real x);

// Logarithm.cpp
Real log(Real x);
Real log1p(Real x);
Real pow(Real x, Real y);
Real asinh(Real x);
Real acosh(Real x);
Real atanh(Real x);

// Trigonometry.cpp
Real sin(Real x);
Real cos(Real x);
Real tan(Real x);
/// sin(pi x), for x in [0, 1].
Real sinPi(Real x);
Real asin(Real x);
Real acos(Real x);
Real atan(Real x);
Real atan2(Real y, Real x);

// Special.cpp
Real erf(Real x);
Real erfc(Real x);
Real lgamma(Real x);

// Remainder.cpp
Real fmod(Real x, Real y);

} // namespace mlir::graft::elementary

#endif // GRAFT_KERNELS_MATH_FUNCTIONS_H
