//kf launch plain(a, b, c, N, K) grid(N, M) block(1)
#include <sycl/sycl.hpp>

void plain(sycl::nd_item<2> item, const float* a, const float* b, float* c, int n, int k) {
  const int row = item.get_global_id(0);
  const int column = item.get_global_id(1);
  double sum = 0;
  for (int step = 0; step < k; ++step) sum += double(a[row * k + step]) * b[step * n + column];
  c[row * n + column] = sum;
}
