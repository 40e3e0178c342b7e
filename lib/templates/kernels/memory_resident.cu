// Softmax and the norms in one pass over memory: a line stays in the registers of a team or a cluster.
//kf tune CLUSTER_BLOCKS = 1, 2, 4, 8, 16
#include "memory_team.cuh"

// Registers for a thread beside those that hold the line. With fewer, more blocks run at once.
//kf tune SPARE_REGISTERS = 32, 16, 64
//kf let KF_ITEMS = cdiv(kf_vectors, AXIS_THREADS * CLUSTER_BLOCKS)
//kf let KF_FULL_ITEMS = (kf_vectors - KF_HAS_ENDS) // (AXIS_THREADS * CLUSTER_BLOCKS)
//kf let KF_REGISTERS = KF_ITEMS * KF_VECTOR + SPARE_REGISTERS + (kf_lines - 1) * 3
//kf require KF_ITEMS * KF_VECTOR <= 128 and KF_REGISTERS * kf_block <= 65536
//kf launch resident($TENSORS) grid(kf_blocks) block(kf_block) cluster(CLUSTER_BLOCKS)

// One thread's share of its lines.
struct Share {
  const Seat& seat;
  float body[KF_ITEMS][KF_VECTOR];
  float end[1];

  KF_DEVICE int vector(int i) const { return (i * CLUSTER_BLOCKS + seat.rank) * AXIS_THREADS + seat.member; }
  KF_DEVICE bool holds(int i) const { return i < KF_FULL_ITEMS || vector(i) < seat.vectors; }

  KF_DEVICE void read(const Tensors& t) {
    Before<KF_VECTOR> loaded[KF_ITEMS];
    Before<1> loaded_end;
    unrolled<KF_ITEMS>([&](int i) {
      if (holds(i)) loaded[i].load(t, seat.vector(vector(i)));
    });
    if (seat.has_end) loaded_end.load(t, seat.single());
    unrolled<KF_ITEMS>([&](int i) {
      if (holds(i)) compute_before(t, loaded[i], body[i]);
    });
    if (seat.has_end) compute_before(t, loaded_end, end);
  }

  // Calls visit(value, line).
  template <typename Visit>
  KF_DEVICE void for_each(Visit visit) {
    unrolled<KF_ITEMS>([&](int i) {
      if (holds(i)) unrolled<KF_VECTOR>([&](int e) { visit(body[i][e], e % LINES); });
    });
    if (seat.has_end) visit(end[0], 0);
  }

  KF_DEVICE void write(const Tensors& t) {
    unrolled<KF_ITEMS>([&](int i) {
      if (holds(i)) write_after(t, seat.vector(vector(i)), body[i]);
    });
    if (seat.has_end) write_after(t, seat.single(), end);
  }
};

#if defined(CORE_SOFTMAX) || defined(CORE_LOG_SOFTMAX)

// Each thread subtracts its own greatest element first, so the team meets only once and no exponential
// repeats.
KF_DEVICE void normalize(const Tensors& t, Share& share, float count) {
  State own[LINES];
  for (State& state : own) state = empty_state();
  share.for_each([&](float value, int l) { own[l].top = fmaxf(own[l].top, value); });
  share.for_each([&](float& value, int l) {
    const float power = EXP(value - own[l].top);
    own[l].sum += power;
#ifdef CORE_SOFTMAX
    value = power;
#endif
  });
  State all[LINES];
  unrolled<LINES>([&](int l) { all[l] = own[l]; });
  merge_in_team(share.seat, all, [](State a, State b) { return merge_states(a, b); });
  Scaling scaling[LINES];
  unrolled<LINES>([&](int l) { scaling[l] = scaling_of(all[l], count); });
#ifdef CORE_SOFTMAX
  unrolled<LINES>([&](int l) { scaling[l].factor = normalized(scaling[l], own[l].top); });
  share.for_each([&](float& value, int l) { value *= scaling[l].factor; });
#else
  share.for_each([&](float& value, int l) { value = normalized(scaling[l], value); });
#endif
}

#elif defined(CORE_LAYERNORM)

// With the line at hand, two plain sums are cheaper than merging moments.
KF_DEVICE void normalize(const Tensors& t, Share& share, float count) {
  float centre[LINES] = {};
  share.for_each([&](float value, int l) { centre[l] += value; });
  merge_in_team(share.seat, centre, [](float a, float b) { return a + b; });
  for (float& total : centre) total *= 1.0F / count;
  float2 sums[LINES] = {};
  share.for_each([&](float& value, int l) {
    value -= centre[l];
    sums[l] = {sums[l].x + value, fmaf(value, value, sums[l].y)};
  });
  merge_in_team<1>(share.seat, sums, [](float2 a, float2 b) { return float2{a.x + b.x, a.y + b.y}; });
#ifdef STATISTICS
  const Seat& seat = share.seat;
  if (seat.writes && seat.member == 0 && seat.rank == 0) {
    unrolled<LINES>([&](int l) {
      write_statistics(t, seat.outer, seat.inner + l, {count, centre[l], sums[l].x, sums[l].y});
    });
  }
#endif
  Scaling scaling[LINES];
  unrolled<LINES>([&](int l) { scaling[l] = scaling_of({count, 0.0F, sums[l].x, sums[l].y}, count); });
  share.for_each([&](float& value, int l) { value = normalized(scaling[l], value); });
}

#else

KF_DEVICE void normalize(const Tensors& t, Share& share, float count) {
  State states[LINES];
  for (State& state : states) state = empty_state();
  share.for_each([&](float value, int l) { states[l] = add_value(states[l], value, 0); });
  merge_in_team(share.seat, states, [](State a, State b) { return merge_states(a, b); });
  Scaling scaling[LINES];
  unrolled<LINES>([&](int l) { scaling[l] = scaling_of(states[l], count); });
  share.for_each([&](float& value, int l) { value = normalized(scaling[l], value); });
}

#endif

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, blocks_per_sm(BLOCK_THREADS, KF_REGISTERS))
    resident(TENSOR_PARAMETERS) {
  report_to_cluster();
  const Tensors t = TENSORS;
  const Seat seat = find_seat(t, blockIdx.x / CLUSTER_BLOCKS, true);
  Share share{seat};
  share.read(t);
  wait_for_cluster();
  normalize(t, share, t.length);
  if (seat.writes) share.write(t);
}
