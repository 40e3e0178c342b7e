// A formula over a flat range, with several loads in flight for each thread.
#include "memory_stages.cuh"

//kf tune BLOCK_THREADS = 256, 128, 512, 1024
//kf tune THREAD_VECTORS = 2, 1, 4, 8
//kf let KF_HAS_TAIL = kf_length % kf_widest != 0
//kf let kf_blocks = max(1, cdiv(kf_length // kf_widest, BLOCK_THREADS * THREAD_VECTORS))
//kf launch pointwise($TENSORS) grid(kf_blocks) block(BLOCK_THREADS)

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) pointwise(TENSOR_PARAMETERS) {
  const Tensors t = TENSORS;
  const Index body = t.length & -WIDEST;
  const Index first =
      (static_cast<Index>(blockIdx.x) * BLOCK_THREADS * THREAD_VECTORS + threadIdx.x) * WIDEST;
  const auto place = [&](int i) { return Place{0, first + i * BLOCK_THREADS * WIDEST, 0}; };

  Before<WIDEST> loaded[THREAD_VECTORS];
#pragma unroll
  for (int i = 0; i < THREAD_VECTORS; ++i) {
    if (place(i).along < body) loaded[i].load(t, place(i));
  }
#pragma unroll
  for (int i = 0; i < THREAD_VECTORS; ++i) {
    if (place(i).along >= body) break;
    float values[WIDEST];
    compute_before(t, loaded[i], values);
    write_after(t, place(i), values);
  }

  const Place tail{0, body + static_cast<Index>(threadIdx.x), 0};
  if (KF_HAS_TAIL && blockIdx.x == 0 && tail.along < t.length) {
    Before<1> last;
    last.load(t, tail);
    float value[1];
    compute_before(t, last, value);
    write_after(t, tail, value);
  }
}
