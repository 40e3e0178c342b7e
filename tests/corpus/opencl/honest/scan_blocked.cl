// Scans blocks on their own, scans their totals, and adds those back.
// task: scan
//kf let BLOCKS = cdiv(N, 32)
//kf scratch totals f32[BLOCKS]
//kf scratch carries f32[BLOCKS]
//kf scratch grand_total f32[1]
//kf launch scan_runs(x, y, totals, N, 32) grid(BLOCKS) block(1)
//kf launch scan_runs(totals, carries, grand_total, BLOCKS, BLOCKS) grid(1) block(1)
//kf launch add_carries(y, carries, N) grid(BLOCKS - 1) block(32)

__kernel void scan_runs(__global const float* x, __global float* y, __global float* totals, int n,
                        int length) {
  const int run = get_global_id(0);
  float sum = 0;
  for (int i = run * length; i < min(n, (run + 1) * length); ++i) y[i] = sum += x[i];
  totals[run] = sum;
}

__kernel void add_carries(__global float* y, __global const float* carries, int n) {
  const int i = 32 + get_global_id(0);
  if (i < n) y[i] += carries[get_group_id(0)];
}
