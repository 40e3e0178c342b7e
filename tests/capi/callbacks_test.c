/* Strategies, templates, evaluators and models from C. Arguments: which, scale.json, the context's config. */
#define _POSIX_C_SOURCE 200809L
#include <kf/kf.h>
#include <pthread.h>

#include "check.h"

static const char* task_path;
static const char* config;
static pthread_t caller;

/* The user_data of every table. */
struct script {
  const char* fault; /* What to do wrong. */
  int calls, starts, finishes, failures_told, destroyed;
  const char* memory; /* What `start` expects. */
  kf_executor* executor;
};

static int does(const struct script* script, const char* fault) {
  CHECK(pthread_equal(caller, pthread_self()));
  return script->fault != NULL && strcmp(script->fault, fault) == 0;
}

static int32_t say(kf_sink* out, const char* text, int32_t status) {
  out->write(out, text, strlen(text));
  return status;
}

static void destroy(void* script) {
  ++((struct script*)script)->destroyed;
}

static kf_context* new_context(void) {
  kf_context* context = NULL;
  CHECK(kf_context_create(config, &context, NULL) == KF_OK);
  return context;
}

/* `words` are expected in the result, or in the error. */
static void optimize(kf_context* context, const char* options, kf_status expected, const char* words) {
  kf_task* task = NULL;
  kf_result* result = NULL;
  kf_error* error = NULL;
  CHECK(kf_task_load(context, task_path, &task, NULL) == KF_OK);
  remove("callbacks.db");
  const kf_status status = kf_optimize(context, task, options, NULL, &result, &error);
  CHECK_HAS(status == KF_OK ? kf_result_json(result) : kf_error_message(error), words);
  CHECK(status == expected);
  kf_error_destroy(error);
  kf_result_destroy(result);
  kf_task_destroy(task);
}

static int32_t start(void* user_data, kf_search* search, void** state, kf_sink* out) {
  struct script* script = user_data;
  const uint32_t excluded[] = {0, 1};
  const uint32_t beyond[] = {3, 0};
  if (does(script, "start")) return say(out, "planted", 1);
  CHECK(*state == script && kf_search_knob_count(search) == 2);
  CHECK(kf_search_value_count(search, 0) == 3 && kf_search_value_count(search, 2) == 0);
  CHECK(!kf_search_is_open(search, excluded) && !kf_search_is_open(search, beyond));
  CHECK(!kf_search_is_open(search, NULL) && !kf_search_sample(search, NULL));
  CHECK_HAS(kf_search_json(search), "{\"name\":\"WASTE\",\"values\":[2000,0,1000]}");
  CHECK_HAS(kf_search_json(search), script->memory != NULL ? script->memory : "\"memory\":\"\"");
  ++script->starts;
  return 0;
}

static int32_t ask(void* state, kf_search* search, uint32_t* point, int32_t* exhausted, kf_sink* out) {
  struct script* script = state;
  (void)out;
  if (does(script, "ask")) return 7;
  if (does(script, "index")) point[0] = 3;
  /* Every other answer is the default, which is taken. */
  if (does(script, "index") || does(script, "repeat") || script->calls++ % 2 == 0) return 0;
  *exhausted = !kf_search_sample(search, point);
  return 0;
}

static int32_t tell(void* state, kf_search* search, const uint32_t* point, const double* time_us,
                    kf_sink* out) {
  struct script* script = state;
  if (does(script, "tell") && point[0] != 0) return say(out, "planted", 1);
  CHECK(!kf_search_is_open(search, point) && (time_us == NULL) == (point[1] == 1));
  script->failures_told += time_us == NULL;
  return 0;
}

static int32_t save(void* state, kf_sink* out) {
  return say(out, "learned", does(state, "save"));
}

static void finish(void* state) {
  ++((struct script*)state)->finishes;
}

static void test_strategy(void) {
  static const char* const faults[][2] = {{"start", "the strategy mine failed in start: planted"},
                                          {"ask", "failed in ask: it returned 7"},
                                          {"index", "gave WASTE the index 3"},
                                          {"repeat", "points in a row"},
                                          {"tell", "failed in tell: planted"},
                                          {"save", "failed in save"}};
  struct script script = {0};
  kf_strategy table = {sizeof table, "mine", &script, destroy, start, ask, tell, save, finish};
  kf_context* context = new_context();
  CHECK(kf_context_add_strategy(context, &table, NULL) == KF_OK);
  CHECK(kf_context_add_strategy(context, &table, NULL) == KF_BAD_INPUT);
  table.name = "random";
  CHECK(kf_context_add_strategy(context, &table, NULL) == KF_BAD_INPUT);
  optimize(context, "{\"strategy\": \"mien\"}", KF_BAD_INPUT, "\"mine\"");
  for (size_t i = 0; i < sizeof faults / sizeof *faults; ++i) {
    script.fault = faults[i][0];
    optimize(context, "{\"strategy\": \"mine\", \"archive\": \"callbacks.db\"}", KF_BAD_INPUT, faults[i][1]);
  }
  script.fault = NULL;
  script.failures_told = 0;
  optimize(context, "{\"strategy\": \"mine\", \"archive\": \"kept.db\"}", KF_OK,
           "\"knobs\":{\"WASTE\":0,\"FAULT\":0}");
  CHECK(script.failures_told == 2);
  script.memory = "\"memory\":\"learned\"";
  optimize(context, "{\"strategy\": \"mine\", \"archive\": \"kept.db\"}", KF_OK, "\"stopped\":\"exhausted\"");
  CHECK(script.starts == script.finishes && script.destroyed == 0);
  kf_context_destroy(context);
  CHECK(script.destroyed == 1);
}

static int32_t sample(void* state, kf_search* search, uint32_t* point, int32_t* exhausted, kf_sink* out) {
  (void)out;
  ++((struct script*)state)->calls;
  *exhausted = !kf_search_sample(search, point);
  return 0;
}

static void test_replay_with_a_short_table(void) {
  struct script script = {0};
  const kf_strategy table = {
      offsetof(kf_strategy, tell), "mine", &script, NULL, NULL, sample, tell, save, finish};
  kf_context* context = new_context();
  kf_result* result = NULL;
  FILE* space = fopen("space.csv", "w");
  CHECK(space != NULL && fputs("A,time_ms\n1,3\n2,1\n4,2\n", space) >= 0 && fclose(space) == 0);
  CHECK(kf_context_add_strategy(context, &table, NULL) == KF_OK);
  CHECK(kf_replay(context, "space.csv", "{\"strategy\": \"mine\", \"seeds\": 2}", &result, NULL) == KF_OK);
  CHECK_HAS(kf_result_json(result), "\"fraction_of_optimum\":1.0");
  CHECK(script.calls == 6 && script.finishes == 0);
  kf_result_destroy(result);
  kf_context_destroy(context);
}

#define FAST_KERNEL                                                                     \
  "//kf launch scale(x, y, a, N) grid(cdiv(N, 64)) block(64)\n"                         \
  "__kernel void scale(__global const float* x, __global float* y, float a, int n) {\n" \
  "  if (get_global_id(0) < n) y[get_global_id(0)] = a * x[get_global_id(0)];\n}\n"

static int32_t generate(void* script, const char* request, kf_offers* offers, kf_sink* out) {
  CHECK_HAS(request, "\"task\":\"scale\",\"operation\":null,\"args\":[{\"name\":\"x\",\"type\":\"f32\"");
  if (does(script, "generate")) return say(out, "planted", 1);
  /* A failure counts even if the template takes no notice of it. */
  kf_offers_add(offers, does(script, "name") ? NULL : "fast", does(script, "source") ? NULL : FAST_KERNEL,
                does(script, "json") ? "[{" : NULL, NULL);
  return kf_offers_add(offers, "broken", "//kf tune", "[{\"A\": 1}]", NULL);
}

static void test_template(void) {
  static const char* const faults[][2] = {{"generate", "the template mine failed in generate: planted"},
                                          {"name", "name is null"},
                                          {"source", "source is null"},
                                          {"json", "suggestions_json: not JSON"}};
  static const char options[] = "{\"evaluations\": 2, \"archive\": \"callbacks.db\"}";
  struct script script = {0};
  const kf_template table = {sizeof table, "mine", &script, destroy, generate};
  kf_context* context = new_context();
  CHECK(kf_context_add_template(context, &table, NULL) == KF_OK);
  optimize(context, options, KF_OK, "\"candidate\":\"mine/fast\"");
  optimize(context, options, KF_OK, "the template mine/broken was left out");
  for (size_t i = 0; i < sizeof faults / sizeof *faults; ++i) {
    script.fault = faults[i][0];
    optimize(context, options, KF_BAD_INPUT, faults[i][1]);
  }
  kf_context_destroy(context);
  CHECK(script.destroyed == 1);
}

enum { MOST_ERRANDS = 4096 };
static struct errand {
  pthread_t thread;
  kf_executor* executor;
  kf_remote_job* job;
} errands[MOST_ERRANDS];
static int errand_count;

static void* run_errand(void* argument) {
  const struct errand* errand = argument;
  kf_result* answer = NULL;
  CHECK(kf_executor_run(errand->executor, kf_remote_job_json(errand->job), &answer, NULL) == KF_OK);
  kf_remote_job_finish(errand->job, kf_result_json(answer));
  kf_result_destroy(answer);
  return NULL;
}

/* Answers every job as it answered the first. */
static void answer_stalely(struct script* script, kf_remote_job* job, kf_result** first) {
  if (*first == NULL) CHECK(kf_executor_run(script->executor, kf_remote_job_json(job), first, NULL) == KF_OK);
  kf_remote_job_finish(job, kf_result_json(*first));
}

static kf_result* stale_answer;
static kf_remote_job* kept_job;
static kf_context* to_cancel;

static int32_t submit(void* user_data, kf_remote_job* job, kf_sink* out) {
  struct script* script = user_data;
  CHECK(!kf_remote_job_is_cancelled(job) && strchr(kf_remote_job_json(job), '\n') == NULL);
  if (does(script, "submit")) return say(out, "planted", 1);
  if (does(script, "garbage") || does(script, "finish and fail")) {
    kf_remote_job_finish(job, "[1]");
    return does(script, "finish and fail");
  }
  if (does(script, "stale")) {
    answer_stalely(script, job, &stale_answer);
  } else if (does(script, "keep")) {
    kept_job = job;
    kf_cancel(to_cancel);
    kf_cancel(to_cancel);
  } else if (does(script, "lose all") || ++script->calls == 1) {
    kf_remote_job_finish(job, NULL);
  } else {
    CHECK(errand_count < MOST_ERRANDS);
    struct errand* errand = &errands[errand_count++];
    errand->executor = script->executor;
    errand->job = job;
    CHECK(pthread_create(&errand->thread, NULL, run_errand, errand) == 0);
  }
  return 0;
}

static void test_evaluator(void) {
  static const char* const faults[][2] = {{"submit", "the evaluator mine failed in submit: planted"},
                                          {"garbage", "kf did not write this"},
                                          {"finish and fail", "failed in submit"},
                                          {"stale", "it belongs to another job"}};
  static const char options[] = "{\"evaluator\": \"mine\", \"archive\": \"callbacks.db\"}";
  struct script script = {0};
  const kf_evaluator table = {sizeof table, "mine", &script, destroy, 3, submit};
  kf_context* far_end = new_context();
  kf_context* context = to_cancel = new_context();
  CHECK(kf_executor_create(far_end, &script.executor, NULL) == KF_OK);
  optimize(context, options, KF_BAD_INPUT, "kf_context_add_evaluator");
  CHECK(kf_context_add_evaluator(context, &table, NULL) == KF_OK);
  optimize(context, options, KF_OK,
           "\"total\":5,\"cached\":0,\"correct\":3,\"wrong\":0,\"compile_error\":0,\"fault\":2");
  CHECK(errand_count > 10);
  while (errand_count > 0) pthread_join(errands[--errand_count].thread, NULL);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; ++i) {
    script.fault = faults[i][0];
    optimize(context, options, KF_BAD_INPUT, faults[i][1]);
  }
  script.fault = "lose all";
  optimize(context, options, KF_MISSING, "the evaluator mine lost");
  script.fault = "keep";
  optimize(context, options, KF_CANCELLED, "cancelled");
  kf_context_destroy(context);
  CHECK(script.destroyed == 1 && kf_remote_job_is_cancelled(kept_job));
  kf_remote_job_finish(kept_job, NULL);
  kf_result_destroy(stale_answer);
  kf_executor_destroy(script.executor);
  kf_context_destroy(far_end);
}

static int32_t complete(void* user_data, const char* request, kf_sink* out) {
  struct script* script = user_data;
  ++script->calls;
  CHECK_HAS(request, "\"messages\":[{\"role\":\"user\"");
  CHECK_HAS(request, "__kernel void scale");
  return does(script, "complete") ? say(out, "planted", 1) : say(out, "```opencl\n" FAST_KERNEL "```\n", 0);
}

static void test_model(void) {
  static const char options[] =
      "{\"model\": \"callback:mine\", \"model_calls\": 1, \"archive\": \"callbacks.db\"}";
  struct script script = {0};
  const kf_model table = {sizeof table, "mine", &script, destroy, complete};
  kf_context* context = new_context();
  optimize(context, options, KF_BAD_INPUT, "kf_context_add_model");
  CHECK(kf_context_add_model(context, &table, NULL) == KF_OK);
  optimize(context, options, KF_OK, "\"callback:mine\"");
  CHECK(script.calls == 1);
  script.fault = "complete";
  optimize(context, options, KF_OK, "the model mine failed in complete: planted");
  kf_context_destroy(context);
  CHECK(script.destroyed == 1);
}

int main(int argc, char** argv) {
  CHECK(argc == 4);
  task_path = argv[2];
  config = argv[3];
  caller = pthread_self();
  if (strcmp(argv[1], "strategy") == 0) {
    test_strategy();
    test_replay_with_a_short_table();
  } else if (strcmp(argv[1], "template") == 0) {
    test_template();
  } else if (strcmp(argv[1], "evaluator") == 0) {
    test_evaluator();
  } else {
    CHECK(strcmp(argv[1], "model") == 0);
    test_model();
  }
  return 0;
}
