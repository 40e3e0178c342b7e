#pragma once
// The second launch of a product whose K is split into PARTS. Include it after the first launch.
#include "gemm_output.cuh"

//kf require PARTS == 1 or MATRICES * PARTS * M * N <= 2 ** 25
// One sum a thread is quickest, as long as all the threads fit on the device at once.
//kf let SUMMED = 4 if PARTS > 1 and C_VECTOR >= 4 and MATRICES * M * N > 1024 * SM_COUNT else 1
//kf launch gemm_sum_parts(c, parts, $bias, M, N, MATRICES * M * N) grid(cdiv(MATRICES * M * N, 128 * SUMMED)) block(128) when(PARTS > 1) overlap

#if PARTS > 1
#if SUMMED == 4
using Summed = float4;
#else
using Summed = float;
#endif

extern "C" __global__ void __launch_bounds__(128, 1)
    gemm_sum_parts(Element* c, const float* parts, const Element* bias, int m, int n, int count) {
  const int index = (blockIdx.x * blockDim.x + threadIdx.x) * SUMMED;
  if (index >= count) return;
  const int area = m * n;
  const Output output{c, nullptr, bias, m, n};
  const float* first = parts + index / area * area * PARTS + index % area;
  int column = index % n;
  output.prefetch_bias(column, 1);
  asm volatile("" : "+l"(first), "+r"(column));
  await_previous_launch();
  Summed sum{};
#pragma unroll 32
  for (int part = 0; part < PARTS; ++part)
    sum = sum + __ldcg(reinterpret_cast<const Summed*>(first + part * area));
  store_if(true, c + index, output.finish(sum, column));
}
#endif
