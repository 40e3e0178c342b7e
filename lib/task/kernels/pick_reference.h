// The element of a row that its target names, for the cross entropy's definition.
KF_FUNCTION double pick(KF_GLOBAL const void* x, int type, KF_GLOBAL const void* targets, kf_i64 row,
                        kf_i64 classes) {
  const kf_i64 target = ((KF_GLOBAL const kf_i64*)targets)[row];
  return target >= 0 && target < classes ? kf_load(x, type, row * classes + target) : -kf_infinity();
}
