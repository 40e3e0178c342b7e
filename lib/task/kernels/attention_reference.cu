// o = softmax(scale * q k^T) v in f64, in two passes: each row's greatest score, then the weighted values.
// A block takes ROWS queries of one head. Its threads each score one key, then each sum one column.

//kf let HEAD_SIZE = D
//kf let ROWS = 16 if D <= 128 else 8
//kf let THREADS = 128
//kf let COLUMN_GROUPS = cdiv(D, THREADS)
//kf launch attention_reference(q, k, v, o, i64(NQ), i64(NK), i64(H // HKV), f64(SCALE)) grid(B * H * cdiv(NQ, ROWS) * COLUMN_GROUPS) block(THREADS)

// One key's scores against the block's queries, of which the first sees `seen` keys; -inf where it is hidden.
KF_FUNCTION void score_key(double* scores, KF_IN_SHARED const double* queries, KF_GLOBAL const void* k,
                           kf_i64 first_key, kf_i64 key, kf_i64 keys, kf_i64 seen, double scale) {
  for (int row = 0; row < ROWS; ++row) scores[row] = 0;
  for (int column = 0; key < keys && column < HEAD_SIZE; ++column) {
    const double element = kf_load(k, ELEMENT, (first_key + key) * HEAD_SIZE + column);
    for (int row = 0; row < ROWS; ++row) scores[row] += queries[column * ROWS + row] * element;
  }
  for (int row = 0; row < ROWS; ++row) {
    scores[row] = key < keys && key < seen + row ? scores[row] * scale : -kf_infinity();
  }
}

KF_KERNEL void attention_reference(KF_GLOBAL const void* q, KF_GLOBAL const void* k, KF_GLOBAL const void* v,
                                   KF_GLOBAL void* o, kf_i64 query_count, kf_i64 key_count, kf_i64 group,
                                   double scale) {
  KF_SHARED double queries[HEAD_SIZE * ROWS];
  KF_SHARED double exchanged[THREADS * ROWS];
  const int thread = KF_THREAD;
  const int column = KF_BLOCK % COLUMN_GROUPS * THREADS + thread;
  const kf_i64 blocks_per_head = (query_count + ROWS - 1) / ROWS;
  const kf_i64 head = KF_BLOCK / COLUMN_GROUPS / blocks_per_head;
  const kf_i64 query = KF_BLOCK / COLUMN_GROUPS % blocks_per_head * ROWS;
  const kf_i64 first_element = (head * query_count + query) * HEAD_SIZE;
  const kf_i64 first_key = head / group * key_count;
  const kf_i64 seen = CAUSAL ? key_count - query_count + query + 1 : key_count;
  const kf_i64 keys = seen + ROWS - 1 < key_count ? seen + ROWS - 1 : key_count;

  for (int i = thread; i < ROWS * HEAD_SIZE; i += THREADS) {
    const int row = i / HEAD_SIZE;
    queries[i % HEAD_SIZE * ROWS + row] =
        query + row < query_count ? kf_load(q, ELEMENT, first_element + i) : 0;
  }
  KF_BARRIER();

  double scores[ROWS], greatest[ROWS], sums[ROWS], totals[ROWS];
  for (int row = 0; row < ROWS; ++row) {
    greatest[row] = -kf_infinity();
    sums[row] = totals[row] = 0;
  }
  for (kf_i64 key = thread; key < keys; key += THREADS) {
    score_key(scores, queries, k, first_key, key, keys, seen, scale);
    for (int row = 0; row < ROWS; ++row) greatest[row] = fmax(greatest[row], scores[row]);
  }
  for (int row = 0; row < ROWS; ++row) exchanged[thread * ROWS + row] = greatest[row];
  KF_BARRIER();
  for (int other = 0; other < THREADS; ++other) {
    for (int row = 0; row < ROWS; ++row) greatest[row] = fmax(greatest[row], exchanged[other * ROWS + row]);
  }

  for (kf_i64 start = 0; start < keys; start += THREADS) {
    score_key(scores, queries, k, first_key, start + thread, keys, seen, scale);
    KF_BARRIER();
    for (int row = 0; row < ROWS; ++row) exchanged[thread * ROWS + row] = exp(scores[row] - greatest[row]);
    KF_BARRIER();
    const int count = column >= HEAD_SIZE ? 0 : keys - start < THREADS ? keys - start : THREADS;
    for (int key = 0; key < count; ++key) {
      const double value = kf_load(v, ELEMENT, (first_key + start + key) * HEAD_SIZE + column);
      for (int row = 0; row < ROWS; ++row) {
        sums[row] += exchanged[key * ROWS + row] * value;
        totals[row] += exchanged[key * ROWS + row];
      }
    }
  }
  for (int row = 0; row < ROWS; ++row) {
    if (column < HEAD_SIZE && query + row < query_count) {
      kf_store(o, ELEMENT, first_element + row * HEAD_SIZE + column, sums[row] / totals[row]);
    }
  }
}
