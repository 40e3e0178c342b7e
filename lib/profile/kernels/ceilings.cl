// Each kernel keeps one unit as busy as it can be. ceilings.cpp knows how much work each launch does.
//kf scratch data u32[N]
//kf launch read_all(data, sink) grid(N // 16 // 64) block(64)
//kf launch copy_half(data, i64(N // 32)) grid(N // 32 // 64) block(64)
//kf launch multiply_add(sink, ROUNDS) grid(32 * SM_COUNT) block(64)
//kf launch do_nothing(sink) grid(1) block(64)

__kernel void read_all(__global const uint16* data, __global float* sink) {
  if (any(data[get_global_id(0)] == (uint16)(12345))) *sink = 1;
}

__kernel void copy_half(__global uint16* data, long count) {
  data[count + get_global_id(0)] = data[get_global_id(0)];
}

// 256 operations a work-item and round, in enough independent lanes to fill a CPU's vector units.
__kernel void multiply_add(__global float* sink, int rounds) {
  float16 a = (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + get_local_id(0);
  float16 b = a + 16, c = a + 32, d = a + 48, e = a + 64, f = a + 80, g = a + 96, h = a + 112;
  for (int round = 0; round < rounds; ++round) {
    a = a * 0.5f + 1, b = b * 0.5f + 1, c = c * 0.5f + 1, d = d * 0.5f + 1;
    e = e * 0.5f + 1, f = f * 0.5f + 1, g = g * 0.5f + 1, h = h * 0.5f + 1;
  }
  if (any(a + b + c + d + e + f + g + h == (float16)(1.25f))) *sink = 1;
}

__kernel void do_nothing(__global float* sink) {}
