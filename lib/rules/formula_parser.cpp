#include "rules/formula_parser.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SaveAndRestore.h>

#include <array>
#include <cmath>

namespace adgen {
namespace {

using Kind = Formula::Kind;

// Every later pass recurses over the formula, so its height is bounded here.
constexpr unsigned kDeepestNesting = 100;

struct BinaryOperator {
  llvm::StringLiteral spelling;
  int precedence;
};

// "<=" stands before "<", which it starts with.
constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({
    {"||", 1},
    {"&&", 2},
    {"==", 3},
    {"!=", 3},
    {"<=", 4},
    {">=", 4},
    {"<", 4},
    {">", 4},
    {"+", 5},
    {"-", 5},
    {"*", 6},
    {"/", 6},
    {"%", 6},
});

struct NamedConstant {
  llvm::StringLiteral name;
  llvm::StringLiteral digits;
};

constexpr auto kNamedConstants = std::to_array<NamedConstant>({
    {"M_E", "2.718281828459045"},
    {"M_LOG2E", "1.4426950408889634"},
    {"M_LOG10E", "0.4342944819032518"},
    {"M_LN2", "0.6931471805599453"},
    {"M_LN10", "2.302585092994046"},
    {"M_PI", "3.141592653589793"},
    {"M_PI_2", "1.5707963267948966"},
    {"M_PI_4", "0.7853981633974483"},
    {"M_1_PI", "0.3183098861837907"},
    {"M_2_PI", "0.6366197723675814"},
    {"M_2_SQRTPI", "1.1283791670955126"},
    {"M_SQRT2", "1.4142135623730951"},
    {"M_SQRT1_2", "0.7071067811865476"},
});

const NamedConstant* findConstant(llvm::StringRef name) {
  for (const NamedConstant& constant : kNamedConstants)
    if (constant.name == name) return &constant;
  return nullptr;
}

bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

bool isTypeName(llvm::StringRef word) { return word == "float" || word == "double" || word == "int"; }

Formula number(llvm::StringRef digits) {
  Formula formula{.kind = Kind::Number, .text = digits.str(), .isWhole = llvm::all_of(digits, llvm::isDigit)};
  llvm::to_float(digits, formula.value);
  return formula;
}

template <typename... Operands>
Formula operation(Kind kind, llvm::StringRef text, Operands... operands) {
  Formula formula{.kind = kind, .text = text.str()};
  (formula.operands.push_back(std::move(operands)), ...);
  return formula;
}

// Recursive descent. `rest_` never starts with a space.
class FormulaParser {
 public:
  FormulaParser(llvm::StringRef text, const std::vector<std::string>& arguments,
                llvm::function_ref<Location(std::size_t)> locate)
      : text_(text), rest_(text.ltrim()), arguments_(arguments), locate_(locate) {}

  Formula parse() {
    Formula formula = parseSelect();
    if (!rest_.empty())
      fail(rest_, "expected an operator or the end of the formula",
           "the operators are + - * / % < <= > >= == != && || ! and ?:; write a power as pow(x, y)");
    return formula;
  }

 private:
  Formula parseSelect() {
    Formula condition = parseBinary(1);
    if (!accept("?")) return condition;
    const llvm::SaveAndRestore restore(depth_);
    descend();
    Formula chosen = parseSelect();
    expect(":");
    return operation(Kind::Select, "", std::move(condition), std::move(chosen), parseSelect());
  }

  Formula parseBinary(int weakest) {
    const llvm::SaveAndRestore restore(depth_);
    Formula left = parseUnary();
    while (const BinaryOperator* op = acceptBinary(weakest)) {
      descend();
      left = operation(Kind::Binary, op->spelling, std::move(left), parseBinary(op->precedence + 1));
    }
    return left;
  }

  Formula parseUnary() {
    const llvm::SaveAndRestore restore(depth_);
    descend();
    rejectIncrement();
    if (accept("+")) return parseUnary();
    if (accept("-")) return operation(Kind::Unary, "-", parseUnary());
    if (accept("!")) return operation(Kind::Unary, "!", parseUnary());
    if (const std::optional<llvm::StringRef> type = acceptCast()) return operation(Kind::Cast, *type, parseUnary());
    if (rest_.starts_with("(")) return parseParenthesised();
    if (rest_.find_first_of(".0123456789") == 0) return parseNumber();
    return parseNamed();
  }

  Formula parseParenthesised() {
    expect("(");
    Formula inner = parseSelect();
    expect(")");
    return inner;
  }

  Formula parseNumber() {
    static const llvm::Regex token("^([eE][-+]|[0-9A-Za-z_.])+");
    static const llvm::Regex decimal(
        R"(^(0|[1-9][0-9]*|(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)[fF]?)$)");
    llvm::SmallVector<llvm::StringRef> matches;
    token.match(rest_, &matches);
    const llvm::StringRef written = take(matches.front().size());
    if (!decimal.match(written))
      fail(written, quote(written.str()) + " is not a decimal number", "write a number such as 2, 0.5 or 1e-3");
    Formula formula = number(written.rtrim("fF"));
    if (std::isinf(formula.value))
      fail(written, quote(written.str()) + " is too large", "write a number that a double can hold");
    return formula;
  }

  Formula parseNamed() {
    const llvm::StringRef start = rest_;
    const std::string name = parseQualifiedName();
    if (name == "static_cast") return parseStaticCast();
    if (isTypeName(name)) return operation(Kind::Cast, name, parseParenthesised());
    if (accept("(")) return parseCall(name);
    if (name == "result") return {.kind = Kind::Result};
    if (const NamedConstant* constant = findConstant(name)) return number(constant->digits);
    const auto argument = llvm::find(arguments_, name);
    if (argument == arguments_.end())
      fail(start, "unknown identifier " + quote(name),
           "a formula can use " + llvm::join(arguments_, ", ") + ", result, and constants such as M_PI");
    return {.kind = Kind::Argument, .text = name, .argument = static_cast<unsigned>(argument - arguments_.begin())};
  }

  std::string parseQualifiedName() {
    accept("::");
    std::string name;
    while (true) {
      if (!isIdentifier(nextWord()))
        fail(rest_, "expected a number, a name or '('", "complete the formula; it must be one CUDA expression");
      name += take(nextWord().size());
      if (!accept("::")) return name;
      name += "::";
    }
  }

  Formula parseStaticCast() {
    expect("<");
    const llvm::StringRef type = take(nextWord().size());
    if (!isTypeName(type)) fail(type, "a formula can't cast to this type", "cast to float, double or int");
    expect(">");
    return operation(Kind::Cast, type, parseParenthesised());
  }

  Formula parseCall(const std::string& name) {
    Formula call = operation(Kind::Call, name);
    if (accept(")")) return call;
    do {
      call.operands.push_back(parseSelect());
    } while (accept(","));
    expect(")");
    return call;
  }

  std::optional<llvm::StringRef> acceptCast() {
    const llvm::StringRef start = rest_;
    if (accept("(")) {
      const llvm::StringRef type = take(nextWord().size());
      if (isTypeName(type) && accept(")")) return type;
    }
    rest_ = start;
    return std::nullopt;
  }

  const BinaryOperator* acceptBinary(int weakest) {
    rejectIncrement();
    for (const BinaryOperator& op : kBinaryOperators)
      if (op.precedence >= weakest && accept(op.spelling)) return &op;
    return nullptr;
  }

  // Read as two signs, "--x" would quietly mean something else than it does in CUDA.
  void rejectIncrement() const {
    if (rest_.starts_with("++") || rest_.starts_with("--"))
      fail(rest_, "a formula can't increment or decrement", "write 'x + 1' or 'x - 1', or put a space between signs");
  }

  void descend() {
    if (++depth_ > kDeepestNesting)
      fail(rest_, "the formula is nested too deeply", "move part of it into a __device__ function and call that");
  }

  llvm::StringRef nextWord() const { return rest_.take_while(isWordCharacter); }

  llvm::StringRef take(std::size_t length) {
    const llvm::StringRef taken = rest_.take_front(length);
    rest_ = rest_.drop_front(length).ltrim();
    return taken;
  }

  bool accept(llvm::StringRef token) {
    if (!rest_.starts_with(token)) return false;
    take(token.size());
    return true;
  }

  void expect(const std::string& token) {
    if (!accept(token)) fail(rest_, "expected " + quote(token), "add it, or correct what stands before it");
  }

  [[noreturn]] void fail(llvm::StringRef at, std::string message, std::string remedy) const {
    refuse(locate_(static_cast<std::size_t>(at.begin() - text_.begin())), std::move(message), std::move(remedy));
  }

  llvm::StringRef text_;
  llvm::StringRef rest_;
  const std::vector<std::string>& arguments_;
  llvm::function_ref<Location(std::size_t)> locate_;
  unsigned depth_ = 0;
};

}  // namespace

Formula parseFormula(llvm::StringRef text, const std::vector<std::string>& arguments,
                     llvm::function_ref<Location(std::size_t)> locate) {
  return FormulaParser(text, arguments, locate).parse();
}

bool isIdentifier(llvm::StringRef text) {
  return !text.empty() && !llvm::isDigit(text.front()) && llvm::all_of(text, isWordCharacter);
}

bool isQualifiedName(llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> parts;
  text.split(parts, "::");
  return llvm::all_of(parts, isIdentifier);
}

bool isReservedInFormulas(llvm::StringRef word) {
  return word == "result" || word == "static_cast" || isTypeName(word) || findConstant(word) != nullptr;
}

}  // namespace adgen
