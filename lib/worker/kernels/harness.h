// Generates, summarizes and compares tensors where they lie. Like number_formats.h, which must come before
// it, this compiles as C++, CUDA and OpenCL C. Each thread walks a stride and keeps its own totals, so no
// atomics or barriers are needed.
#ifndef KF_HARNESS_H
#define KF_HARNESS_H

// NOLINTBEGIN(modernize-*,performance-enum-size): OpenCL C has none of the newer forms.
enum { KF_FILL, KF_PERTURB, KF_CHECKSUM, KF_SUMMARIZE, KF_COMPARE };
// In the order of kf::Distribution.
enum {
  KF_SIGNED,
  KF_LARGE,
  KF_HUGE,
  KF_TINY,
  KF_TIED,
  KF_NEGATIVE,
  KF_POSITIVE,
  KF_HEAVY,
  KF_SPIKED,
  KF_WHOLE
};
enum { KF_MAX_RANK = 8, KF_ULP_BUCKETS = 7, KF_NEIGHBOURS = 32 };

// Every field has 8 bytes, so that all three compilers agree on the layout.
typedef struct {
  kf_i64 action, type, count;
  // To fill: without a range, `scale` multiplies the values; with one, it draws them towards zero.
  kf_u64 seed;
  kf_i64 distribution, row, has_range;
  double scale, low, high;
  // The written region; rank 0 is everything. Outside it, `initial` (or else `poison`) must have survived.
  kf_i64 rank, dims[KF_MAX_RANK], start[KF_MAX_RANK], stop[KF_MAX_RANK];
  kf_u64 poison;
  kf_i64 has_initial;
  // An element passes if |actual - expected| - slack <= rtol * |expected| + max(atol, local_rtol * L),
  // where L is the mean magnitude of its neighbours.
  double rtol, atol, slack, local_rtol;
  // If not 0, magnitudes from here up are left out of sums and of L.
  double cutoff;
} kf_job;

typedef struct {
  kf_i64 count, first;
} kf_tally;

typedef struct {
  kf_i64 counted, nonfinite, beyond_cutoff, fractional, differing;
  kf_tally poisoned, failing, stray;
  kf_u64 checksum;
  double sum_magnitude, max_magnitude, worst_ratio, max_error;
  kf_i64 ulps[KF_ULP_BUCKETS];  // 0, 1, 2-3, 4-15, 16-255, 256-65535, more
} kf_totals;

KF_FUNCTION kf_u64 kf_mix(kf_u64 x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9UL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebUL;
  return x ^ (x >> 31);
}

KF_FUNCTION double kf_unit(kf_u64 bits) {
  return (double)(kf_i64)(bits >> 11) * kf_power_of_two(-53);
}

KF_FUNCTION double kf_clamp(double value, double low, double high) {
  return value < low ? low : (value > high ? high : value);
}

KF_FUNCTION double kf_larger(double left, double right) {
  return left > right ? left : right;
}

KF_FUNCTION int kf_is_finite(double value) {
  return fabs(value) < kf_infinity() ? 1 : 0;
}

// The first and last elements of rows, which tail handling gets wrong, and a few others.
KF_FUNCTION int kf_is_spike(const kf_job* job, kf_i64 index, kf_u64 bits) {
  const kf_i64 column = index % job->row;
  return column == 0 || column == job->row - 1 || (bits & 1023) == 0 ? 1 : 0;
}

KF_FUNCTION double kf_draw_unbounded(const kf_job* job, kf_i64 index, kf_u64 bits) {
  const kf_u64 more = kf_mix(bits);
  // The sum of four uniform values: close to normal, with variance 1.
  const kf_u64 sum = (bits >> 32) + (bits & 0xffffffffUL) + (more >> 32) + (more & 0xffffffffUL);
  const double normal = ((double)(kf_i64)sum * kf_power_of_two(-32) - 2) * 1.7320508075688772;
  if (job->distribution == KF_TIED) {
    // One row in eight is all zeros, which is what an epsilon is there for.
    const int is_zero_row =
        job->row < job->count && (kf_mix(job->seed ^ (kf_u64)(index / job->row)) & 7) == 0 ? 1 : 0;
    return is_zero_row != 0 ? 0 : (double)(kf_i64)(more % 5) - 2;
  }
  if (job->distribution == KF_WHOLE) return ((more & 1) != 0 ? 1 : -1) * ((more & 2) != 0 ? 1 : 2);
  if (job->distribution == KF_NEGATIVE) return -1.5 - (2.5 * kf_unit(more));
  if (job->distribution == KF_POSITIVE) return kf_unit(more);
  if (job->distribution == KF_HEAVY) return normal / (kf_unit(kf_mix(more)) + kf_power_of_two(-8));
  if (job->distribution == KF_SPIKED) return kf_is_spike(job, index, more) != 0 ? 4 * normal : normal / 64;
  return normal;
}

KF_FUNCTION double kf_draw_in_range(const kf_job* job, kf_i64 index, kf_u64 bits) {
  const kf_u64 more = kf_mix(bits);
  double place = kf_unit(bits);
  double scale = job->scale;
  if (job->distribution == KF_LARGE) place = (more & 1) != 0 ? place / 16 : 1 - (place / 16);
  if (job->distribution == KF_HUGE) place = (double)(kf_i64)(more & 1);
  if (job->distribution == KF_TIED) place = (double)(kf_i64)(more % 5) / 4;
  if (job->distribution == KF_WHOLE) place = 1 - ((double)(kf_i64)(more & 1) / 2);
  if (job->distribution == KF_NEGATIVE) place = place / 4;
  if (job->distribution == KF_POSITIVE) place = 1 - (place / 4);
  if (job->distribution == KF_HEAVY) scale *= kf_power_of_two(-(int)(more % 16));
  if (job->distribution == KF_SPIKED && kf_is_spike(job, index, more) == 0) scale /= 256;
  const double beyond = job->type >= KF_I64 ? job->high + 1 : job->high;
  const double origin = kf_clamp(0, job->low, job->high);
  // Far from zero, squeezing floats together would leave them nothing but rounding to differ by.
  if (job->type < KF_I64 && fabs(origin) > job->high - job->low) scale = 1;
  return origin + ((((1 - place) * job->low) + (place * beyond) - origin) * scale);
}

KF_FUNCTION kf_u64 kf_draw(const kf_job* job, kf_i64 index) {
  const kf_u64 bits = kf_mix(job->seed + ((kf_u64)index * 0x9e3779b97f4a7c15UL));
  const double value = job->has_range != 0 ? kf_draw_in_range(job, index, bits)
                                           : kf_draw_unbounded(job, index, bits) * job->scale;
  const double bounded = kf_clamp(job->type >= KF_I64 ? floor(value) : value, job->low, job->high);
  // A double has too few digits to make a large 64-bit integer odd.
  const int lacks_low_bits =
      job->type >= KF_I64 && bounded > kf_power_of_two(53) && bounded < job->high ? 1 : 0;
  return kf_encode((int)job->type, bounded) + (lacks_low_bits != 0 ? bits & 1 : 0);
}

// Moves a float by `job->scale` units in the last place. Equal values move alike, so that ties stay ties.
KF_FUNCTION kf_u64 kf_perturb(const kf_job* job, kf_u64 bits) {
  const int type = (int)job->type;
  // Short values in a wide type, such as counts, are exact, and no kernel rounds them.
  if (kf_decode(type, bits) == 0 || (type <= KF_F32 && (bits & 255) == 0)) return bits;
  // A third stay put: if all moved, a sum of two would keep its last bit, and round as before.
  const kf_u64 moved = bits + ((kf_mix(bits + job->seed) % 3) * (kf_u64)job->scale) - (kf_u64)job->scale;
  const double value = kf_decode(type, moved);
  return value >= job->low && value <= job->high ? moved : bits;
}

KF_FUNCTION int kf_in_region(const kf_job* job, kf_i64 index) {
  for (int axis = (int)job->rank - 1; axis >= 0; --axis) {
    const kf_i64 position = index % job->dims[axis];
    if (position < job->start[axis] || position >= job->stop[axis]) return 0;
    index /= job->dims[axis];
  }
  return 1;
}

KF_FUNCTION void kf_tally_add(kf_tally* tally, kf_i64 count, kf_i64 first) {
  if (count > 0 && (tally->count == 0 || first < tally->first)) tally->first = first;
  tally->count += count;
}

KF_FUNCTION void kf_summarize(const kf_job* job, kf_i64 index, kf_u64 bits, kf_totals* totals) {
  const double magnitude = fabs(kf_decode((int)job->type, bits));
  totals->counted += 1;
  if (bits == job->poison) kf_tally_add(&totals->poisoned, 1, index);
  if (kf_is_finite(magnitude) == 0) {
    totals->nonfinite += 1;
    return;
  }
  if (job->cutoff > 0 && magnitude >= job->cutoff) {
    totals->beyond_cutoff += 1;
    return;
  }
  if (magnitude != floor(magnitude)) totals->fractional += 1;
  totals->sum_magnitude += magnitude;
  totals->max_magnitude = kf_larger(totals->max_magnitude, magnitude);
}

KF_FUNCTION int kf_ulp_bucket(int type, kf_u64 left, kf_u64 right) {
  const kf_u64 sign = type < KF_I64 ? 1UL << ((8 * kf_type_bytes(type)) - 1) : 0;
  kf_u64 distance = left > right ? left - right : right - left;
  if (((left ^ right) & sign) != 0) distance = (left & ~sign) + (right & ~sign);
  if (distance < 2) return (int)distance;
  return distance < 4 ? 2 : (distance < 16 ? 3 : (distance < 256 ? 4 : (distance < 65536 ? 5 : 6)));
}

KF_FUNCTION double kf_local_magnitude(const kf_job* job, KF_GLOBAL const void* expected, kf_i64 index) {
  double sum = 0;
  for (kf_i64 other = index - KF_NEIGHBOURS; other <= index + KF_NEIGHBOURS; ++other) {
    if (other < 0 || other >= job->count || kf_in_region(job, other) == 0) continue;
    const double magnitude = fabs(kf_load(expected, (int)job->type, other));
    if (magnitude < (job->cutoff > 0 ? job->cutoff : kf_infinity())) sum += magnitude;
  }
  return sum / ((2 * KF_NEIGHBOURS) + 1);
}

// The error as a multiple of what is allowed, for an element whose bits are not those expected.
KF_FUNCTION double kf_error_ratio(const kf_job* job, KF_GLOBAL const void* expected, kf_i64 index,
                                  double actual, kf_totals* totals) {
  const double hopeless = 1e300;
  const double wanted = kf_load(expected, (int)job->type, index);
  if (actual != actual && wanted != wanted) return 0;
  if (kf_is_finite(actual) == 0 || kf_is_finite(wanted) == 0) {
    totals->nonfinite += 1;
    return hopeless;
  }
  // Unequal 64-bit integers can be equal as doubles.
  const double error = kf_larger(fabs(actual - wanted), job->type >= KF_I64 ? 1 : 0);
  totals->max_error = kf_larger(totals->max_error, kf_clamp(error, 0, hopeless));
  if (error <= job->slack) return 0;
  const double relative = job->rtol * fabs(wanted);
  double allowed = relative + job->atol;
  if (error > allowed && job->local_rtol > 0) {
    allowed = kf_larger(allowed, relative + (job->local_rtol * kf_local_magnitude(job, expected, index)));
  }
  const double ratio = (error - job->slack) / allowed;
  return ratio <= hopeless ? ratio : hopeless;
}

KF_FUNCTION void kf_compare(const kf_job* job, KF_GLOBAL const void* expected, kf_i64 index, kf_u64 bits,
                            kf_totals* totals) {
  const int type = (int)job->type;
  const kf_u64 wanted = kf_load_bits(expected, type, index);
  totals->counted += 1;
  if (bits == wanted) {
    totals->ulps[0] += 1;
    return;
  }
  const double actual = kf_decode(type, bits);
  const double ratio = kf_error_ratio(job, expected, index, actual, totals);
  const int bucket = actual != actual && ratio == 0 ? 0 : kf_ulp_bucket(type, bits, wanted);
  // Constant indices keep the totals in registers.
  for (int each = 0; each < KF_ULP_BUCKETS; ++each) totals->ulps[each] += each == bucket ? 1 : 0;
  totals->differing += 1;
  totals->worst_ratio = kf_larger(totals->worst_ratio, ratio);
  if (ratio > 1) kf_tally_add(&totals->failing, 1, index);
}

KF_FUNCTION void kf_walk(const kf_job* job, KF_GLOBAL void* data, KF_GLOBAL const void* expected,
                         KF_GLOBAL const void* initial, kf_i64 first, kf_i64 step, kf_totals* totals) {
  const int type = (int)job->type;
  for (kf_i64 index = first; index < job->count; index += step) {
    if (job->action == KF_FILL) {
      kf_store_bits(data, type, index, kf_draw(job, index));
      continue;
    }
    const kf_u64 bits = kf_load_bits(data, type, index);
    if (job->action == KF_PERTURB) {
      kf_store_bits(data, type, index, kf_perturb(job, bits));
    } else if (job->action == KF_CHECKSUM) {
      totals->checksum += kf_mix(bits + ((kf_u64)index * 0x9e3779b97f4a7c15UL));
    } else if (kf_in_region(job, index) == 0) {
      const kf_u64 before = job->has_initial != 0 ? kf_load_bits(initial, type, index) : job->poison;
      if (bits != before) kf_tally_add(&totals->stray, 1, index);
    } else if (job->action == KF_SUMMARIZE) {
      kf_summarize(job, index, bits, totals);
    } else {
      kf_compare(job, expected, index, bits, totals);
    }
  }
}

KF_FUNCTION void kf_merge(kf_totals* totals, const kf_totals* part) {
  totals->counted += part->counted;
  totals->nonfinite += part->nonfinite;
  totals->beyond_cutoff += part->beyond_cutoff;
  totals->fractional += part->fractional;
  totals->differing += part->differing;
  kf_tally_add(&totals->poisoned, part->poisoned.count, part->poisoned.first);
  kf_tally_add(&totals->failing, part->failing.count, part->failing.first);
  kf_tally_add(&totals->stray, part->stray.count, part->stray.first);
  totals->checksum += part->checksum;
  totals->sum_magnitude += part->sum_magnitude;
  totals->max_magnitude = kf_larger(totals->max_magnitude, part->max_magnitude);
  totals->worst_ratio = kf_larger(totals->worst_ratio, part->worst_ratio);
  totals->max_error = kf_larger(totals->max_error, part->max_error);
  for (int bucket = 0; bucket < KF_ULP_BUCKETS; ++bucket) totals->ulps[bucket] += part->ulps[bucket];
}
// NOLINTEND(modernize-*,performance-enum-size)

#if defined(__OPENCL_VERSION__) || defined(__CUDACC__)
#if defined(__CUDACC__)
#define KF_KERNEL extern "C" __global__
#define KF_THREAD (blockIdx.x * (kf_i64)blockDim.x + threadIdx.x)
#define KF_THREADS (gridDim.x * (kf_i64)blockDim.x)
#else
#define KF_KERNEL __kernel
#define KF_THREAD get_global_id(0)
#define KF_THREADS get_global_size(0)
#endif

KF_KERNEL void kf_walk_kernel(kf_job job, KF_GLOBAL char* data, KF_GLOBAL const char* expected,
                              KF_GLOBAL const char* initial, KF_GLOBAL kf_totals* parts) {
  kf_totals totals = {0};
  kf_walk(&job, data, expected, initial, KF_THREAD, KF_THREADS, &totals);
  parts[KF_THREAD] = totals;
}

// Folds `count` parts into the first KF_THREADS of them.
KF_KERNEL void kf_merge_kernel(KF_GLOBAL kf_totals* parts, kf_i64 count) {
  kf_totals totals = {0};
  for (kf_i64 index = KF_THREAD; index < count; index += KF_THREADS) {
    const kf_totals part = parts[index];
    kf_merge(&totals, &part);
  }
  parts[KF_THREAD] = totals;
}
#endif

#endif
