/* What the callback examples share: once a plug-in is added, tune a task and print the result's JSON. */
#ifndef KF_EXAMPLE_HOST_H
#define KF_EXAMPLE_HOST_H

#include <kf/kf.h>
#include <stdio.h>
#include <stdlib.h>

static kf_error* error;

static void require(kf_status status) {
  if (status == KF_OK) return;
  fprintf(stderr, "%s\n", kf_error_message(error));
  exit(status);
}

/* Also destroys the context. */
static void tune(kf_context* context, const char* task_path, const char* options) {
  kf_task* task = NULL;
  kf_result* result = NULL;
  require(kf_task_load(context, task_path, &task, &error));
  require(kf_optimize(context, task, options, NULL, &result, &error));
  puts(kf_result_json(result));
  kf_result_destroy(result);
  kf_task_destroy(task);
  kf_context_destroy(context);
}

#endif
