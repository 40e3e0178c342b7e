// A formula over a flat range.

//kf tune BLOCK_THREADS = 256, 64, 128, 512
//kf tune THREAD_ELEMENTS = 4, 1, 2, 8, 16
//kf require BLOCK_THREADS <= MAX_THREADS
//kf launch pointwise($TENSORS) grid(cdiv(kf_length, BLOCK_THREADS * THREAD_ELEMENTS)) block(BLOCK_THREADS)

__kernel void pointwise(TENSOR_PARAMETERS) {
  const Tensors t = TENSORS;
  const Index first = (Index)get_group_id(0) * BLOCK_THREADS * THREAD_ELEMENTS + (Index)get_local_id(0);
  for (int i = 0; i < THREAD_ELEMENTS; ++i) {
    const Place at = {0, first + i * BLOCK_THREADS, 0};
    if (at.along < t.length) write_value(t, at, read_value(t, at));
  }
}
