#include "check/agreement.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "check/derivatives.h"

namespace adgen::checking {
namespace {

using adgen_check::Buffer;

bool match(const Signature& a, const Signature& b) {
  const auto place = [](const Signature& own) {
    return std::tuple(own.kernelLocation.file, own.kernelLocation.line, own.kernelLocation.column, own.templateSuffix(),
                      own.parameters.size());
  };
  const auto terms = [](const Argument* own) { return std::tuple(own->name, own->role, own->size.has_value()); };
  return place(a) == place(b) && std::ranges::equal(a.arguments(), b.arguments(), {}, terms, terms);
}

}  // namespace

int reverseOf(const Signature& signature, const std::vector<Signature>& signatures) {
  const auto found = llvm::find_if(signatures, [&](const Signature& other) {
    return signature.mode == Mode::Forward && other.mode == Mode::Reverse && match(signature, other);
  });
  return found == signatures.end() ? -1 : static_cast<int>(found - signatures.begin());
}

void shareCases(std::vector<Signature>& signatures) {
  for (Signature& tangent : signatures) {
    const int partner = reverseOf(tangent, signatures);
    if (partner < 0) continue;
    if (tangent.checks.empty()) tangent.checks = signatures[partner].checks;
    if (signatures[partner].checks.empty()) signatures[partner].checks = tangent.checks;
  }
}

Agreement::Agreement(const CasePlan& plan, const Trial& forward, const Differences& differences,
                     const std::vector<std::vector<Difference>>& taken, const std::vector<double>& seeds) {
  std::vector<std::pair<const Argument*, Buffer>> tangents, adjoints;
  std::size_t tangentBuffers = forward.buffers.size();
  for (const auto [active, along] : llvm::zip_equal(differences.actives(), taken)) {
    Buffer tangent = derivativeBuffer(active, forward);
    Buffer adjoint = tangent;
    Product& direction = products_[1].emplace_back(Product{forward.buffers.size() + adjoints.size()});
    for (const Term& step : along.empty() ? std::vector<Term>{} : along.front().steps) {
      step.real.write(tangent.bytes.data(), step.weight / kRelativeStep);
      direction.weights.push_back({step.real, step.real.read(tangent.bytes.data())});
    }
    if (active.isOutput()) {
      Product& seed = products_[0].emplace_back(Product{tangentBuffers});
      for (const auto [number, real] : llvm::enumerate(active.reals)) {
        const bool isFinite = std::isfinite(real.read(differences.results()[active.position].data()));
        const double weight = isFinite ? seeds[active.firstOutput + number] : 0;
        real.write(adjoint.bytes.data(), weight);
        if (weight != 0) seed.weights.push_back({real, weight});
      }
    }
    tangentBuffers += active.argument->isArray() ? 1 : 0;
    tangents.emplace_back(active.argument, std::move(tangent));
    adjoints.emplace_back(active.argument, std::move(adjoint));
  }
  trials_ = {withDerivatives(forward, plan, Mode::Forward, std::move(tangents)),
             withDerivatives(forward, plan, Mode::Reverse, std::move(adjoints))};
  trials_[1].signature = plan.partnerNumber;
  for (const auto [position, array] : llvm::enumerate(plan.arrays))
    if (const Argument* own = plan.partner->findArgument(array.first().name); own && own->saved)
      trials_[1].buffers[position].bytes = differences.results()[position];
  for (Trial& trial : trials_)
    for (Buffer& buffer : trial.buffers) buffer.duty = adgen_check::Duty::None;
}

double Agreement::errorIn(const std::array<adgen_check::Result, 2>& results) const {
  std::array<double, 2> sums{};
  double size = 0;
  for (const auto [sum, products, result] : llvm::zip_equal(sums, products_, results))
    for (const Product& product : products)
      for (const Term& weight : product.weights) {
        const double term = weight.weight * weight.real.read(result.buffers[product.buffer].data());
        sum += term;
        size = std::hypot(size, term);
      }
  return sums[0] == sums[1] ? 0 : std::fabs(sums[0] - sums[1]) / size;
}

}  // namespace adgen::checking
