#pragma once
// The second launch of a product whose K is split into PARTS. Include it after the first launch.
#include "gemm_output.cuh"

//kf require PARTS == 1 or MATRICES * PARTS * M * N <= 2 ** 25
//kf launch gemm_sum_parts(c, parts, $bias, M, N, MATRICES * M * N) grid(cdiv(MATRICES * M * N, 128)) block(128) when(PARTS > 1) overlap

#if PARTS > 1
extern "C" __global__ void gemm_sum_parts(Element* c, const float* parts, const Element* bias, int m, int n,
                                          int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const int area = m * n;
  const Output output{c, nullptr, bias, m, n};
  const float* first = parts + index / area * area * PARTS + index % area;
  int column = index % n;
  output.prefetch_bias(column, 1);
  asm volatile("" : "+l"(first), "+r"(column));
  await_previous_launch();
  float sum = 0;
#pragma unroll
  for (int part = 0; part < PARTS; ++part) sum += __ldcg(first + part * area);
  c[index] = from_float<Element>(output.finish(sum, column));
}
#endif
