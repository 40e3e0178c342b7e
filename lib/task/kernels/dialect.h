// Lets one kernel text compile as CUDA and as OpenCL C, for one-dimensional launches.
#if defined(__OPENCL_VERSION__)
#define KF_KERNEL __kernel
#define KF_FUNCTION static inline
#define KF_GLOBAL __global
#define KF_SHARED __local
#define KF_IN_SHARED __local
#define KF_BLOCK ((long)get_group_id(0))
#define KF_THREAD ((int)get_local_id(0))
#define KF_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#else
#define KF_KERNEL extern "C" __global__
#define KF_FUNCTION static __device__ inline
#define KF_GLOBAL
#define KF_SHARED __shared__  // Declares an array.
#define KF_IN_SHARED          // Qualifies a pointer into one.
#define KF_BLOCK ((long)blockIdx.x)
#define KF_THREAD ((int)threadIdx.x)
#define KF_BARRIER() __syncthreads()
#endif
