// Reductions, softmax, the norms and scans. A work-group takes SIDE_THREADS neighbouring lines, and
// AXIS_THREADS members take turns along each, THREAD_ELEMENTS at a time: few suit a GPU and many a CPU. Where
// lines are too few to fill the device they are split, and a first launch leaves each part's state.

//kf tune AXIS_THREADS = 1, 4, 16, 64, 256
//kf tune SIDE_THREADS = 16, 1, 4, 64
//kf tune THREAD_ELEMENTS = 32, 2, 8
//kf tune AXIS_SPLITS = 1, 4, 16, 64, 256
//kf require AXIS_THREADS * SIDE_THREADS <= min(MAX_THREADS, 1024)
//kf let kf_splits = min(AXIS_SPLITS, cdiv(kf_length, AXIS_THREADS * THREAD_ELEMENTS))
//kf let kf_blocks = cdiv(kf_outer * kf_inner, SIDE_THREADS)
//kf let kf_block = AXIS_THREADS * SIDE_THREADS
//kf scratch kf_partials u8[kf_outer * kf_inner * kf_splits * kf_state_bytes if kf_splits > 1 else 16]
//kf launch sweep($TENSORS, kf_partials, kf_splits, 0) grid(kf_blocks, kf_splits) block(kf_block) when(kf_splits > 1)
//kf launch sweep($TENSORS, kf_partials, kf_splits, 1) grid(kf_blocks, 1 if kf_reduces else kf_splits) block(kf_block)

#define TILE (AXIS_THREADS * THREAD_ELEMENTS)
// Neighbouring threads read neighbouring memory: along a row, or across columns.
#define MEMBER ((int)(ALONG_ROWS ? get_local_id(0) % AXIS_THREADS : get_local_id(0) / SIDE_THREADS))
#define SIDE ((int)(ALONG_ROWS ? get_local_id(0) / AXIS_THREADS : get_local_id(0) % SIDE_THREADS))

// A stretch of one line, counted in the direction of the scan.
typedef struct {
  Index outer, inner, begin, end;
} Stretch;

FUNCTION Place place_in(Tensors t, Stretch stretch, Index i) {
  const Place at = {stretch.outer, REVERSE ? t.length - 1 - i : i, stretch.inner};
  return at;
}

FUNCTION Stretch turn_in(Stretch part, Index tile) {
  const Index begin = tile + MEMBER * THREAD_ELEMENTS;
  const Stretch turn = {part.outer, part.inner, begin, min(begin + THREAD_ELEMENTS, part.end)};
  return turn;
}

FUNCTION State summarize(Tensors t, Stretch turn) {
  State state = empty_state();
  for (Index i = turn.begin; i < turn.end; ++i)
    state = add_value(state, read_value(t, place_in(t, turn, i)), i);
  return state;
}

// Leaves in each member's slot the merge of the states up to its own.
FUNCTION void scan_members(__local State* slots, State state) {
  barrier(CLK_LOCAL_MEM_FENCE);
  slots[MEMBER] = state;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = 1; step < AXIS_THREADS; step *= 2) {
    if (MEMBER >= step) state = merge_states(slots[MEMBER - step], state);
    barrier(CLK_LOCAL_MEM_FENCE);
    slots[MEMBER] = state;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

#if SCANS
// `carry` is the fold of everything before `part`.
FUNCTION void write_scan(Tensors t, Stretch part, __local State* slots, State carry, bool writes) {
  for (Index tile = part.begin; tile < part.end; tile += TILE) {
    const Stretch turn = turn_in(part, tile);
    scan_members(slots, summarize(t, turn));
    const State earlier = MEMBER == 0 ? carry : merge_states(carry, slots[MEMBER - 1]);
    carry = merge_states(carry, slots[AXIS_THREADS - 1]);
    State own = empty_state();
    for (Index i = turn.begin; writes && i < turn.end; ++i) {
      const State next = merge_states(own, read_value(t, place_in(t, turn, i)));
      write_value(t, place_in(t, turn, i), merge_states(earlier, EXCLUSIVE ? own : next));
      own = next;
    }
  }
}
#elif !REDUCES
FUNCTION void write_normalized(Tensors t, Stretch part, Scaling scaling) {
  for (Index tile = part.begin; tile < part.end; tile += TILE) {
    const Stretch turn = turn_in(part, tile);
    for (Index i = turn.begin; i < turn.end; ++i) {
      write_value(t, place_in(t, turn, i), normalized(scaling, read_value(t, place_in(t, turn, i))));
    }
  }
}
#endif

__kernel void sweep(TENSOR_PARAMETERS, __global State* partials, int splits, int is_last) {
  __local State slots[SIDE_THREADS][AXIS_THREADS];
  const Tensors t = TENSORS;
  // A thread past the last line shadows that line and writes nothing, so that it can join every barrier.
  const Index wanted = (Index)get_group_id(0) * SIDE_THREADS + SIDE;
  const Index line = min(wanted, t.outer * t.inner - 1);
  const int split = get_group_id(1);
  const Index size = divide_up(divide_up(t.length, TILE), splits) * TILE;
  const Stretch part = {line / t.inner, line % t.inner, split * size, min((split + 1) * size, t.length)};
  partials += (long)line * splits;

  State state = empty_state();
  if (is_last && (SCANS || splits > 1)) {
    for (int i = MEMBER; i < (SCANS ? split : splits); i += AXIS_THREADS)
      state = merge_states(state, partials[i]);
  } else {
    for (Index tile = part.begin; tile < part.end; tile += TILE) {
      state = merge_states(state, summarize(t, turn_in(part, tile)));
    }
  }
  scan_members(slots[SIDE], state);
  state = slots[SIDE][AXIS_THREADS - 1];
  if (!is_last && wanted == line && MEMBER == 0) partials[split] = state;

  const bool writes = is_last && wanted == line;
#if SCANS
  const Stretch written = {part.outer, part.inner, part.begin, is_last ? part.end : part.begin};
  write_scan(t, written, slots[SIDE], state, writes);
#elif REDUCES
  if (writes && MEMBER == 0) write_value(t, place_in(t, part, 0), result_of(state, t.length));
#else
#ifdef STATISTICS
  if (writes && MEMBER == 0 && split == 0) write_statistics(t, part.outer, part.inner, state);
#endif
  if (writes) write_normalized(t, part, scaling_of(state, t.length));
#endif
}
