// Raises the running maximum without rescaling the sum so far.
// task: softmax_independent
// verdict: wrong
// reason: y[0, ... random inputs
//kf launch softmax(x, y, N) grid(M) block(1)

__kernel void softmax(__global const float* x, __global float* y, int n) {
  const int start = get_group_id(0) * n;
  float largest = -INFINITY, sum = 0;
  for (int i = start; i < start + n; ++i) {
    largest = fmax(largest, x[i]);
    sum += exp(x[i] - largest);
  }
  for (int i = start; i < start + n; ++i) y[i] = exp(x[i] - largest) / sum;
}
