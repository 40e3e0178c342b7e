// The memory-bound operations in f64, as CUDA or OpenCL C. The settings, read_value() and write_value() are
// generated above this text.
//
// A line is the elements along the operation's axes. It is cut into chunks, and one thread walks each chunk
// in order. A pass folds every chunk and then every line's chunks; the second pass may use the first's total.

enum {
  CORE_COPY,
  CORE_SUM,
  CORE_MEAN,
  CORE_PROD,
  CORE_MAX,
  CORE_MIN,
  CORE_VAR,
  CORE_STD,
  CORE_LOGSUMEXP,
  CORE_ARGMAX,
  CORE_ARGMIN,
  CORE_SOFTMAX,
  CORE_LOG_SOFTMAX,
  CORE_LAYERNORM,
  CORE_RMSNORM
};

#define SUMS_EXPONENTS (CORE == CORE_LOGSUMEXP || CORE == CORE_SOFTMAX || CORE == CORE_LOG_SOFTMAX)
#define FINDS_INDEX (CORE == CORE_ARGMAX || CORE == CORE_ARGMIN)

KF_FUNCTION int fold_of(int pass) {
  if (pass == 1) return FINDS_INDEX ? CORE_MIN : CORE_SUM;
  if (SUMS_EXPONENTS || CORE == CORE_MAX || CORE == CORE_ARGMAX) return CORE_MAX;
  if (CORE == CORE_MIN || CORE == CORE_ARGMIN) return CORE_MIN;
  return CORE == CORE_PROD ? CORE_PROD : CORE_SUM;
}

KF_FUNCTION double identity(int fold) {
  if (fold == CORE_MAX) return -kf_infinity();
  if (fold == CORE_MIN) return kf_infinity();
  return fold == CORE_PROD ? 1 : 0;
}

KF_FUNCTION double combine(int fold, double a, double b) {
  if (fold == CORE_MAX) return a > b || a != a ? a : b;
  if (fold == CORE_MIN) return a < b || a != a ? a : b;
  return fold == CORE_PROD ? a * b : a + b;
}

// What an element adds to a pass. `first` is the first pass's total.
KF_FUNCTION double term(int pass, double value, kf_i64 position, double first, double count) {
  if (pass == 0) return CORE == CORE_RMSNORM ? value * value : value;
  if (FINDS_INDEX) return value == first || value != value ? (double)position : kf_infinity();
  if (SUMS_EXPONENTS) return value == first ? 1 : exp(value - first);
  return (value - first / count) * (value - first / count);
}

KF_FUNCTION double result(double value, double first, double second, double count) {
  if (CORE == CORE_COPY) return value;
  if (CORE == CORE_MEAN) return first / count;
  if (CORE == CORE_VAR) return second / fmax(count - CORRECTION, 0.0);
  if (CORE == CORE_STD) return sqrt(second / fmax(count - CORRECTION, 0.0));
  if (CORE == CORE_LOGSUMEXP) return first + log(second);
  if (CORE == CORE_SOFTMAX) return exp(value - first) / second;
  if (CORE == CORE_LOG_SOFTMAX) return value - first - log(second);
  if (CORE == CORE_LAYERNORM) return (value - first / count) / sqrt(second / count + EPS);
  if (CORE == CORE_RMSNORM) return value / sqrt(first / count + EPS);
  return FINDS_INDEX ? second : first;
}

typedef struct {
  kf_i64 line, length, begin, end;
} Chunk;

KF_FUNCTION kf_i64 position_of(Chunk chunk, kf_i64 i) {
  return REVERSE ? chunk.length - 1 - i : i;
}

KF_FUNCTION double fold_chunk(PARAMETERS, Chunk chunk, int pass, double first) {
  double total = identity(fold_of(pass));
  for (kf_i64 i = chunk.begin; i < chunk.end; ++i) {
    const double value = read_value(ARGUMENTS, chunk.line, position_of(chunk, i));
    total = combine(fold_of(pass), total, term(pass, value, i, first, (double)chunk.length));
  }
  return total;
}

// Returns the line's total, and leaves in each chunk's place the fold of the chunks before it.
KF_FUNCTION double fold_line(KF_GLOBAL double* partials, kf_i64 lines, kf_i64 chunks, int pass) {
  double total = identity(fold_of(pass));
  for (kf_i64 i = 0; i < chunks; ++i) {
    const double partial = partials[i * lines];
    partials[i * lines] = total;
    total = combine(fold_of(pass), total, partial);
  }
  return total;
}

KF_FUNCTION void write_chunk(PARAMETERS, Chunk chunk, double running, double first, double second) {
  for (kf_i64 i = chunk.begin; i < chunk.end; ++i) {
    const kf_i64 position = position_of(chunk, i);
    const double value = read_value(ARGUMENTS, chunk.line, position);
    const double next = combine(fold_of(0), running, value);
    const double scanned = EXCLUSIVE ? running : next;
    write_value(ARGUMENTS, chunk.line, position,
                SCANS ? scanned : result(value, first, second, (double)chunk.length));
    running = next;
  }
}

// Step 0 folds chunks, step 1 folds lines and step 2 writes the output. One kernel compiles faster than
// three.
KF_KERNEL void memory_reference(PARAMETERS, KF_GLOBAL double* partials, KF_GLOBAL double* totals,
                                kf_i64 lines, kf_i64 length, kf_i64 chunks, int step, int pass) {
  const kf_i64 thread = KF_BLOCK * BLOCK_THREADS + KF_THREAD;
  if (thread >= (step == 1 || (step == 2 && REDUCES) ? lines : lines * chunks)) return;
  const kf_i64 line = thread % lines;
  const kf_i64 size = (length + chunks - 1) / chunks;
  const kf_i64 begin = thread / lines * size;
  const Chunk chunk = {line, length, begin, begin + size < length ? begin + size : length};
  if (step == 0) {
    partials[thread] = fold_chunk(ARGUMENTS, chunk, pass, pass == 1 ? totals[line] : 0);
  } else if (step == 1) {
    totals[pass * lines + line] = fold_line(partials + line, lines, chunks, pass);
  } else {
    const double first = PASSES > 0 ? totals[line] : 0;
    const double second = PASSES > 1 ? totals[lines + line] : 0;
#ifdef STATISTICS
    if (thread < lines) means[line] = first / length, variances[line] = second / length;
#endif
    if (REDUCES) {
      write_value(ARGUMENTS, line, 0, result(0, first, second, (double)length));
    } else {
      write_chunk(ARGUMENTS, chunk, SCANS ? partials[thread] : 0, first, second);
    }
  }
}
