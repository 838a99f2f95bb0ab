// Thrust's algorithms are library calls, although their source is in reach.
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#pragma adgen reverse in(x) size(x: n)
float total(const float* x, int n) {
  return thrust::reduce(thrust::device, x, x + n);  // expect-error: thrust::reduce
}
