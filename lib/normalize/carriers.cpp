#include "analysis/activity.h"
#include "normalize/normalize.h"
#include "tree/bits.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

TypePtr withScalars(const TypePtr& type, const TypePtr& scalar) {
  if (!type->element) return scalar;
  return type->isPointer() ? pointerTo(withScalars(type->element, scalar))
                           : arrayOf(withScalars(type->element, scalar), type->length);
}

class Unpacker {
 public:
  // `done` holds the carriers of earlier runs, and gains this one's.
  Unpacker(const Block& body, VarSet& done) : excluded_(done) {
    forEachStmt(body, [&](const Stmt& stmt) {
      const auto* assign = stmt.as<Assign>();
      if (stmt.as<Loop>() && declaredBy(stmt)) excluded_.insert(declaredBy(stmt));
      if (stmt.as<Invoke>() || (assign && assign->atomic)) excluded_.merge(writesOf(stmt));
    });
    // Memory that is carved into several types must keep one array for each.
    std::map<std::string, VarSet> byMemory;
    for (const Var& var : mentionsOf(body))
      if (var->isShared() && !var->root->carvedFrom.empty()) byMemory[var->root->carvedFrom].insert(var);
    for (auto& [name, arrays] : byMemory)
      if (arrays.size() > 1) excluded_.merge(arrays);
    for (std::size_t before = SIZE_MAX; before != carriers_.size();) {
      before = carriers_.size();
      forEachStmt(body, [&](const Stmt& stmt) { consider(stmt); });
    }
    for (const auto& [var, carrier] : carriers_) done.insert(var);
  }

  bool foundAny() const { return !carriers_.empty(); }

  void run(Block& body) const {
    expandEach(body, [&](Stmt stmt, Block& out) {
      const Var var = assignedBy(stmt);
      const Block floats = var && carriers_.contains(var) ? split(stmt, carriers_.at(var), out) : Block{};
      for (Expr* expr : expressionsOf(stmt)) *expr = unpacked(*expr);
      out.push_back(std::move(stmt));
      append(out, floats);
    });
  }

 private:
  struct Carrier {
    CalleePtr pack;  // that first filled it
    std::vector<Var> floats;
  };

  static Var assignedBy(const Stmt& stmt) {
    if (stmt.as<Assign>()) return targetOf(stmt)->var;
    return stmt.as<Declare>() ? declaredBy(stmt) : nullptr;
  }

  // The packing of floats that the value is, or is a copy of. Else null.
  CalleePtr packOf(const Expr& value) const {
    if (value->is(Meaning::Pack)) {
      CalleePtr inner = value->operands.size() == 1 ? packOf(value->operands[0]) : nullptr;
      if (inner && inner->whole->bytes == value->callee->whole->bytes) return inner;
      return value->callee->piece->isFloat() ? value->callee : nullptr;
    }
    if (value->var) return carriers_.contains(value->var) ? carriers_.at(value->var).pack : nullptr;
    if (value->is(ExprKind::Select))
      return packOf(value->operands[1]) ? packOf(value->operands[1]) : packOf(value->operands[2]);
    if (value->callee && value->callee->collective == Collective::Shuffle) return packOf(value->operands[1]);
    const bool isCopy = value->is(ExprKind::Detach) || (value->is(ExprKind::Cast) && value->type->isInteger() &&
                                                        value->operands[0]->type->isInteger());
    return isCopy ? packOf(value->operands[0]) : nullptr;
  }

  void consider(const Stmt& stmt) {
    const Var var = assignedBy(stmt);
    if (!var || !valueOf(stmt) || excluded_.contains(var) || carriers_.contains(var)) return;
    const CalleePtr pack = packOf(valueOf(stmt));
    const bool isOwn = var->isLocal() || var->isShared();
    const TypePtr& whole = var->scalarType();
    if (!pack || !isOwn || pack->whole->bytes != whole->bytes || sameType(pack->piece, whole)) return;
    Callee own = *pack;
    own.whole = whole;
    Carrier& carrier = carriers_[var] = {std::make_shared<const Callee>(std::move(own))};
    const TypePtr scalar = arithmeticType(pack->piece);
    const std::uint64_t count = pack->whole->bytes / pack->piece->bytes;
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::string name = var->name + (count == 1 ? "_float" : "_" + std::to_string(i));
      carrier.floats.push_back(var->isLocal() ? makeLocal(name, withScalars(var->type, scalar), var->standing)
                                              : makeSharedLike(var, name, withScalars(var->root->type, scalar)));
    }
  }

  Expr repacked(const Expr& expr) const {
    return rewrite(expr, [&](const Expr& node) {
      const auto found = node->var ? carriers_.find(node->var) : carriers_.end();
      if (found == carriers_.end()) return refolded(node);
      const auto& [pack, floats] = found->second;
      std::vector<Expr> pieces;
      for (const Var& var : floats) pieces.push_back(refTo(var, node->operands));
      return cast(packBits(pack->whole, pack->piece, std::move(pieces), pack->unknown.value().location), node->type);
    });
  }

  // Floats that are taken out of a carrier come from its own; any other use is still of its bits.
  Expr unpacked(const Expr& expr) const {
    return rewrite(expr, [&](const Expr& node) {
      const bool givesFloat = (node->is(Meaning::Pack) || node->is(Meaning::Piece)) && node->type->isFloat();
      const Expr direct = givesFloat ? repacked(node) : node;
      return direct->is(Meaning::Pack) || direct->is(Meaning::Piece) ? node : direct;
    });
  }

  static Expr pieceAt(const Expr& value, const Callee& pack, std::int64_t position, const Stmt& stmt) {
    if (value->is(ExprKind::Detach)) return detach(pieceAt(value->operands[0], pack, position, stmt));
    if (!value->callee || value->callee->collective != Collective::Shuffle)
      return pieceOf(pack.piece, pack.whole, cast(value, arithmeticType(pack.whole)), integerLiteral(position),
                     stmt.origin->location);
    std::vector<Expr> operands = value->operands;
    operands[1] = pieceAt(operands[1], pack, position, stmt);
    return call(value->callee, operands, operands[1]->type);
  }

  // What sets the carrier's floats, after the statement. What that reads is put in `out`, before.
  Block split(const Stmt& stmt, const Carrier& carrier, Block& out) const {
    const Expr value = valueOf(stmt) ? repacked(valueOf(stmt)) : nullptr, target = targetOf(stmt);
    const auto hold = [&](const Expr& expr) {
      const Var held = makeLocal("carried", expr->type, Standing::Temporary);
      out.push_back({Declare{held, expr}, stmt.origin});
      return refTo(held);
    };
    std::vector<Expr> indices, pieces;
    for (const Expr& index : target ? target->operands : std::vector<Expr>{}) indices.push_back(hold(unpacked(index)));
    for (std::int64_t i = 0; i < std::ssize(carrier.floats); ++i) {
      const Expr piece = value ? pieceAt(value, *carrier.pack, i, stmt) : nullptr;
      pieces.push_back(target ? hold(piece) : piece);
    }
    Block floats;
    for (const auto& [var, piece] : llvm::zip(carrier.floats, pieces))
      floats.push_back(target ? Stmt{Assign{refTo(var, indices), piece}, stmt.origin}
                              : Stmt{Declare{var, piece}, stmt.origin});
    return floats;
  }

  VarSet excluded_;
  VarMap<Carrier> carriers_;
};

}  // namespace

void unpackCarriers(Block& body, const Results& results) {
  // A carrier may be packed into a wider one, and the floats that come out may be carriers themselves.
  constexpr int kMostLayers = 3;
  rewrite(body, refolded);
  VarSet done;
  for (int layer = 0; layer < kMostLayers; ++layer) {
    const Unpacker unpacker(body, done);
    if (!unpacker.foundAny()) break;
    unpacker.run(body);
  }
  // Tidying keeps every store to memory.
  for (bool dropped = !done.empty(); std::exchange(dropped, false);) {
    removeDeadCode(body, results);
    VarSet read;
    forEachStmt(body, [&](const Stmt& stmt) { addOwnReads(stmt, read); });
    expandEach(body, [&](Stmt stmt, Block& out) {
      const Var stored = targetOf(stmt) ? targetOf(stmt)->var : nullptr;
      const bool isIdle = stored && stored->isShared() && done.contains(stored) && !read.contains(stored);
      if (!isIdle) out.push_back(std::move(stmt));
      dropped = dropped || isIdle;
    });
  }
}

}  // namespace adgen
