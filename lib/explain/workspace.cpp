// Puts into words what a launcher asks of its workspace. The requests are the runtime's functions that return Memory.
#include <llvm/ADT/StringExtras.h>

#include "explain/report.h"

namespace adgen::explain {
namespace {

struct Request {
  const char* name;
  const char* bytes;  // {0} is the template argument, and the operands follow
  const char* why;
  const char* advice = nullptr;
};

constexpr const char* kAvoidCopy =
    "Keep a value that the kernel stores and reads back in a local, and store it once: the adjoint then needs no copy "
    "of the array.";

constexpr Request kRequests[] = {
    {"tape", "resident_threads * {1} * sizeof({0})", "what each thread records on the way forwards"},
    {"rows", "resident_threads * {1} * {2} * sizeof({0})", "the elements that each thread's loop overwrites"},
    {"block_tape", "resident_blocks * {1} * {2} * sizeof({0})", "a shared array as it was at each trip"},
    {"block_array", "resident_blocks * {1} * sizeof({0})", "a block's array that may not fit in shared memory"},
    {"room_for", "{1} * sizeof({0})", "the old values of overwritten elements"},
    {"zeros", "{1} * sizeof({0})", "the derivative of a scratch array"},
    {"or_zeros", "({1} ? 0 : {2} * sizeof(*{1}))", "in place of an optional tangent that is null"},
    {"poisoned", "{1} * sizeof({0})", "a copy of an output that is read back", kAvoidCopy},
    {"copy_of", "{2} * sizeof(*{1})", "a copy for the adjoint to change, since the caller's array must stay",
     kAvoidCopy},
    {"copy_of_in_float", "{2} * 2 * sizeof(*{1})", "such a copy of a 16-bit array, in float", kAvoidCopy},
    {"update_in_float", "{2} * 4 * sizeof(*{1})", "a 16-bit adjoint in float, so that it is rounded once"},
    {"sums_in_float", "{2} * 2 * sizeof(*{1})", "a 16-bit gradient's terms, summed in float and rounded once"},
    {"sums_for", "sums_for<{0}>({1}, {2}, {3}).bytes", "an exact sum for each element that threads share"},
    {"sums_for_previous", "sums_for_previous<{0}>({1}, {2}).bytes", "such sums for an adjoint in the workspace"},
    {"writer_marks", "({1} - {2} + 4) * 8", "which thread stored each element"},
    {"claims", "(({1} - {2}) / 1024 + 1) * 128", "a bit for each element that may be stored twice",
     "Store each element of an output once, at an index that differs from thread to thread: its seed then needn't be "
     "claimed."},
};

std::string filled(llvm::StringRef form, const std::array<std::string, 4>& values) {
  std::string text;
  for (std::size_t at = 0; (at = form.find('{')) != llvm::StringRef::npos; form = form.substr(at + 3))
    text += form.take_front(at).str() + values.at(form[at + 1] - '0');
  return text + form.str();
}

std::string asFactor(const Expr& expr) {
  const std::string text = inLauncher(expr);
  const bool isWhole = expr->is(ExprKind::Call) || text.find_first_of("+-?/%<>&|") == std::string::npos;
  return isWhole ? text : "(" + text + ")";
}

}  // namespace

void addWorkspace(const AdjointKernel& kernel, const Location& function, PathReport& report) {
  for (const KernelParameter& parameter : kernel.parameters) {
    const Expr& value = parameter.value;
    if (!value->callee || value->type->name != "adgen::Memory") continue;
    llvm::StringRef callee = value->callee->name;
    if (!callee.consume_front("adgen::")) {  // a member of a Product
      report.pieces.push_back({parameter.root->name, callee.str() + "().bytes",
                               "an element for each sum of the matrix product, and any exact sums for its factors"});
      continue;
    }
    const auto [name, type] = callee.split('<');
    if (name == "walk_grid" || name == "shared_array") continue;
    const Request* request = std::ranges::find(kRequests, name, &Request::name);
    if (request == std::end(kRequests)) throw std::logic_error("no words for the workspace request " + name.str());
    std::array<std::string, 3> operands = {"0", "0", "0"};
    llvm::transform(value->operands, operands.begin(), asFactor);
    report.pieces.push_back(
        {parameter.root->name,
         filled(request->bytes, {type.substr(0, type.size() - 1).str(), operands[0], operands[1], operands[2]}),
         request->why});
    if (request->advice) report.advise(function, request->advice);
  }
  report.workspace =
      report.pieces.empty() ? "0" : llvm::join(llvm::map_range(report.pieces, std::mem_fn(&PieceReport::bytes)), " + ");
}

}  // namespace adgen::explain
