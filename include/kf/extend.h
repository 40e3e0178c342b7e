/* Strategies, templates, evaluators and models written by the host. kf.h includes this file.
 *
 * - Zero a table, set struct_size and name, and add it to a context, which copies it.
 * - Callbacks run on the thread that called kf, so they run at once only if several threads share the
 *   context. They return 0 on success. Any other number fails the call, with what was written to `out` as
 *   the cause.
 * - `destroy`, if set, gets `user_data` once the context and all that was made from it are gone. It is not
 *   called if adding fails.
 */
#ifndef KF_EXTEND_H
#define KF_EXTEND_H

#include "kf/kf.h"
#include "kf/plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,performance-enum-size): this is C99. */

/* The search of one candidate on one shape, valid from a strategy's `start` to its `finish`. A point is an
 * array with, for each knob, an index into that knob's values; all zeros is the default. */
typedef struct kf_search kf_search;

/* {"knobs": [{"name", "values"}], "sizes", "seed", "budget", "valid", "priors", "memory"} */
const char* kf_search_json(const kf_search* search);
size_t kf_search_knob_count(const kf_search* search);
size_t kf_search_value_count(const kf_search* search, size_t knob);
/* 1 if the point passes every `require` and has not been taken, else 0. */
int32_t kf_search_is_open(const kf_search* search, const uint32_t* point);
/* Writes a random open point and returns 1, or returns 0 if it finds none. */
int32_t kf_search_sample(kf_search* search, uint32_t* point);

/* Picks what to try next. The option {"strategy": NAME} chooses it, in kf_optimize and kf_replay. */
typedef struct kf_strategy {
  size_t struct_size;
  const char* name;
  void* user_data;
  void (*destroy)(void* user_data);
  /* Optional. `*state` starts as `user_data`, and goes to the other callbacks of this search. */
  int32_t (*start)(void* user_data, kf_search* search, void** state, kf_sink* out);
  /* Writes a point, or sets `*exhausted` to 1. Earlier points may still be running. If the point is not open,
   * kf asks again. */
  int32_t (*ask)(void* state, kf_search* search, uint32_t* point, int32_t* exhausted, kf_sink* out);
  /* Optional. `time_us` is null if the trial failed. Results come in any order, also for points that kf chose
   * itself, and again if a stricter check overturns one. */
  int32_t (*tell)(void* state, kf_search* search, const uint32_t* point, const double* time_us, kf_sink* out);
  /* Optional. Writes text that the archive keeps as the `memory` of this kernel's next search. */
  int32_t (*save)(void* state, kf_sink* out);
  /* Optional. Called once for each `start` that succeeded. */
  void (*finish)(void* state);
} kf_strategy;

kf_status kf_context_add_strategy(kf_context* context, const kf_strategy* strategy, kf_error** error);

/* Collects a template's candidates, during its `generate` only. */
typedef struct kf_offers kf_offers;

/* `source` is device code with its //kf lines. `suggestions_json`, which may be null, lists knob values to
 * try first: [{"BLOCK": 128}]. A failure also fails the call that asked the template. */
kf_status kf_offers_add(kf_offers* offers, const char* name, const char* source, const char* suggestions_json,
                        kf_error** error);

/* Writes candidates, which compete with the starting kernel and the built-in templates. */
typedef struct kf_template {
  size_t struct_size;
  const char* name;
  void* user_data;
  void (*destroy)(void* user_data);
  /* Called for each shape of every task, with {"task", "operation", "args", "sizes", "precision", "device"}.
   * It offers nothing for a request that it does not cover. */
  int32_t (*generate)(void* user_data, const char* request_json, kf_offers* offers, kf_sink* out);
} kf_template;

kf_status kf_context_add_template(kf_context* context, const kf_template* generator, kf_error** error);

/* A compilation or a run, with all the data that it needs. It is safe to run twice. */
typedef struct kf_remote_job kf_remote_job;

/* One line of JSON, for kf_executor_run of the same version of kf. Only its "kind" is stable: "probe",
 * "build" or "run". */
const char* kf_remote_job_json(const kf_remote_job* job);
/* 1 once nobody waits for the answer. The job must still be finished. */
int32_t kf_remote_job_is_cancelled(const kf_remote_job* job);
/* Gives kf_executor_run's answer, and frees the job. With a null answer the job is lost, and kf submits it
 * again, up to three times in all. Safe from any thread, even after the call that made the job has ended. */
void kf_remote_job_finish(kf_remote_job* job, const char* answer_json);

/* Carries jobs to executors elsewhere. The option {"evaluator": NAME} chooses it. */
typedef struct kf_evaluator {
  size_t struct_size;
  const char* name;
  void* user_data;
  void (*destroy)(void* user_data);
  size_t parallelism; /* How many compilations can run at once; 0 means 1. */
  /* On success it owns the job, and finishes it now or from another thread. On failure it must not. */
  int32_t (*submit)(void* user_data, kf_remote_job* job, kf_sink* out);
} kf_evaluator;

kf_status kf_context_add_evaluator(kf_context* context, const kf_evaluator* evaluator, kf_error** error);

/* Workers on this machine that run an evaluator's jobs. It takes `jobs` and `worker_path` from the context,
 * which must outlive it. */
typedef struct kf_executor kf_executor;

kf_status kf_executor_create(kf_context* context, kf_executor** out, kf_error** error);
/* The result's JSON, which is one line, is the job's answer. Safe from many threads; kf_cancel stops it. */
kf_status kf_executor_run(kf_executor* executor, const char* job_json, kf_result** out, kf_error** error);
void kf_executor_destroy(kf_executor* executor);

/* A language model. The option {"model": "callback:NAME"} chooses it. */
typedef struct kf_model {
  size_t struct_size;
  const char* name;
  void* user_data;
  void (*destroy)(void* user_data);
  /* Writes the answer's text. The request is {"system", "messages": [{"role", "content"}], ...}. */
  int32_t (*complete)(void* user_data, const char* request_json, kf_sink* out);
} kf_model;

kf_status kf_context_add_model(kf_context* context, const kf_model* model, kf_error** error);
/* NOLINTEND(modernize-*,performance-enum-size) */

#ifdef __cplusplus
}
#endif

#endif
