// switch with fall-through, the conditional operator with effects in its arms, and short circuits with effects.

enum class Activation { Identity, Square, Sine };

#pragma adgen reverse in(x) out(y) size(x: 12, y: 12)
#pragma adgen check grid(1) block(12)
__global__ void fall_through(const float* x, float* y) {
  int i = threadIdx.x, mode = i % 6;
  float v = x[i];
  switch (mode) {
    case 0: v = v * v; [[fallthrough]];
    case 1:
      mode = 4;
      v = sinf(v);
      if (i > 5) break;
      [[fallthrough]];
    default: v *= x[0]; [[fallthrough]];
    case 3: v = expf(v); break;
    case 4: return;
  }
  y[i] = v * mode;
}

#pragma adgen reverse in(x) out(y) size(x: 8, program: 11, y: 4)
#pragma adgen check grid(1) block(4) fill(program: index() * 7 % 5)
__global__ void interpreter(const float* x, const int* program, float* y) {
  float a = x[threadIdx.x], b = 0.5f;
  for (int j = 0; j < 8; ++j) {
    switch (program[j + threadIdx.x]) {
      case 0: a *= b; continue;
      case 1:
      case 2: {
        float held = a;
        a = b;
        b = held;
        break;
      }
      case 3:
        for (int k = 0; k < 4; ++k) {
          if (k == j) break;
          a = sinf(a + b);
        }
    }
    b += a * x[j];
  }
  y[threadIdx.x] = a * b;
}

#pragma adgen reverse in(x) out(y) size(x: 4, y: 4)
#pragma adgen check grid(1) block(4) let(code = 1)
#pragma adgen check grid(1) block(4) let(code = 2)
__global__ void by_enumeration(const float* x, float* y, int code) {
  switch (float v = x[threadIdx.x]; static_cast<Activation>(code)) {
    case Activation::Identity: y[threadIdx.x] = v; break;
    case Activation::Square: y[threadIdx.x] = v * v; break;
    case Activation::Sine: y[threadIdx.x] = sinf(v); break;
  }
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void conditional_effects(const float* x, float* y) {
  int i = threadIdx.x;
  float a = x[i], b = x[7 - i];
  const float& chosen = i % 3 ? a : b;
  a = sinf(chosen) * a;
  float c = i > 3 ? (a *= b) : (b *= a, b + 1.0f);
  y[i] = a * b + c;
}

#pragma adgen reverse in(x) out(y) size(x: 6, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void short_circuits(const float* x, float* y) {
  int i = threadIdx.x;
  float a = 0.5f, b = 0.25f;
  if (i < 6 && (a = x[i] * x[i]) > 0.2f) b = a * x[i];
  bool either = i >= 6 || (b *= x[5 - i]) > 0.0f;
  float c = a++;
  c *= --b;
  y[i] = either * a * b + c + (i < 6 && x[i] > 0.0f ? x[i] : 0.0f);
}
