// Pooling and depthwise convolution in f64, as CUDA or OpenCL C, with a thread for each output. The settings,
// read_value() and write_value() are generated above this text. There are always three window axes.

typedef struct {
  kf_i64 size, stride, padding, dilation;
} Window;

KF_KERNEL void window_reference(PARAMETERS, kf_i64 count, kf_i64 in_d, kf_i64 out_d, kf_i64 in_h, kf_i64 out_h,
                                kf_i64 in_w, kf_i64 out_w) {
  const kf_i64 thread = KF_BLOCK * BLOCK_THREADS + KF_THREAD;
  if (thread >= count) return;
  const Window windows[3] = WINDOWS;
  const kf_i64 extents[3] = {in_d, in_h, in_w};
  const kf_i64 out_extents[3] = {out_d, out_h, out_w};
  const kf_i64 line = thread / (out_d * out_h * out_w);
  const kf_i64 out_position = thread % (out_d * out_h * out_w);
  const kf_i64 out_place[3] = {out_position / (out_h * out_w), out_position / out_w % out_h,
                               out_position % out_w};
  const kf_i64 taps = windows[0].size * windows[1].size * windows[2].size;

  double total = IS_MAX ? -kf_infinity() : 0;
  double counted = 0;
  for (kf_i64 tap = 0; tap < taps; ++tap) {
    const kf_i64 steps[3] = {tap / (windows[1].size * windows[2].size), tap / windows[2].size % windows[1].size,
                             tap % windows[2].size};
    kf_i64 position = 0;
    bool is_inside = true;
    bool is_in_padded = true;
    for (int axis = 0; axis < 3; ++axis) {
      const Window window = windows[axis];
      const kf_i64 place = out_place[axis] * window.stride - window.padding + steps[axis] * window.dilation;
      is_inside = is_inside && place >= 0 && place < extents[axis];
      is_in_padded = is_in_padded && place < extents[axis] + window.padding;
      position = position * extents[axis] + place;
    }
    counted += COUNTS_PADDING ? is_in_padded : is_inside;
    if (!is_inside) continue;
    const double value = read_value(ARGUMENTS, line, position);
    if (IS_MAX) {
      total = value > total || value != value ? value : total;
    } else {
      total += value * WEIGHT;
    }
  }
  TAKE_OUT_EXTENTS
  write_value(ARGUMENTS, line, out_position, IS_MEAN ? total / counted : total);
}
