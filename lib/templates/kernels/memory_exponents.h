// A line's greatest element and its sum of exp(element - greatest), in one pass.

typedef struct {
  float top, sum;
} State;

// The least finite float, not -infinity: masked elements would otherwise give infinity - infinity.
FUNCTION State empty_state() {
  const State state = {-3.402823466e38F, 0.0F};
  return state;
}

FUNCTION State merge_states(State a, State b) {
  const float shrink = EXP(-fabs(a.top - b.top));
  const State state = {fmax(a.top, b.top), a.top < b.top ? a.sum * shrink + b.sum : b.sum * shrink + a.sum};
  return state;
}

FUNCTION State add_value(State state, float value, Index position) {
  const State single = {value, 1.0F};
  return merge_states(state, single);
}

typedef float Result;

FUNCTION Result result_of(State state, float count) {
  return state.top == INFINITE ? INFINITE : state.top + log(state.sum);
}

typedef struct {
  float top, factor;
} Scaling;

FUNCTION Scaling scaling_of(State state, float count) {
#ifdef CORE_LOG_SOFTMAX
  const Scaling scaling = {state.top, log(state.sum)};
#else
  const Scaling scaling = {state.top, 1.0F / state.sum};
#endif
  return scaling;
}

FUNCTION float normalized(Scaling scaling, float value) {
#ifdef CORE_LOG_SOFTMAX
  return value - scaling.top - scaling.factor;
#else
  return EXP(value - scaling.top) * scaling.factor;
#endif
}
