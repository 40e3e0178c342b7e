#pragma once
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel void
#define GLOBAL __global
#define THREAD ((int)get_local_id(0))
#define INDEX ((int)get_global_id(0))
#define THREADS ((int)get_global_size(0))
#define TILE_PARAMETER , __local float* tile
#define TILE_DECLARATION
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#else
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define THREAD ((int)threadIdx.x)
#define INDEX ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define THREADS ((int)(gridDim.x * blockDim.x))
#define TILE_PARAMETER
#define TILE_DECLARATION extern __shared__ float tile[]
#define BARRIER __syncthreads()
#endif
