// Constructors with initializer lists, bodies, delegation and default member values.

struct Complex {
  float re, im;
  __device__ Complex(float real, float imaginary) : re(real), im(imaginary) {}
  __device__ explicit Complex(float angle) : Complex(cosf(angle), sinf(angle)) {}
  __device__ Complex operator*(const Complex& z) const { return {re * z.re - im * z.im, re * z.im + im * z.re}; }
};

#pragma adgen reverse in(z, angle) out(y) size(z: 8, angle: 3, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void rotate(const float2* z, const float* angle, float2* y) {
  Complex value(z[threadIdx.x].x, z[threadIdx.x].y);
  for (int k = 0; k < 3; ++k) value = value * Complex(angle[k]);
  y[threadIdx.x] = make_float2(value.re, value.im);
}

struct Softmax {
  float weights[4];
  float total = 0;
  __device__ explicit Softmax(const float* logits) {
    for (int k = 0; k < 4; ++k) add(k, logits[k]);
    for (float& weight : weights) weight /= total;
  }
  __device__ void add(int k, float logit) {
    weights[k] = expf(logit);
    total += weights[k];
  }
};

#pragma adgen reverse in(logits) out(y) size(logits: 32, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void built_in_the_body(const float* logits, float* y) {
  Softmax softmax(logits + 4 * threadIdx.x);
  y[threadIdx.x] = softmax.weights[threadIdx.x % 4] * logf(softmax.total);
}

struct Wave {
  Complex phase;
  float amplitude, peak;
  __device__ Wave(float angle, float level) : phase(angle), amplitude(expf(level)), peak(amplitude * phase.re) {}
};

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void members_from_members(const float* x, float* y) {
  Wave wave(x[threadIdx.x], x[7 - threadIdx.x]);
  Wave copy = wave;
  wave.peak *= wave.phase.im;
  y[threadIdx.x] = wave.peak + copy.peak * copy.amplitude;
}
