// A line's sum of squares, for rmsnorm.

typedef float State;

FUNCTION State empty_state() {
  return 0.0F;
}

FUNCTION State merge_states(State a, State b) {
  return a + b;
}

FUNCTION State add_value(State state, float value, Index position) {
  return state + value * value;
}

typedef float Scaling;

FUNCTION Scaling scaling_of(State state, float count) {
  return rsqrt(state / count + EPS);
}

FUNCTION float normalized(Scaling scaling, float value) {
  return value * scaling;
}
