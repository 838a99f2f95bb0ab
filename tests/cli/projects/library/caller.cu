// Compiled after the standalone output. With side = 2, the kernel computes 6 * (origin + 2 * slope)^2.
int main() {
  shapes::Ray *rays, *d_rays, ray{1, 2};
  float *image, *d_image, seed = 1;
  for (shapes::Ray** array : {&rays, &d_rays}) cudaMalloc(array, 4 * sizeof ray);
  for (float** array : {&image, &d_image}) cudaMalloc(array, 4 * sizeof seed);
  cudaMemcpy(rays, &ray, sizeof ray, cudaMemcpyHostToDevice);
  cudaMemcpy(d_image, &seed, sizeof seed, cudaMemcpyHostToDevice);
  cudaMemset(d_rays, 0, sizeof ray);
  if (shade_grad({1, 1}, rays, d_rays, image, d_image, 2) != cudaSuccess) return 1;
  cudaMemcpy(&ray, d_rays, sizeof ray, cudaMemcpyDeviceToHost);
  return ray.origin == 60 && ray.slope == 120 ? 0 : 2;
}
