// o = softmax(scale * q k^T) v in f64, with each row's true running maximum. A block takes TILE queries of
// one head and up to SPAN columns of their output, and walks through the keys TILE at a time. Both products
// go through shared memory in slices of SIDE terms, since checks at full size run this many times.

//kf let HEAD_SIZE = D
//kf let SIDE = 16
//kf let TILE = 64
//kf let SPAN = 64 if D <= 64 else 128
//kf let SPANS = cdiv(D, SPAN)
//kf launch attention_reference(q, k, v, o, i64(NQ), i64(NK), i64(H // HKV), f64(SCALE))
//kf   grid(B * H * cdiv(NQ, TILE) * SPANS) block(SIDE * SIDE)

// The threads form a square. Each owns every SIDE-th row and column of a product, from these on.
#define OWN_ROW (KF_THREAD / SIDE)
#define OWN_COLUMN (KF_THREAD % SIDE)
#define EACH_ROW(r) for (int r = 0; r < TILE / SIDE; ++r)
#define EACH_COLUMN(c, width) for (int c = 0; c < (width) / SIDE; ++c)

// Zero outside the head, which starts at row `first` and has `rows` rows.
KF_FUNCTION double element(KF_GLOBAL const void* tensor, kf_i64 first, kf_i64 rows, kf_i64 row, int column) {
  return row < rows && column < HEAD_SIZE ? kf_load(tensor, ELEMENT, (first + row) * HEAD_SIZE + column) : 0;
}

// sums += left^T right, over one slice.
#define ADD_SLICE(sums, width)                                                           \
  KF_BARRIER();                                                                          \
  for (int term = 0; term < SIDE; ++term) {                                              \
    EACH_ROW(r) EACH_COLUMN(c, width) {                                                  \
      sums[r][c] += left[term][OWN_ROW + r * SIDE] * right[term][OWN_COLUMN + c * SIDE]; \
    }                                                                                    \
  }                                                                                      \
  KF_BARRIER()

// Folds values[r] over the threads that share row r.
#define FOLD_ROWS(results, values, fold)                                        \
  EACH_ROW(r) left[OWN_COLUMN][OWN_ROW + r * SIDE] = values[r];                 \
  KF_BARRIER();                                                                 \
  for (int other = 0; other < SIDE; ++other) {                                  \
    EACH_ROW(r) results[r] = fold(results[r], left[other][OWN_ROW + r * SIDE]); \
  }                                                                             \
  KF_BARRIER()
#define PLUS(a, b) ((a) + (b))

KF_KERNEL void attention_reference(KF_GLOBAL const void* q, KF_GLOBAL const void* k, KF_GLOBAL const void* v,
                                   KF_GLOBAL void* o, kf_i64 queries, kf_i64 keys, kf_i64 group,
                                   double scale) {
  // One element of padding avoids bank conflicts.
  KF_SHARED double left[SIDE][TILE + 1];
  KF_SHARED double right[SIDE][SPAN + 1];
  const kf_i64 tiles = (queries + TILE - 1) / TILE;
  const kf_i64 head = KF_BLOCK / SPANS / tiles;
  const kf_i64 first_query = KF_BLOCK / SPANS % tiles * TILE;
  const kf_i64 query = first_query + OWN_ROW;
  const int column = KF_BLOCK % SPANS * SPAN + OWN_COLUMN;
  const kf_i64 key_head = head / group * keys;
  const kf_i64 lead = CAUSAL ? keys - queries : keys;  // Query i sees the keys up to i + lead.

  double output[TILE / SIDE][SPAN / SIDE] = {{0}};
  double own_totals[TILE / SIDE] = {0};
  double greatest[TILE / SIDE];
  EACH_ROW(r) greatest[r] = -kf_infinity();

  for (kf_i64 start = 0; start < keys && start < first_query + TILE + lead; start += TILE) {
    double scores[TILE / SIDE][TILE / SIDE] = {{0}};
    for (int slice = 0; slice < HEAD_SIZE; slice += SIDE) {
      EACH_ROW(r) {
        const int row = OWN_ROW + r * SIDE;
        left[OWN_COLUMN][row] = element(q, head * queries, queries, first_query + row, slice + OWN_COLUMN);
        right[OWN_COLUMN][row] = element(k, key_head, keys, start + row, slice + OWN_COLUMN);
      }
      ADD_SLICE(scores, TILE);
    }

    double own_greatest[TILE / SIDE], before[TILE / SIDE];
    EACH_ROW(r) {
      own_greatest[r] = before[r] = greatest[r];
      EACH_COLUMN(c, TILE) {
        const kf_i64 key = start + OWN_COLUMN + c * SIDE;
        scores[r][c] = key < keys && key <= query + r * SIDE + lead ? scores[r][c] * scale : -kf_infinity();
        own_greatest[r] = fmax(own_greatest[r], scores[r][c]);
      }
    }
    FOLD_ROWS(greatest, own_greatest, fmax);
    EACH_ROW(r) {
      const double fading = exp(before[r] - greatest[r]);
      own_totals[r] *= fading;
      EACH_COLUMN(c, SPAN) output[r][c] *= fading;
    }

    EACH_COLUMN(slice, TILE) {
      EACH_ROW(r) {
        const double weight = exp(scores[r][slice] - greatest[r]);
        own_totals[r] += weight;
        left[OWN_COLUMN][OWN_ROW + r * SIDE] = weight;
      }
      EACH_COLUMN(c, SPAN) {
        right[OWN_ROW][OWN_COLUMN + c * SIDE] =
            element(v, key_head, keys, start + slice * SIDE + OWN_ROW, column + c * SIDE);
      }
      ADD_SLICE(output, SPAN);
    }
  }

  double totals[TILE / SIDE] = {0};
  FOLD_ROWS(totals, own_totals, PLUS);
  EACH_ROW(r) EACH_COLUMN(c, SPAN) {
    if (query + r * SIDE >= queries || column + c * SIDE >= HEAD_SIZE) continue;
    const kf_i64 at = (head * queries + query + r * SIDE) * HEAD_SIZE + column + c * SIDE;
    kf_store(o, ELEMENT, at, output[r][c] / totals[r]);
  }
}
