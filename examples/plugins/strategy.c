/* A strategy that changes one knob of the best point so far, and jumps at random when none is left to change.
 *
 *   example_strategy ../embed/scale.json [CONFIG_JSON]
 */
#include <string.h>

#include "host.h"

struct climb {
  double best_us; /* 0 until a trial has passed. */
  uint32_t best[];
};

static int32_t start(void* user_data, kf_search* search, void** state, kf_sink* out) {
  (void)user_data, (void)out;
  *state = calloc(1, sizeof(struct climb) + (kf_search_knob_count(search) * sizeof(uint32_t)));
  return *state == NULL;
}

static int32_t ask(void* state, kf_search* search, uint32_t* point, int32_t* exhausted, kf_sink* out) {
  const struct climb* climb = state;
  const size_t knobs = kf_search_knob_count(search);
  (void)out;
  for (size_t knob = 0; knob < knobs; ++knob) {
    memcpy(point, climb->best, knobs * sizeof *point);
    for (point[knob] = 0; point[knob] < kf_search_value_count(search, knob); ++point[knob]) {
      if (kf_search_is_open(search, point)) return 0;
    }
  }
  *exhausted = !kf_search_sample(search, point);
  return 0;
}

static int32_t tell(void* state, kf_search* search, const uint32_t* point, const double* time_us,
                    kf_sink* out) {
  struct climb* climb = state;
  (void)out;
  if (time_us == NULL || (climb->best_us > 0 && *time_us >= climb->best_us)) return 0;
  climb->best_us = *time_us;
  memcpy(climb->best, point, kf_search_knob_count(search) * sizeof *point);
  return 0;
}

int main(int argc, char** argv) {
  const kf_strategy strategy = {.struct_size = sizeof strategy,
                                .name = "climb",
                                .start = start,
                                .ask = ask,
                                .tell = tell,
                                .finish = free};
  kf_context* context = NULL;
  require(kf_context_create(argc > 2 ? argv[2] : NULL, &context, &error));
  require(kf_context_add_strategy(context, &strategy, &error));
  tune(context, argv[1], "{\"strategy\": \"climb\", \"evaluations\": 20, \"no_certify\": true}");
  return 0;
}
