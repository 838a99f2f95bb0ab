// The derivative of a number that host code computes, as a linear form.
//
// Its part in the parameters that are passed by value is spelled out, so that the GPU can add to their adjoints with no
// synchronisation. Its part in what was read from memory is a node of a graph, through which the host hands adjoints
// back.
struct SlopeNode {
  std::ptrdiff_t left = -1, right = -1;
  double by_left = 0, by_right = 0, adjoint = 0;
};

struct Slope {
  struct Term {
    void* adjoint;
    bool is_double;
    double factor;
  };
  std::vector<Term> terms;
  std::vector<SlopeNode>* graph = nullptr;
  std::ptrdiff_t node = -1;

  Slope(double /*zero*/ = 0) {}

  static Slope combined(const Slope& a, double by_a, const Slope& b, double by_b) {
    Slope sum;
    for (const Term& term : a.terms) sum.terms.push_back({term.adjoint, term.is_double, times(term.factor, by_a)});
    for (const Term& term : b.terms) {
      auto own =
          std::find_if(sum.terms.begin(), sum.terms.end(), [&](const Term& t) { return t.adjoint == term.adjoint; });
      if (own == sum.terms.end()) own = sum.terms.insert(own, {term.adjoint, term.is_double, 0});
      own->factor += times(term.factor, by_b);
    }
    sum.graph = a.graph ? a.graph : b.graph;
    if (!sum.graph) return sum;
    sum.node = static_cast<std::ptrdiff_t>(sum.graph->size());
    sum.graph->push_back({a.node, b.node, by_a, by_b, 0});
    return sum;
  }

  friend Slope operator+(const Slope& a, const Slope& b) { return combined(a, 1, b, 1); }
  friend Slope operator-(const Slope& a, const Slope& b) { return combined(a, 1, b, -1); }
  friend Slope operator*(const Slope& a, double factor) { return combined(a, factor, {}, 0); }
  friend Slope operator*(double factor, const Slope& a) { return a * factor; }
  friend Slope operator/(const Slope& a, double divisor) { return a * (1 / divisor); }
  Slope operator-() const { return *this * -1.0; }
  Slope& operator+=(const Slope& other) { return *this = *this + other; }
  Slope& operator-=(const Slope& other) { return *this = *this - other; }
  Slope& operator*=(double factor) { return *this = *this * factor; }
  Slope& operator/=(double divisor) { return *this = *this / divisor; }
};

inline Slope times(const Slope& a, double b) { return a * b; }
inline Slope times(double a, const Slope& b) { return a * b; }

// That of a parameter, given its adjoint.
template <class T>
Slope slope_of(T* adjoint) {
  Slope slope;
  if (adjoint) slope.terms = {{adjoint, std::is_same_v<T, double>, 1}};
  return slope;
}

// That of a floating-point member of a value that a kernel is passed.
struct MemberSlope {
  size_t offset;
  bool is_double;
  Slope slope;
};

template <class T>
MemberSlope slope_at(size_t offset, const Slope& slope) {
  return {offset, std::is_same_v<T, double>, slope};
}

using Slopes = std::vector<MemberSlope>;

template <class To, class From>
__global__ void add_scaled_kernel(To* to, const From* from, double factor) {
  *to = static_cast<To>(*to + times(factor, static_cast<double>(*from)));
}
