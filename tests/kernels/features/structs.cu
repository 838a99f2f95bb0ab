// Plain structs as locals, results, elements and parameters, with nested members, member arrays and methods.

struct Complex {
  float re, im;
  __device__ Complex operator*(const Complex& other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  __device__ Complex& operator*=(const Complex& other) {
    re = re * other.re - im * other.im;
    im = re * other.im + im * other.re;
    return *this;
  }
};

struct Body {
  Complex position;
  int kind;
  float weights[3];
  double mass;
};

struct Settings {
  float dt;
  int steps;
  float gains[2];
};

struct View {
  const float* data;
  float* result;
  int stride;
  float scale;
  __device__ float at(int r, int c) const { return scale * data[r * stride + c]; }
};

struct Mean {
  float sum = 0.0f;
  int count = 0;
  __device__ explicit Mean(float prior) : sum(prior * prior), count(1) {}
  __device__ void add(float value) { sum += value, ++count; }
  __device__ float value() const { return sum / count; }
};

#pragma adgen reverse in(c) out(y) size(c: 4, y: 4)
#pragma adgen check grid(1) block(4) let(n = 2) fill(c: random(-0.7, 0.7))
__global__ void complex_powers(const Complex* c, Complex* y, int n) {
  Complex z = c[threadIdx.x];
  for (int j = 0; j < n; ++j) {
    z = z * c[j];
    z = {z.im + 0.5f, z.re};
    (z *= z) *= c[0];
  }
  y[threadIdx.x] = z;
}

#pragma adgen reverse inout(bodies) size(bodies: 8)
#pragma adgen check grid(1) block(4)
__global__ void exchange_bodies(Body* bodies) {
  Body& first = bodies[2 * threadIdx.x];
  Body* second = &first + 1;
  Body held = first;
  first = *second;
  held.weights[threadIdx.x % 3] *= first.position.im * held.mass;
  *second = held;
  second->position *= first.position;
  second->kind = 3;
}

#pragma adgen reverse in(settings) inout(z) size(z: 70)
#pragma adgen check grid(2) block(35) let(settings.dt = 0.3f, settings.steps = 3)
__global__ void by_value(Settings settings, float* z) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int j = 0; j < settings.steps; ++j) {
    z[i] += settings.dt * sinf(z[i] + settings.gains[j % 2]);
    settings.dt *= 0.5f;
  }
}

#pragma adgen reverse in(view.data, view.scale) out(view.result) size(view.data: 12, view.result: 4)
#pragma adgen check grid(1) block(4) let(view.stride = 3, view.scale = 1.5f)
#pragma adgen check grid(1) block(4) let(view.stride = 1, view.scale = 1.5f)
__global__ void members_with_roles(View view) {
  Mean mean(view.scale);
  for (int c = 0; c < 3; ++c) mean.add(sinf(view.at(threadIdx.x, c)) * mean.value());
  view.result[threadIdx.x] = mean.value();
}

#pragma adgen reverse in(bodies) out(y) size(bodies: 5, y: 4)
#pragma adgen check grid(1) block(4)
__global__ void array_of_structs(const Body* bodies, float* y) {
  Body nearest[2] = {bodies[threadIdx.x], bodies[4]};
  nearest[threadIdx.x % 2].weights[threadIdx.x % 3] *= nearest[1].weights[0];
  const Body& heavier = nearest[0].mass > nearest[1].mass ? nearest[0] : nearest[1];
  float re = heavier.position.re, im = heavier.position.im;
  y[threadIdx.x] = re * heavier.weights[0] + im * heavier.weights[1];
}
