// The position of a line's first greatest or least element. A NaN beats every number.

typedef struct {
  float value;
  Index position;
} State;

FUNCTION State empty_state() {
  const State state = {-INFINITE, 0};
  return state;
}

FUNCTION bool beats(float a, float b) {
  return !(a <= b) && b == b;
}

FUNCTION State merge_states(State a, State b) {
  return beats(b.value, a.value) || (!beats(a.value, b.value) && b.position < a.position) ? b : a;
}

// Positions must ascend from one call to the next.
FUNCTION State add_value(State state, float value, Index position) {
#ifdef CORE_ARGMIN
  value = -value;
#endif
  const State single = {value, position};
  return beats(value, state.value) ? single : state;
}

typedef Index Result;

FUNCTION Result result_of(State state, float count) {
  return state.position;
}
