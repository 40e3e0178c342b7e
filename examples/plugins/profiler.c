/* A profiler that reports what one run of the kernel costs the worker's process.
 *
 *   kf profile ../embed/scale.json --profiler-plugin build/libexample_profiler.so --json
 */
#define _XOPEN_SOURCE 700
#include <kf/plugin.h>
#include <stdio.h>
#include <sys/resource.h>

static double cpu_us(const struct rusage* usage) {
  return (1e6 * (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec)) +
         (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
}

static int32_t measure(const kf_profile_call* call, kf_sink* out) {
  struct rusage before;
  struct rusage after;
  char text[128];
  getrusage(RUSAGE_SELF, &before);
  if (call->run(call) != 0) return 1;
  getrusage(RUSAGE_SELF, &after);
  const int length = snprintf(text, sizeof text, "{\"host_cpu_us\": %.0f, \"host_page_faults\": %ld}",
                              cpu_us(&after) - cpu_us(&before), after.ru_minflt - before.ru_minflt);
  out->write(out, text, (size_t)length);
  return 0;
}

const kf_profiler* kf_plugin_profiler(void) {
  static const kf_profiler profiler = {.struct_size = sizeof profiler, .name = "rusage", .measure = measure};
  return &profiler;
}
