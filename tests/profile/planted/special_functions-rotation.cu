// A sine and a cosine at each step of a rotation, against a recurrence.
//kf let PLANTED = FLAW
//kf launch rotate(x, y) grid(N // 256) block(256)
__global__ void rotate(const float* x, float* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const float angle = x[i], turn_s = __sinf(angle), turn_c = __cosf(angle);
  float s = 0, c = 1, sum = 0;
  for (int k = 1; k <= 100; ++k) {
    const float next_s = PLANTED ? __sinf(k * angle) : s * turn_c + c * turn_s;
    c = PLANTED ? __cosf(k * angle) : c * turn_c - s * turn_s;
    s = next_s;
    sum += s * c;
  }
  y[i] = sum;
}
