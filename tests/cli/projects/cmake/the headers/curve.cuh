// Defined in beside.cu, so it takes a rule and device linking.
__device__ float curve(float x);
