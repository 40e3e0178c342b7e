/* Strict C99 against kf.h alone. It prints only when a check fails, so any other output is the library's. */
#define _POSIX_C_SOURCE 200809L
#include <kf/kf.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check((condition) != 0, #condition, __LINE__)

static void check(int holds, const char* text, int line) {
  if (holds) return;
  fprintf(stderr, "capi_test.c:%d: %s\n", line, text);
  exit(1);
}

/* MODE 1 is wrong and MODE 2 does not compile. WASTE only costs time. */
static const char* const task_text =
    "{\"name\": \"triple\", \"language\": \"opencl\", \"shapes\": [{\"N\": 2048}],"
    " \"args\": [{\"name\": \"x\", \"type\": \"f32\", \"shape\": [\"N\"]},"
    "          {\"name\": \"y\", \"type\": \"f32\", \"shape\": [\"N\"], \"access\": \"out\"},"
    "          {\"name\": \"a\", \"type\": \"f32\", \"value\": 3}],"
    " \"source\": \"//kf tune MODE = 0, 1, 2\\n//kf tune WASTE = 60, 0\\n"
    "//kf launch triple(x, y, a) grid(N // 64) block(64)\\n"
    "#if MODE == 2\\n#error planted\\n#endif\\n"
    "__kernel void triple(__global const float* x, __global float* y, float a) {\\n"
    "  volatile int sink = 0; for (int i = 0; i < WASTE; ++i) sink += i;\\n"
    "  y[get_global_id(0)] = a * x[get_global_id(0)] + MODE; }\"}";

struct observer {
  pthread_t caller;
  int progress_calls, reference_calls;
  kf_context* to_cancel;
};

static void* cancel_context(void* context) {
  kf_cancel(context);
  return NULL;
}

static int32_t on_progress(void* user_data, const char* json) {
  struct observer* seen = user_data;
  CHECK(pthread_equal(seen->caller, pthread_self()));
  CHECK(strstr(json, "\"phase\""));
  ++seen->progress_calls;
  if (seen->to_cancel && strstr(json, "\"baseline\"")) {
    pthread_t other;
    pthread_create(&other, NULL, cancel_context, seen->to_cancel);
    pthread_join(other, NULL);
    seen->to_cancel = NULL;
  }
  return 0;
}

static int32_t on_reference(void* user_data, const kf_reference_call* call) {
  struct observer* seen = user_data;
  const float* x = call->arguments[0];
  float* y = call->arguments[1];
  CHECK(pthread_equal(seen->caller, pthread_self()));
  CHECK(call->argument_bytes[1] == (size_t)call->sizes[0] * sizeof(float));
  for (int64_t i = 0; i < call->sizes[0]; ++i) y[i] = *(const float*)call->arguments[2] * x[i];
  ++seen->reference_calls;
  return 0;
}

static int32_t failing_reference(void* user_data, const kf_reference_call* call) {
  (void)user_data;
  (void)call;
  return 41;
}

static void expect_refusal(kf_context* context, const kf_task* task, const char* options,
                           const kf_callbacks* callbacks, const char* words) {
  kf_result* result = NULL;
  kf_error* error = NULL;
  CHECK(kf_optimize(context, task, options, callbacks, &result, &error) == KF_BAD_INPUT);
  CHECK(result == NULL && kf_error_status(error) == KF_BAD_INPUT);
  CHECK(strstr(kf_error_message(error), words));
  kf_error_destroy(error);
}

static void test_misuse(kf_context* context, const kf_task* task) {
  struct {
    kf_callbacks known;
    size_t from_the_future;
  } longer = {{sizeof longer, NULL, NULL, NULL}, 1};
  kf_callbacks callbacks = {0, NULL, NULL, failing_reference};
  kf_task* missing = NULL;
  expect_refusal(NULL, task, NULL, NULL, "context is null");
  expect_refusal(context, NULL, NULL, NULL, "task is null");
  expect_refusal(context, task, "{", NULL, "not JSON");
  expect_refusal(context, task, "{\"evaluation\": 3}", NULL, "did you mean \"evaluations\"");
  expect_refusal(context, task, NULL, &callbacks, "struct_size");
  expect_refusal(context, task, NULL, &longer.known, "does not know");
  callbacks.struct_size = sizeof callbacks;
  expect_refusal(context, task, NULL, &callbacks, "returned 41");
  CHECK(kf_optimize(context, task, NULL, NULL, NULL, NULL) == KF_BAD_INPUT);
  CHECK(kf_task_load(context, "no-such-task.json", &missing, NULL) == KF_BAD_INPUT);
  kf_task_destroy(missing);
  kf_result_destroy(NULL);
  kf_error_destroy(NULL);
  kf_context_destroy(NULL);
  kf_cancel(NULL);
}

static void test_callbacks(kf_context* context, const kf_task* task) {
  struct observer seen = {pthread_self(), 0, 0, NULL};
  const kf_callbacks callbacks = {sizeof callbacks, &seen, on_progress, on_reference};
  kf_result* result = NULL;
  CHECK(kf_optimize(context, task, "{\"evaluations\": 20}", &callbacks, &result, NULL) == KF_OK);
  CHECK(strstr(kf_result_json(result),
               "\"total\":6,\"cached\":0,\"correct\":2,\"wrong\":2,\"compile_error\":2"));
  CHECK(strstr(kf_result_json(result), "\"reference\":\"callback\""));
  CHECK(strstr(kf_result_source(result, 0), "tune MODE = 0"));
  CHECK(kf_result_source(result, 1) == NULL && kf_result_speedup(result) >= 1);
  CHECK(seen.progress_calls > 0 && seen.reference_calls > 20);
  kf_result_destroy(result);
}

static void test_cancel(kf_context* context, const kf_task* task) {
  struct observer seen = {pthread_self(), 0, 0, context};
  /* A caller built before `reference` was a member. */
  const kf_callbacks callbacks = {offsetof(kf_callbacks, reference), &seen, on_progress, failing_reference};
  kf_result* result = NULL;
  CHECK(kf_optimize(context, task, "{\"time\": \"1h\"}", &callbacks, &result, NULL) == KF_OK);
  CHECK(strstr(kf_result_json(result), "\"stopped\":\"cancelled\""));
  CHECK(kf_result_source(result, 0));
  kf_result_destroy(result);
}

struct shared_run {
  kf_context* context;
  const kf_task* task;
};

static void* tune_briefly(void* argument) {
  const struct shared_run* run = argument;
  kf_result* result = NULL;
  CHECK(kf_optimize(run->context, run->task, "{\"evaluations\": 2, \"no_certify\": true}", NULL, &result,
                    NULL) == KF_OK);
  CHECK(strstr(kf_result_json(result), "\"warnings\":[]"));
  kf_result_destroy(result);
  return NULL;
}

static void test_two_threads_on_an_empty_archive(kf_context* context, const kf_task* task) {
  struct shared_run run = {context, task};
  pthread_t other;
  pthread_create(&other, NULL, tune_briefly, &run);
  tune_briefly(&run);
  pthread_join(other, NULL);
}

int main(void) {
  kf_context* context = NULL;
  kf_task* task = NULL;
  signal(SIGCHLD, SIG_IGN);
  CHECK(kf_context_create(NULL, &context, NULL) == KF_OK);
  CHECK(kf_task_parse(context, task_text, &task, NULL) == KF_OK);
  test_two_threads_on_an_empty_archive(context, task);
  test_misuse(context, task);
  test_callbacks(context, task);
  test_cancel(context, task);
  kf_task_destroy(task);
  kf_context_destroy(context);
  return 0;
}
