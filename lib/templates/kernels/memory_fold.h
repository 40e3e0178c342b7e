// A line's sum, product, greatest or least element. Like each statistic, it compiles as CUDA and OpenCL C.

typedef float State;

FUNCTION State empty_state() {
#if defined(CORE_MAX)
  return -INFINITE;
#elif defined(CORE_MIN)
  return INFINITE;
#elif defined(CORE_PROD)
  return 1.0F;
#else
  return 0.0F;
#endif
}

FUNCTION State merge_states(State a, State b) {
#if defined(CORE_MAX)
  return a > b || a != a ? a : b;
#elif defined(CORE_MIN)
  return a < b || a != a ? a : b;
#elif defined(CORE_PROD)
  return a * b;
#else
  return a + b;
#endif
}

FUNCTION State add_value(State state, float value, Index position) {
  return merge_states(state, value);
}

typedef float Result;

FUNCTION Result result_of(State state, float count) {
#ifdef CORE_MEAN
  return state / count;
#else
  return state;
#endif
}

// A result that is spread back over its line.
typedef float Scaling;

FUNCTION Scaling scaling_of(State state, float count) {
  return result_of(state, count);
}

FUNCTION float normalized(Scaling scaling, float value) {
  return scaling;
}
