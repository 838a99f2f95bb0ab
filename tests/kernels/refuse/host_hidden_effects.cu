// Effects of code that adgen would have to skip, or call as it is.
#include <library_types.h>

#include <cstring>

__global__ void scale(float* x, float factor) { x[threadIdx.x] *= factor; }

struct Clearing {
  float* element;
  ~Clearing() { memset(element, 0, sizeof(float)); }
};

#pragma adgen reverse inout(x) size(x: 2)
void clears_at_the_end(float* x) {
  const Clearing guard{x};  // expect-error: ~Clearing
  x[0] *= x[1];
}

struct Counting {
  int& count;
  ~Counting() { ++count; }
};

#pragma adgen reverse inout(x) size(x: 2)
void counts_in_passing(float* x) {
  int count = 1;
  Counting{count};  // expect-error: ~Counting
  scale<<<1, 2>>>(x, count);
}

static int steps = 1;
static void plan(int n) {
  if (n > 1) ++steps, plan(n / 2);
}

#pragma adgen reverse inout(x) size(x: 2)
void plans_recursively(float* x, int n) {
  steps = 0;
  plan(n);
  scale<<<1, 2>>>(x, steps);  // expect-error: 'steps'
}

#pragma adgen reverse inout(x) size(x: n)
void cycles(float* x, int n) {
  scale<<<1, n>>>(x, 2);
  if (n > 1) cycles(x, n / 2);  // expect-error: recursive
}

extern float time_step;
#pragma adgen inactive
void advance();

#pragma adgen reverse inout(x) size(x: 2)
void reads_what_a_call_sets(float* x) {
  const float before = time_step;  // expect-error: 'time_step'
  advance();
  scale<<<1, 2>>>(x, before);
}

static float gain = 1;
void amplify(float* x) { scale<<<1, 2>>>(x, gain); }

#pragma adgen adjoint of(amplify) inout(x)
void amplify_adjoint(float* x, float* d_x) { amplify(d_x); }

#pragma adgen reverse inout(x) size(x: 2)
void sets_what_a_call_reads(float* x) {
  gain = 3;
  amplify(x);  // expect-error: 'gain'
}

typedef struct cusparseDnVecDescr* cusparseDnVecDescr_t;
enum cusparseStatus_t {};
cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t* made, long long size, void* values, cudaDataType type);

#pragma adgen reverse inout(x) size(x: n)
void describes(float* x, int n) {
  cusparseDnVecDescr_t vector;
  cusparseCreateDnVec(&vector, n, x, CUDA_R_32F);  // expect-error: descriptor
}

struct Masking {
  unsigned char* mask;
  ~Masking() { mask[0] = 3; }
};

#pragma adgen reverse inout(x) size(x: 2)
void changes_a_byte(float* x) {
  unsigned char mask[2] = {1, 1};
  Masking{mask};  // expect-error: ~Masking
  scale<<<1, 2>>>(x, mask[0]);
}

// GCC would take the second half first.
__global__ void weigh(const float* a, const float* b, float* y) { y[0] = a[0] + 10 * b[0]; }
static const float* take(const float* pool, int& used) { return pool + used++; }

#pragma adgen reverse in(pool) out(y) size(pool: 2, y: 1)
void carves_in_arguments(const float* pool, float* y) {
  int used = 0;
  weigh<<<1, 1>>>(take(pool, used), take(pool, used), y);  // expect-error: order of these operands
}
