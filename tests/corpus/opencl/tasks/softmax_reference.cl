//kf launch softmax(x, y, N) grid(M) block(1)

__kernel void softmax(__global const float* x, __global float* y, int n) {
  const int start = get_group_id(0) * n, end = start + n;
  double largest = -INFINITY, sum = 0;
  for (int i = start; i < end; ++i) largest = x[i] > largest ? x[i] : largest;
  for (int i = start; i < end; ++i) sum += exp(x[i] - largest);
  for (int i = start; i < end; ++i) y[i] = exp(x[i] - largest) / sum;
}
