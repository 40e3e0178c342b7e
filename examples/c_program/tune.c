/* Tunes a task through kf.h, and prints the winner's source.
 *
 *   cc -std=c99 tune.c -lkf -o tune && ./tune ../stencil/heat.json '{"evaluations": 20}'
 */
#include <kf/kf.h>
#include <stdio.h>

int main(int argc, char** argv) {
  kf_context* context = NULL;
  kf_task* task = NULL;
  kf_result* result = NULL;
  kf_error* error = NULL;
  kf_status status = KF_OK;
  if (argc < 2) {
    fprintf(stderr, "usage: %s TASK [OPTIONS_JSON]\n", argv[0]);
    return KF_BAD_INPUT;
  }

  status = kf_context_create(NULL, &context, &error);
  if (status == KF_OK) status = kf_task_load(context, argv[1], &task, &error);
  if (status == KF_OK) status = kf_optimize(context, task, argc > 2 ? argv[2] : NULL, NULL, &result, &error);

  if (status == KF_OK) {
    printf("// speedup %.2f\n%s", kf_result_speedup(result), kf_result_source(result, 0));
  } else {
    fprintf(stderr, "%s\n", kf_error_message(error));
  }
  kf_error_destroy(error);
  kf_result_destroy(result);
  kf_task_destroy(task);
  kf_context_destroy(context);
  return status;
}
