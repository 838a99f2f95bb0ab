// Expressions: immutable, typed, and free of side effects unless a callee says otherwise.
//
// Every conversion is explicit, so both operands of an arithmetic operator or comparison have one type. Signed
// integers are taken not to overflow. Only Select, && and || leave an operand unevaluated.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/diagnostic.h"
#include "tree/variable.h"

namespace adgen {

struct Expression;
using Expr = std::shared_ptr<const Expression>;
struct Function;
struct Operation;

// A call that threads make together. It is the whole value of a Declare of a Named local, so that it is never moved.
enum class Collective : std::uint8_t {
  None,
  Shuffle,    // (mask, value, lane, width): hands each lane the value of another, or the sum of several
  WarpVote,   // (mask, ...): combines what the lanes of the mask pass
  BlockVote,  // (predicate): the same across the block
};

// What a call stands for, if a pass must know.
enum class Meaning : std::uint8_t {
  Function,
  Pack,       // the value whose bits are those of the operands: see bits.h
  Piece,      // (whole, position): the reverse
  Round,      // (value): to a narrow type
  Stored,     // (value, element): marks where the reversed body leaves a store out
  Tie,        // these four join a supplied adjoint to the code around it: see supplied.h
  TakeSeeds,  //
  Pull,       //
  Link,       //
  Fence,      // orders accesses to memory, so no load may pass it
};

// What a call calls. With neither partials, a body nor `unknown`, its result has no derivative.
struct Callee {
  std::string name;               // as generated code spells it
  std::vector<std::string> form;  // the text before, between and after the operands, if that is no plain call
  Meaning meaning = Meaning::Function;
  TypePtr whole, piece;  // of a Pack or Piece, as the source has them; `whole` is also what a Round rounds to

  // A rule: a partial for each argument, or null, in terms of these stand-ins.
  std::vector<Var> arguments;
  Var result;
  std::vector<Expr> partials;

  std::shared_ptr<const Function> body;        // a helper that gets an adjoint of its own
  std::shared_ptr<const Operation> operation;  // what host code asks of the GPU: see host.h
  std::optional<Diagnostic> unknown;           // why its derivative isn't known
  bool hasEffects = false;                     // must run once, where it stands
  bool isUnrepeatable = false;                 // not even that: it is refused as `unknown` if the adjoint needs it
  bool readsPosition = false;                  // it asks which thread runs it, though no operand shows that

  Collective collective = Collective::None;
  std::string transpose;  // a shuffle's adjoint, if all lanes are known to pass it the same lane and width
};
using CalleePtr = std::shared_ptr<const Callee>;

enum class ExprKind : std::uint8_t {
  Literal,
  Ref,  // `var`, indexed by the operands; with none, an array as a whole
  Unary,
  Binary,
  Select,
  Cast,
  Call,
  Detach,  // its operand's value without its derivative
};

// clang-format off
enum class Op : std::uint8_t {
  None,
  Negate, Not, Complement, Address,
  Add, Subtract, Multiply, Divide, Remainder, BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight,
  Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual,
  And, Or,
};
// clang-format on

struct Expression {
  ExprKind kind = ExprKind::Literal;
  TypePtr type;
  std::vector<Expr> operands;
  Op op = Op::None;
  Var var;
  CalleePtr callee;
  double real = 0;                   // of a floating-point literal
  std::int64_t integer = 0;          // of any other
  std::string spelling;              // of a literal that has a name
  bool isTemplateParameter = false;  // of a literal: its value is only a typical one
  bool keepsShape = false;           // it is an atomic's outcome, and is neither folded nor shared

  // These sum up the whole tree below, so that no pass need walk it for them.
  bool holdsEffects = false;
  unsigned height = 1;
  std::size_t shapeHash = 0;  // the same for expressions that are `equal`

  bool is(ExprKind k) const { return kind == k; }
  bool is(Op o) const { return op == o; }
  bool is(Meaning m) const { return callee && callee->meaning == m; }
};

bool isComparison(Op op);
const char* symbolOf(Op op);
// The binary operator that C++ spells this way, or None.
Op binaryOpFor(const std::string& symbol);

Expr literal(double value, const TypePtr& type);
Expr integerLiteral(std::int64_t value, const TypePtr& type = intType());
Expr boolLiteral(bool value);
Expr named(const Expr& constant, std::string spelling, bool isTemplateParameter = false);
// Text that adgen doesn't look into, such as a `size` expression.
Expr verbatim(std::string text, TypePtr type);
Expr refTo(const Var& var, std::vector<Expr> indices = {});
// These fold constant integer and logical operands, and leave floating-point arithmetic as it is.
Expr unary(Op op, const Expr& operand);
Expr binary(Op op, const Expr& left, const Expr& right);
Expr select(const Expr& condition, const Expr& then, const Expr& otherwise);
Expr cast(const Expr& operand, const TypePtr& type);
Expr call(CalleePtr callee, std::vector<Expr> arguments, TypePtr type);
// A call of one of adgen's own support functions, or of a CUDA function with no derivative.
Expr call(std::string name, std::vector<Expr> arguments, TypePtr type, bool hasEffects = false);
Expr detach(const Expr& operand);
// `target op term`, as an atomic leaves it: see keepsShape.
Expr atomicOutcome(Op op, const Expr& target, const Expr& term);
// The same node over other operands.
Expr withOperands(const Expr& expr, std::vector<Expr> operands);

// The value of a literal that has no name.
std::optional<double> plainValue(const Expr& expr);
// The value of an integer expression of literals, named or not.
std::optional<std::int64_t> constantOf(const Expr& expr);
bool isZero(const Expr& expr);
bool isOne(const Expr& expr);
bool isLazy(const Expr& expr);      // only its first operand is sure to be evaluated
bool isVariable(const Expr& expr);  // a Ref with no index
bool equal(const Expr& a, const Expr& b);
bool equal(const std::vector<Expr>& a, const std::vector<Expr>& b);
unsigned sizeOf(const Expr& expr);  // in nodes
// A name for a local that holds this element: "x_i" for x[i].
std::string elementName(const Expr& element);
// Whether every value of `from` survives conversion to `to`.
bool widens(const TypePtr& from, const TypePtr& to);

}  // namespace adgen
