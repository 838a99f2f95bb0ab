// break, continue and return from loops, from nested loops and from helpers.

__device__ float product_until(const float* x, int n, int stop) {
  float product = 1.0f;
  for (int a = 0; a < n; ++a)
    for (int b = 0; b <= a; ++b) {
      if (a * n + b == stop) return product * x[b];
      product = sinf(product + x[a] * x[b]);
    }
  return -product;
}

#pragma adgen reverse in(x) out(y) size(x: 4, y: 16)
#pragma adgen check grid(1) block(16)
__global__ void return_from_nest(const float* x, float* y) { y[threadIdx.x] = x[0] * product_until(x, 4, threadIdx.x); }

#pragma adgen reverse in(x) out(y) size(x: n, y: 16)
#pragma adgen check grid(1) block(16) let(n = 6)
__global__ void several_exits(const float* x, float* y, int n) {
  int t = threadIdx.x;
  float h = 0.2f;
  for (int j = 0; j < n; ++j) {
    if (j == t) break;
    h = sinf(h + x[j]);
    if ((j + t) % 4 == 0) continue;
    if (t > 7) {
      h *= x[j];
      if (j + 7 == t) break;
      h += 1.0f;
    } else if (j == 4) {
      y[t] = h * h;
      return;
    }
    if (j + 12 == t) break;
    h = h * h;
  }
  y[t] = h * x[0];
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void do_with_continue(const float* x, float* y) {
  float h = 0.4f;
  int j = 0;
  do {
    h = sinf(h + x[j]);
    if (j % 2) continue;
    h *= x[7 - j];
  } while (++j < threadIdx.x);
  do {
    if (threadIdx.x % 2) break;
    h = h * h + x[1];
  } while (false);
  y[threadIdx.x] = h;
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8) fill(x: random(0.3, 0.9))
__global__ void effects_in_conditions(const float* x, float* y) {
  float h = 1.0f, g = 0.5f;
  int j = threadIdx.x;
  while ((h *= x[j % 8]) > 0.01f && ++j < 10) g = sinf(g + h);
  for (;;) {
    g *= x[j % 8] + h;
    if (--j < 3 || (h += g) > 100.0f) break;
  }
  y[threadIdx.x] = g + h;
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void flag_ends_search(const float* x, float* y) {
  float h = 0.7f;
  bool found = false;
  for (int a = 0; a < 3 && !found; ++a) {
    for (int b = 0; b < 3; ++b) {
      h = sinf(h + x[a + b]);
      if (a * 3 + b == threadIdx.x) {
        found = true;
        break;
      }
    }
    h *= x[a];
  }
  y[threadIdx.x] = h;
}
