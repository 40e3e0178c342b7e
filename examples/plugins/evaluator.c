/* An evaluator that sends each job down a pipe to another process, and reads the answer back. A socket or a
 * batch queue would put that process on another machine.
 *
 *   example_evaluator ../embed/scale.json [CONFIG_JSON]
 */
#define _POSIX_C_SOURCE 200809L
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

struct line {
  FILE *incoming, *outgoing;
};

static char* received;
static size_t room;

static int send_line(struct line* line, const char* text) {
  return fprintf(line->outgoing, "%s\n", text) > 0 && fflush(line->outgoing) == 0;
}

static int receive_line(struct line* line) {
  return getline(&received, &room, line->incoming) > 0;
}

static void hang_up(void* user_data) {
  struct line* line = user_data;
  fclose(line->outgoing);
  fclose(line->incoming);
  free(received);
}

/* The far end. */
static void execute_jobs(kf_context* context, struct line* line) {
  kf_executor* executor = NULL;
  require(kf_executor_create(context, &executor, &error));
  while (receive_line(line)) {
    kf_result* answer = NULL;
    require(kf_executor_run(executor, received, &answer, &error));
    send_line(line, kf_result_json(answer));
    kf_result_destroy(answer);
  }
  kf_executor_destroy(executor);
  kf_context_destroy(context);
  hang_up(line);
}

/* The near end. To keep several jobs in flight, return at once and finish each from another thread. */
static int32_t submit(void* user_data, kf_remote_job* job, kf_sink* out) {
  static const char cause[] = "the far end has gone";
  struct line* line = user_data;
  if (!send_line(line, kf_remote_job_json(job)) || !receive_line(line)) {
    out->write(out, cause, strlen(cause));
    return 1;
  }
  kf_remote_job_finish(job, received);
  return 0;
}

int main(int argc, char** argv) {
  int jobs[2];
  int answers[2];
  if (pipe(jobs) != 0 || pipe(answers) != 0) return 1;
  const pid_t far_end = fork();
  if (far_end < 0) return 1;
  const int is_far = far_end == 0;
  struct line line = {.incoming = fdopen(is_far ? jobs[0] : answers[0], "r"),
                      .outgoing = fdopen(is_far ? answers[1] : jobs[1], "w")};
  if (line.incoming == NULL || line.outgoing == NULL) abort();
  close(is_far ? jobs[1] : jobs[0]);
  close(is_far ? answers[0] : answers[1]);

  kf_context* context = NULL;
  require(kf_context_create(argc > 2 ? argv[2] : NULL, &context, &error));
  if (is_far) {
    execute_jobs(context, &line);
    return 0;
  }
  const kf_evaluator evaluator = {.struct_size = sizeof evaluator,
                                  .name = "pipe",
                                  .user_data = &line,
                                  .destroy = hang_up,
                                  .submit = submit};
  require(kf_context_add_evaluator(context, &evaluator, &error));
  tune(context, argv[1], "{\"evaluator\": \"pipe\", \"evaluations\": 3, \"no_certify\": true}");
  return waitpid(far_end, NULL, 0) != far_end;
}
