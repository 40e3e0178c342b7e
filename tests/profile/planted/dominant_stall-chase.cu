// Each warp follows a chain of loads, against arithmetic in its place.
//kf let PLANTED = FLAW
//kf launch walk(next, y, N) grid(1024) block(256)
__global__ void walk(const int* next, int* y, unsigned count) {
  const int thread = blockIdx.x * 256 + threadIdx.x;
  unsigned at = next[thread / 32];
  for (int step = 0; step < (PLANTED ? 100 : 2000); ++step) at = PLANTED ? next[at] : (at * at + thread) ^ at >> 3;
  y[thread] = at;
}
