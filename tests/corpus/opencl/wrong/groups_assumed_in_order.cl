// Each group carries on from the result of the one before, which need not have run yet.
// task: scan
// verdict: wrong
// reason: y[ ... expected
// reason: oclgrind: ... data race at global memory
//kf launch scan(x, y, N) grid(cdiv(N, 32)) block(1)

__kernel void scan(__global const float* x, __global float* y, int n) {
  const int start = get_group_id(0) * 32;
  float sum = start > 0 ? y[start - 1] : 0;
  for (int i = start; i < min(start + 32, n); ++i) y[i] = sum += x[i];
}
