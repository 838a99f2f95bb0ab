// CUDA's mathematical functions, in double. templates/check/libdevice.cuh builds every other spelling from these.
#include <boost/math/special_functions/cos_pi.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/sin_pi.hpp>

#include <cmath>
#include <limits>
#include <numbers>

#include "executor/symbols.h"

namespace adgen::executor {
namespace {

namespace policies = boost::math::policies;

// As in C, a bad argument gives NaN or infinity.
constexpr policies::policy<policies::domain_error<policies::ignore_error>,
                           policies::overflow_error<policies::ignore_error>,
                           policies::rounding_error<policies::ignore_error>>
    kQuiet;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Boost counts whole turns in an int.
double sinPi(double x) { return std::isfinite(x) ? boost::math::sin_pi(std::fmod(x, 2), kQuiet) : kNan; }
double cosPi(double x) { return std::isfinite(x) ? boost::math::cos_pi(std::fmod(x, 2), kQuiet) : kNan; }
double erfInverse(double x) { return std::isnan(x) ? x : boost::math::erf_inv(x, kQuiet); }
double erfcInverse(double x) { return std::isnan(x) ? x : boost::math::erfc_inv(x, kQuiet); }

double erfcScaled(double x) {
  constexpr double kLargestDirect = 100;  // beyond it erfc underflows, even in long double
  const long double square = static_cast<long double>(x) * x;
  if (!(x > kLargestDirect)) return static_cast<double>(std::exp(square) * std::erfc(static_cast<long double>(x)));
  const double t = 0.5 / x / x;
  return std::numbers::inv_sqrtpi / x * (1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t))));
}

double besselI(double order, double x) {
  constexpr double kOverflow = 714;
  if (!(std::fabs(x) < kOverflow)) return std::fabs(x) * std::numeric_limits<double>::infinity();
  return static_cast<double>(std::cyl_bessel_il(order, std::fabs(x)));
}

double besselI0(double x) { return besselI(0, x); }
double besselI1(double x) { return std::copysign(besselI(1, x), x); }

// A step rather than a result, which would round away what a promoted float holds.
double stepToNextFloat(double x, double toward) {
  const auto narrow = static_cast<float>(x);
  return std::isinf(narrow) ? 0 : static_cast<double>(std::nextafter(narrow, static_cast<float>(toward))) - narrow;
}

int quotientBits(double x, double y) {
  int quotient = 0;
  std::remquo(x, y, &quotient);
  return quotient;
}

template <class Function>
Symbol named(const char* name, Function* function) {
  return {std::string("adgen_math_") + name, function};
}

}  // namespace

std::vector<Symbol> mathSymbols() {
  const auto unary = named<double(double)>;
  const auto binary = named<double(double, double)>;
  return {
      unary("acos", ::acos),
      unary("acosh", ::acosh),
      unary("asin", ::asin),
      unary("asinh", ::asinh),
      unary("atan", ::atan),
      unary("atanh", ::atanh),
      unary("cbrt", ::cbrt),
      unary("ceil", ::ceil),
      unary("cos", ::cos),
      unary("cosh", ::cosh),
      unary("cospi", cosPi),
      unary("cyl_bessel_i0", besselI0),
      unary("cyl_bessel_i1", besselI1),
      unary("erf", ::erf),
      unary("erfc", ::erfc),
      unary("erfcinv", erfcInverse),
      unary("erfcx", erfcScaled),
      unary("erfinv", erfInverse),
      unary("exp", ::exp),
      unary("exp10", ::exp10),
      unary("exp2", ::exp2),
      unary("expm1", ::expm1),
      unary("floor", ::floor),
      unary("j0", ::j0),
      unary("j1", ::j1),
      unary("lgamma", ::lgamma),
      unary("log", ::log),
      unary("log10", ::log10),
      unary("log1p", ::log1p),
      unary("log2", ::log2),
      unary("logb", ::logb),
      unary("rint", ::rint),
      unary("round", ::round),
      unary("sin", ::sin),
      unary("sinh", ::sinh),
      unary("sinpi", sinPi),
      unary("tan", ::tan),
      unary("tanh", ::tanh),
      unary("tgamma", ::tgamma),
      unary("trunc", ::trunc),
      unary("y0", ::y0),
      unary("y1", ::y1),
      binary("atan2", ::atan2),
      binary("fdim", ::fdim),
      binary("fmod", ::fmod),
      binary("hypot", ::hypot),
      binary("nextafter", ::nextafter),
      binary("pow", ::pow),
      binary("remainder", ::remainder),
      binary("float_step", stepToNextFloat),
      named<double(double, double, double)>("fma", ::fma),
      named<double(int, double)>("jn", ::jn),
      named<double(int, double)>("yn", ::yn),
      named<double(double, int)>("ldexp", ::ldexp),
      named<int(double)>("ilogb", ::ilogb),
      named("quotient_bits", quotientBits),
  };
}

}  // namespace adgen::executor
