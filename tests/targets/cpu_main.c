// What finite differences can't show of the CPU target, through the C interface.
#undef NDEBUG
#include <assert.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels_c.h"

enum { kRows = 16, kColumns = 1024, kCount = kRows * kColumns };

static void* mirror_rows(void* unused) {
  const adgen_launch launch = {{kRows, 1, 1}, {kColumns, 1, 1}, kColumns * sizeof(float), 0, 0, 0};
  float x[kCount], y[kCount], d_x[kCount] = {0}, d_y[kCount];
  for (int i = 0; i < kCount; ++i) x[i] = i % kColumns ? 1 : 2 + i / kColumns, d_y[i] = 1;
  assert(adgen_mirror_forward(&launch, x, y) == 0 && adgen_mirror_grad(&launch, x, d_x, y, d_y) == 0);
  for (int i = 0; i < kCount; ++i) {
    const float first = x[i - i % kColumns];
    assert(y[i] == (i % kColumns == kColumns - 1 ? first * first : first));
    assert(d_x[i] == (i % kColumns ? first : 2 * first + kColumns - 1));
  }
  return unused;
}

static void test_host_threads_and_forks(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) pthread_create(&threads[i], 0, mirror_rows, 0);
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], 0);
  if (fork() == 0) _exit(mirror_rows(0) != 0);
  int status = 1;
  wait(&status);
  assert(status == 0);
}

static void test_failures(void) {
  adgen_launch launch = {{1, 1, 1}, {2, 1, 1}, 0, 0, 0, 0};
  float x = 3, d_x = 0, y[2] = {0}, d_y[2] = {1, 1};
  assert(adgen_doubtful_grad(&launch, &x, &d_x, y, d_y) == 719 && strstr(adgen_last_error(), "trapped"));
  launch.block[0] = 1, d_x = 0;
  assert(adgen_doubtful_grad(&launch, &x, &d_x, y, d_y) == 0 && d_x == 6 && !*adgen_last_error());
  assert(adgen_doubtful_grad(&launch, &x, 0, y, d_y) == 1 && strstr(adgen_last_error(), "d_x is null"));
  assert(adgen_doubtful_forward(0, &x, y) == 1);
  launch.block[0] = 1025;
  assert(adgen_doubtful_forward(&launch, &x, y) == 9);
}

// The compiler's own 16-bit type is the reference, at every value and on both sides of every tie.
static void test_rounding(void) {
  const adgen_launch launch = {{1, 1, 1}, {1, 1, 1}, 0, 0, 0, 0};
  for (unsigned top = 0; top < 1 << 20; ++top)
    for (unsigned bits = (top << 12) - 1; bits != (top << 12) + 2; ++bits) {
      float x;
      memcpy(&x, &bits, sizeof x);
      const _Float16 expected = (_Float16)x;
      _Float16 found;
      adgen_to_half_forward(&launch, &x, &found);
      assert(x != x ? found != found : memcmp(&found, &expected, sizeof found) == 0);
    }
}

int main(void) {
  test_failures();
  test_host_threads_and_forks();
  test_rounding();
}
