// Local memory is reused from one kernel to the next, so this leaves the pattern for the next one to find.
__kernel void kf_poison_shared(__local volatile uint* shared, int words, uint pattern) {
  for (int i = get_local_id(0); i < words; i += get_local_size(0)) shared[i] = pattern;
}
