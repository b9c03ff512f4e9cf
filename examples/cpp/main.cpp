// Compares two histograms and fits a Poisson. Exits with 1 unless both answers are the known ones.
#include <array>
#include <cmath>
#include <iostream>
#include <kullback/kullback.hpp>

int main() try {
  kullback::context context;

  const std::array<double, 3> p{10, 40, 50}, q{80, 15, 5};
  double bits = 0;
  kullback::divergence(context, {p.data(), 1, 3}, {q.data(), 1, 3}, {&bits, 1}, {.base = 2});
  std::cout << "KL " << bits << " bits on " << context.last_device() << '\n';

  // Deaths by horse kick in a Prussian cavalry corps in a year (von Bortkiewicz, 1898).
  const std::array<double, 5> deaths{0, 1, 2, 3, 4}, years{109, 65, 22, 3, 1};
  const auto fitted = kullback::fit(context, kullback::counts{deaths, years}, "poisson");
  const double rate = fitted.parameters["lambda"];
  std::cout << "lambda " << rate << " +- " << fitted.standard_errors["lambda"] << '\n';

  return std::abs(bits - 1.92697904715522) < 1e-11 && std::abs(rate - 0.61) < 1e-6 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
