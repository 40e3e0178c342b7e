// Handles whole vectors of four, and forgets what is left over.
// task: relu
// verdict: wrong
// reason: it was never written ... N=1)
//kf launch relu(x, y, N) grid(cdiv(N, 256)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  const int pack = get_global_id(0);
  if (pack < n / 4) vstore4(fmax(vload4(pack, x), 0), pack, y);
}
