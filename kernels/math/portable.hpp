#pragma once

// What lets one source serve the CPU and the GPU.

#ifdef __CUDACC__
#define KULLBACK_HD __host__ __device__ __forceinline__
#define KULLBACK_HD_OUTLINED __host__ __device__ __noinline__
// For a body of a few logarithms: a GPU calls cheaply, while a CPU would spill every vector.
#define KULLBACK_HD_MEDIUM KULLBACK_HD_OUTLINED
// For a loop that many callers share: a CPU calls it for many items, and a GPU would for each.
#define KULLBACK_HD_LOOP KULLBACK_HD
// For a body that the compiler may inline or not.
#define KULLBACK_SHARED __host__ __device__ inline
// For a template whose argument may be callable on only the host or only the device.
#define KULLBACK_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define KULLBACK_HD inline __attribute__((always_inline))
#define KULLBACK_HD_OUTLINED __attribute__((noinline))
#define KULLBACK_HD_MEDIUM KULLBACK_HD
#define KULLBACK_HD_LOOP KULLBACK_HD_OUTLINED
#define KULLBACK_SHARED inline
#define KULLBACK_EITHER_SIDE
#endif

// A small array stays in registers only if every index is known when it compiles.
#ifdef __CUDA_ARCH__
#define KULLBACK_UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define KULLBACK_UNROLLED
#else
#define KULLBACK_UNROLLED _Pragma("GCC unroll 32")
#endif

// A hot loop's float64 constants. As a literal each costs a GPU two instructions at every use, and
// in constant memory none. KULLBACK_CONSTANTS_OF(name) is the array on either side.
#ifdef __CUDACC__
#define KULLBACK_CONSTANTS(name, ...)             \
  inline constexpr double name[] = {__VA_ARGS__}; \
  [[maybe_unused]] static __constant__ double name##_on_gpu[] = {__VA_ARGS__}
#else
#define KULLBACK_CONSTANTS(name, ...) inline constexpr double name[] = {__VA_ARGS__}
#endif
#ifdef __CUDA_ARCH__
#define KULLBACK_CONSTANTS_OF(name) name##_on_gpu
#else
#define KULLBACK_CONSTANTS_OF(name) name
#endif
