// Finds the maximum and the sum of a long row in one pass.
// task: softmax_independent
//kf launch softmax(x, y, N) grid(M) block(1)

__kernel void softmax(__global const float* x, __global float* y, int n) {
  const int start = get_group_id(0) * n;
  float largest = x[start], sum = 1;
  for (int i = start + 1; i < start + n; ++i) {
    const float ratio = exp(-fabs(x[i] - largest));
    sum = x[i] > largest ? sum * ratio + 1 : sum + ratio;
    largest = fmax(largest, x[i]);
  }
  for (int i = start; i < start + n; ++i) y[i] = exp(x[i] - largest) / sum;
}
