/* A back end that takes milliseconds, for the tests of everything around it. Whatever the source, it computes
 * y = a * x, and takes 10 + WASTE microseconds. The source's macros plant faults; so do this file's. */
#define _POSIX_C_SOURCE 200809L
#include <kf/plugin.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef DEVICES
#define DEVICES "[{\"name\": \"Fake\", \"is_cpu\": true, \"memory_bytes\": 1000000000}]"
#endif
#ifndef METRICS
#define METRICS "{\"fake_runs\": 2}"
#endif
#ifndef AT_LOAD
#define AT_LOAD (void)0
#endif
#ifndef CHANGE_TABLE
#define CHANGE_TABLE (void)0
#endif

enum fault { NONE, CRASH, WRONG, STRAY_WRITE, REFUSE, DEVICE_FAULT, NO_COMPILE, NO_TIME };

struct program {
  long waste, fault;
};

struct buffer {
  char *block, *data;
};

static double elapsed_us;

__attribute__((constructor)) static void at_load(void) {
  AT_LOAD;
}

static int32_t say(kf_sink* out, const char* text, int32_t status) {
  out->write(out, text, strlen(text));
  return status;
}

static long macro_value(const char* source, const char* definition) {
  const char* found = strstr(source, definition);
  return found != NULL ? strtol(found + strlen(definition), NULL, 10) : 0;
}

static int32_t devices(kf_sink* out) {
  return say(out, DEVICES, 0);
}

static int32_t compile(const kf_build* build, kf_sink* out) {
  static const int32_t parameters[] = {KF_PARAMETER_POINTER, KF_PARAMETER_POINTER, 4, 4};
  const struct program program = {macro_value(build->source, "#define WASTE "),
                                  macro_value(build->source, "#define FAULT ")};
  if (program.fault == NO_COMPILE) return say(out, "error: planted", KF_DEVICE_REFUSED);
  build->binary->write(build->binary, &program, sizeof program);
  build->add_kernel(build, "scale", "scale", 4, parameters);
  return 0;
}

static int32_t open_device(size_t index, void** device, kf_sink* out) {
  (void)index, (void)device, (void)out;
  return 0;
}

static void close_device(void* device) {
  (void)device;
}

static int32_t allocate(void* device, int64_t bytes, int64_t margin, void** handle, kf_sink* out) {
  struct buffer* buffer = *handle = malloc(sizeof *buffer);
  (void)device, (void)out;
  buffer->block = malloc((size_t)(bytes + (2 * margin)));
  buffer->data = buffer->block + margin;
  return 0;
}

static void release(void* device, void* buffer) {
  (void)device;
  free(((struct buffer*)buffer)->block);
  free(buffer);
}

static char* data_of(void* buffer) {
  return ((struct buffer*)buffer)->data;
}

static int32_t write_to(void* device, void* buffer, int64_t offset, const void* data, int64_t bytes,
                        kf_sink* out) {
  (void)device, (void)out;
  memcpy(data_of(buffer) + offset, data, (size_t)bytes);
  return 0;
}

static int32_t read_from(void* device, void* buffer, int64_t offset, void* data, int64_t bytes,
                         kf_sink* out) {
  (void)device, (void)out;
  memcpy(data, data_of(buffer) + offset, (size_t)bytes);
  return 0;
}

static int32_t fill(void* device, void* buffer, int64_t offset, uint8_t value, int64_t bytes, kf_sink* out) {
  (void)device, (void)out;
  memset(data_of(buffer) + offset, value, (size_t)bytes);
  return 0;
}

static int32_t load(void* device, const void* binary, size_t bytes, void** module, kf_sink* out) {
  (void)device, (void)out;
  *module = memcpy(malloc(bytes), binary, bytes);
  return 0;
}

static void unload(void* device, void* module) {
  (void)device;
  free(module);
}

static int32_t launch(void* device, void* module, const kf_launch* call, kf_sink* out) {
  const struct program* program = module;
  const float* x = (const float*)data_of(call->arguments[0]->buffer);
  float* y = (float*)data_of(call->arguments[1]->buffer);
  const float a = *(const float*)call->arguments[2]->value;
  const int count = *(const int*)call->arguments[3]->value;
  (void)device;
  if (program->fault == CRASH) raise(SIGSEGV);
  if (program->fault == REFUSE) return say(out, "planted refusal", KF_DEVICE_REFUSED);
  if (program->fault == DEVICE_FAULT) return say(out, "planted fault", KF_DEVICE_FAULT);
  for (int i = 0; i < count; ++i) y[i] = program->fault == WRONG ? x[i] : a * x[i];
  if (program->fault == STRAY_WRITE) y[count] = 1;
  if (program->fault != NO_TIME) elapsed_us += 10 + (double)program->waste;
  return 0;
}

static int32_t synchronize(void* device, kf_sink* out) {
  (void)device, (void)out;
  return 0;
}

static int32_t begin_timing(void* device, kf_sink* out) {
  elapsed_us = 0;
  return synchronize(device, out);
}

static int32_t end_timing(void* device, double* time_us, kf_sink* out) {
  *time_us = elapsed_us;
  return synchronize(device, out);
}

const kf_backend* kf_plugin_backend(void) {
  /* As one built against a header that had no `copy` yet. */
  static kf_backend table = {.struct_size = offsetof(kf_backend, copy),
                             .name = "fake",
                             .language = "opencl",
                             .devices = devices,
                             .compile = compile,
                             .open = open_device,
                             .close = close_device,
                             .allocate = allocate,
                             .release = release,
                             .write = write_to,
                             .read = read_from,
                             .fill = fill,
                             .load = load,
                             .unload = unload,
                             .launch = launch,
                             .synchronize = synchronize,
                             .begin_timing = begin_timing,
                             .end_timing = end_timing};
  CHANGE_TABLE;
  return &table;
}

static int32_t measure(const kf_profile_call* call, kf_sink* out) {
  for (int run = 0; run < 2; ++run) {
    if (call->run(call) != 0) return 1;
  }
  return say(out, METRICS, 0);
}

const kf_profiler* kf_plugin_profiler(void) {
  static const kf_profiler table = {sizeof table, "fake", measure};
  return &table;
}
