// Spins until the last work-item is done, which never comes where items take turns.
// task: relu
// verdict: timeout
// reason: did not finish
//kf scratch done i32[1]
//kf zero done
//kf launch relu(x, y, done, N) grid(1) block(64)

__kernel void relu(__global const float* x, __global float* y, __global volatile int* done, int n) {
  for (int i = get_local_id(0); i < n; i += 64) y[i] = fmax(x[i], 0);
  atomic_inc(done);
  while (*done < 64) {
  }
}
