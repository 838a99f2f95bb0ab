#ifndef ADGEN_C_INTERFACE_V1
#define ADGEN_C_INTERFACE_V1
// The forward kernel's own configuration. A host function ignores the first three.
typedef struct adgen_launch {
  unsigned grid[3], block[3];
  size_t shared_bytes;
  void* stream;     // null: the default stream
  void* workspace;  // null: taken from the stream's memory pool
  size_t workspace_bytes;
} adgen_launch;
#endif
