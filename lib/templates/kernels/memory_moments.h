// A line's mean and variance in one pass. The sums are of distances from a centre that follows the mean, so
// they do not cancel, and `sum` keeps the part of the mean that rounding took from the centre.

typedef struct {
  float count, centre, sum, squares;
} State;

FUNCTION State empty_state() {
  const State state = {0.0F, 0.0F, 0.0F, 0.0F};
  return state;
}

FUNCTION State merge_states(State a, State b) {
  const float count = a.count + b.count;
  const float centre = a.centre + ((b.centre - a.centre) * b.count + a.sum + b.sum) / fmax(count, 1.0F);
  const float a_sum = a.sum + a.count * (a.centre - centre);
  const float b_sum = b.sum + b.count * (b.centre - centre);
  const State state = {count, centre, a_sum + b_sum,
                       (a.squares + (a.centre - centre) * (a.sum + a_sum)) +
                           (b.squares + (b.centre - centre) * (b.sum + b_sum))};
  return state;
}

// The first value serves as the centre, so merge after a few dozen.
FUNCTION State add_value(State state, float value, Index position) {
  const float centre = state.count == 0.0F ? value : state.centre;
  const float distance = value - centre;
  const State next = {state.count + 1.0F, centre, state.sum + distance, state.squares + distance * distance};
  return next;
}

FUNCTION float squared_deviations(State state, float count) {
  const float total = state.squares - state.sum * (state.sum / count);
  return total < 0.0F ? 0.0F : total;
}

typedef float Result;

FUNCTION Result result_of(State state, float count) {
  const float variance = squared_deviations(state, count) / fmax(count - CORRECTION, 0.0F);
#ifdef CORE_STD
  return sqrt(variance);
#else
  return variance;
#endif
}

typedef struct {
  float centre, remainder, factor;
} Scaling;

FUNCTION Scaling scaling_of(State state, float count) {
  const Scaling scaling = {state.centre, state.sum / count,
                           rsqrt(squared_deviations(state, count) / count + EPS)};
  return scaling;
}

FUNCTION float normalized(Scaling scaling, float value) {
  return (value - scaling.centre - scaling.remainder) * scaling.factor;
}

#ifdef STATISTICS
FUNCTION void write_statistics(Tensors t, Index outer, Index inner, State state) {
  const float count = t.length;
  t.means[outer * t.inner + inner] = state.centre + state.sum / count;
  t.variances[outer * t.inner + inner] = squared_deviations(state, count) / count;
}
#endif
