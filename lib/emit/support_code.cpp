#include "emit/support_code.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/xxhash.h>

#include <vector>

#include "support/resources.h"

namespace adgen {
namespace {

struct Piece {
  std::string file;
  std::vector<std::string> neededBy;  // names in generated code; none: always
};

// Each after those that it uses.
const std::vector<Piece>& pieces() {
  static const std::vector<Piece> kPieces = {
      {"arguments", {}},
      {"workspace", {}},
      {"call", {}},
      {"arithmetic", {"least", "greatest", "quotient", "trip_count"}},
      {"times", {"times", "Recorder"}},
      {"blank", {"Blank"}},
      {"collisions", {"never_collide"}},
      {"threads", {}},
      {"stop", {"stop", "stored", "wrapped", "Footprint", "Sum<", "WriterMark", "ReproducibleProduct"}},
      {"table", {"Sum<", "WriterMark", "ReproducibleProduct"}},
      {"sums", {"Sum<", "ReproducibleProduct"}},
      {"writers", {"WriterMark"}},
      {"wraps", {"wrapped"}},
      {"grid", {"Grid"}},
      {"box", {"box"}},
      {"rows", {"threads_for"}},
      {"packs", {"is_aligned", "atomic_add_vector"}},
      {"product_tile", {"Product<", "ReproducibleProduct"}},
      {"product", {"Product<", "ReproducibleProduct"}},
      {"reproducible_product", {"ReproducibleProduct"}},
      {"block_memory", {"clear_block", "copy_block", "SharedArray", "BlockArray"}},
      {"shuffles", {"sum_into_lanes", "shfl_", "sum_down", "sum_across"}},
      {"add_by_warp", {"add_by_warp"}},
      {"peers", {"peers_by", "any_lane", "any_among"}},
      {"ring", {"can_form_ring"}},
      {"jacobian", {"chain"}},
      {"add_anywhere", {"add_anywhere"}},
      {"block_sum", {"add_block_sum"}},
      {"tape", {"tape", "Footprint"}},
      {"checkpoints", {"Checkpoints"}},
      {"claims", {"Claims"}},
      {"atomic_take", {"atomic_take"}},
      {"copy_array", {"copy_array"}},
      {"bits", {"pack<", "piece<", "Conversions"}},
      {"in_float", {"sums_in_float", "update_in_float", "copy_of_in_float"}},
      {"journal", {"Journal", "Footprint"}},
      {"footprint", {"Footprint"}},
      {"assemble", {"assemble"}},
      {"c_call", {"CCall"}},
      {"host/spans", {"Recorder", "Sweep"}},
      {"host/reals", {"Recorder", "Sweep"}},
      {"host/uses", {"Recorder", "Sweep"}},
      {"host/queue", {"Recorder", "Sweep"}},
      {"host/run", {"Recorder", "Sweep"}},
      {"host/sweep", {"Sweep"}},
      {"host/slope", {"Recorder"}},
      {"host/schedule", {"Recorder"}},
      {"host/replay", {"Recorder"}},
      {"host/recorder", {"Recorder"}},
  };
  return kPieces;
}

// A platform may have its own version of a piece.
std::string textOf(const Piece& piece, Platform platform) {
  const std::vector<Resource> own =
      resourcesIn("templates/targets/" + std::string(nameOf(platform)) + "/" + piece.file + ".cuh");
  return std::string(own.empty() ? resource("templates/runtime/" + piece.file + ".cuh") : own.front().text);
}

// It changes whenever a piece does, so that files from different releases can be linked together.
std::string namespaceName(Platform platform) {
  std::string all = nameOf(platform);
  for (const Piece& piece : pieces()) all += textOf(piece, platform);
  return llvm::formatv("support_{0:x-8}", llvm::xxh3_64bits(all) >> 32);
}

}  // namespace

std::string supportCodeFor(const std::string& code, Platform platform) {
  const auto isUsed = [&](const std::string& name) { return code.find("adgen::" + name) != std::string::npos; };
  const std::string version = namespaceName(platform);
  std::string text =
      "#include <cmath>\n#include <cstdint>\n#include <cstdio>\n#include <cstring>\n#include <type_traits>\n\n";
  if (isUsed("CCall")) text += "#include <map>\n#include <mutex>\n\n";
  if (isUsed("Recorder") || isUsed("Sweep")) text += std::string(resource("templates/runtime/host/includes.h")) + "\n";
  text += llvm::formatv("namespace adgen {{\ninline namespace {0} {{\n", version);
  for (const Piece& piece : pieces()) {
    if (!piece.neededBy.empty() && llvm::none_of(piece.neededBy, isUsed)) continue;
    std::string guard = llvm::StringRef("ADGEN_" + version + "_" + piece.file).upper();
    std::ranges::replace(guard, '/', '_');
    text += llvm::formatv("\n#ifndef {0}\n#define {0}\n{1}#endif\n", guard, textOf(piece, platform));
  }
  return text + llvm::formatv("\n}  // namespace {0}\n}  // namespace adgen\n", version).str();
}

}  // namespace adgen
