// Where HIP's runtime answers otherwise than CUDA's.
#define __trap __builtin_trap
#define __isLocal ::adgen::layer::is_local
#define __isShared ::adgen::layer::is_shared

__device__ inline bool is_local([[maybe_unused]] const void* pointer) {
#ifdef __HIP_DEVICE_COMPILE__
  return __builtin_amdgcn_is_private((const __attribute__((address_space(0))) void*)pointer);
#else
  return false;
#endif
}

__device__ inline bool is_shared([[maybe_unused]] const void* pointer) {
#ifdef __HIP_DEVICE_COMPILE__
  return __builtin_amdgcn_is_shared((const __attribute__((address_space(0))) void*)pointer);
#else
  return false;
#endif
}

enum MemoryType { kUnregisteredMemory, kMemoryOfBoth, kDeviceMemory };

struct PointerAttributes {
  MemoryType type;
};

// Before HIP 6, asking about plain host memory is an error.
inline hipError_t get_pointer_attributes(PointerAttributes* attributes, const void* pointer) {
  hipPointerAttribute_t own{};
  const hipError_t status = hipPointerGetAttributes(&own, pointer);
#if HIP_VERSION_MAJOR >= 6
  const bool is_known = own.type != hipMemoryTypeUnregistered, is_on_device = own.type == hipMemoryTypeDevice;
#else
  const bool is_known = status == hipSuccess, is_on_device = own.memoryType == hipMemoryTypeDevice && !own.isManaged;
#endif
  attributes->type = !is_known ? kUnregisteredMemory : is_on_device ? kDeviceMemory : kMemoryOfBoth;
  if (status != hipErrorInvalidValue) return status;
  static_cast<void>(hipGetLastError());
  return hipSuccess;
}

// The kernels' warps have 32 lanes, whatever the device's have.
inline hipError_t get_device_attribute(int* value, hipDeviceAttribute_t which, int device) {
  if (which != hipDeviceAttributeWarpSize) return hipDeviceGetAttribute(value, which, device);
  *value = 32;
  return hipSuccess;
}

struct DeviceProperties : hipDeviceProp_t {
  int adgen_warp_size = 32;
};

template <class Kernel>
hipError_t launch_kernel(Kernel kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes = 0,
                         hipStream_t stream = nullptr) {
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, arguments, shared_bytes, stream);
}
