// The sum of one value from each work-item, in a group whose size is a power of two.
float group_sum(float value, __local float* parts) {
  const int item = get_local_id(0);
  parts[item] = value;
  for (int distance = get_local_size(0) / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < distance) parts[item] += parts[item + distance];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return parts[0];
}

// This work-item's share of a sum that the whole grid takes together.
float strided_sum(__global const float* values, int count) {
  float sum = 0;
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) sum += values[i];
  return sum;
}
