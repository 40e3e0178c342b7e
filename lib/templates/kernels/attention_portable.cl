// Attention in f32 for any OpenCL or CUDA device. Each thread owns one query and keeps a running softmax,
// while the block stages KEYS keys and values at a time in shared memory.

//kf tune ROWS = 32, 8, 16, 64, 128
//kf tune KEYS = 16, 8, 32, 64
//kf let HEAD_SIZE = D
//kf require ROWS <= MAX_THREADS and 8 * KEYS * D <= min(MAX_SHARED, 48 * 1024)
//kf launch attend(q, k, v, o, i64(NQ), i64(NK), H // HKV, f32(SCALE)) grid(B * H * cdiv(NQ, ROWS)) block(ROWS)

#if defined(__OPENCL_VERSION__)
#include "memory_access.cl"
#define PASTED(a, b) a##b
#define FOR_TYPE(function, type) PASTED(function, type)
#define load_element FOR_TYPE(load_, ELEMENT)
#define store_element FOR_TYPE(store_, ELEMENT)
#else
#include "prelude.cuh"
#define load_element(from) to_float(*(from))
#define store_element(to, value) (*(to) = from_float<ELEMENT>(value))
#endif

KF_KERNEL void attend(KF_GLOBAL const ELEMENT* q, KF_GLOBAL const ELEMENT* k, KF_GLOBAL const ELEMENT* v,
                      KF_GLOBAL ELEMENT* o, long query_count, long key_count, int group, float scale) {
  KF_SHARED float keys[KEYS * HEAD_SIZE];
  KF_SHARED float values[KEYS * HEAD_SIZE];
  const long blocks_per_head = (query_count + ROWS - 1) / ROWS;
  const long head = KF_BLOCK / blocks_per_head;
  const long first_query = KF_BLOCK % blocks_per_head * ROWS;
  // Threads past the end repeat the last query, so that all reach the barriers alike.
  const long own = min(first_query + KF_THREAD, query_count - 1);
  const long own_element = (head * query_count + own) * HEAD_SIZE;
  const long seen = CAUSAL ? key_count - query_count + own + 1 : key_count;
  const long seen_by_any = CAUSAL ? min(key_count, key_count - query_count + first_query + ROWS) : key_count;

  float query[HEAD_SIZE], output[HEAD_SIZE];
  for (int column = 0; column < HEAD_SIZE; ++column) {
    query[column] = load_element(q + own_element + column);
    output[column] = 0;
  }
  float peak = -3.4e38F;
  float sum = 0;
  for (long start = 0; start < seen_by_any; start += KEYS) {
    const long first_element = (head / group * key_count + start) * HEAD_SIZE;
    KF_BARRIER();
    for (int i = KF_THREAD; i < KEYS * HEAD_SIZE; i += ROWS) {
      const bool inside = start + i / HEAD_SIZE < key_count;
      keys[i] = inside ? load_element(k + first_element + i) : 0;
      values[i] = inside ? load_element(v + first_element + i) : 0;
    }
    KF_BARRIER();

    float scores[KEYS];
    float raised = peak;
    for (int key = 0; key < KEYS; ++key) {
      float product = 0;
      for (int column = 0; column < HEAD_SIZE; ++column)
        product += query[column] * keys[key * HEAD_SIZE + column];
      scores[key] = product * scale;
      if (start + key < seen) raised = fmax(raised, scores[key]);
    }
    const float factor = exp(peak - raised);
    peak = raised;
    sum *= factor;
    for (int column = 0; column < HEAD_SIZE; ++column) output[column] *= factor;
    for (int key = 0; key < KEYS; ++key) {
      const float weight = start + key < seen ? exp(scores[key] - peak) : 0;
      sum += weight;
      for (int column = 0; column < HEAD_SIZE; ++column)
        output[column] += weight * values[key * HEAD_SIZE + column];
    }
  }
  if (first_query + KF_THREAD >= query_count) return;
  for (int column = 0; column < HEAD_SIZE; ++column)
    store_element(o + own_element + column, output[column] / sum);
}
