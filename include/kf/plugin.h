/* Back ends and profilers from outside kf: shared libraries that workers load inside their sandbox.
 *
 * - A library defines kf_plugin_backend or kf_plugin_profiler, or both, and does not link libkf.
 * - A worker calls it from one thread. Several workers may have it loaded at once.
 * - A function returns 0 on success. On failure it writes the cause to its `out` sink.
 * - Structs only grow at the end. Zero a table before filling it in.
 */
#ifndef KF_PLUGIN_H
#define KF_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,performance-enum-size): this is C99. */

/* Takes data from a plug-in, so that no memory changes hands. Valid only during the call that it is given to.
 */
typedef struct kf_sink {
  size_t struct_size;
  void* state;
  /* Appends a copy of the bytes. Text needs no terminating zero. */
  void (*write)(struct kf_sink* sink, const void* data, size_t bytes);
} kf_sink;

/* How a back end's function fails. Any other nonzero number counts as KF_DEVICE_FAULT. */
enum {
  KF_DEVICE_REFUSED = 1, /* The request was not valid, or the source does not compile; nothing is harmed. */
  KF_DEVICE_FAULT = 2,   /* A kernel failed. The worker is replaced. */
  KF_DEVICE_OUT_OF_MEMORY = 3
};

/* One of `buffer`, `local_bytes` and `value`; with none of them, a null pointer. */
typedef struct kf_launch_argument {
  size_t struct_size;
  void* buffer; /* From `allocate`. The kernel gets the address of its byte 0. */
  size_t local_bytes;
  const void* value;
  size_t value_bytes;
} kf_launch_argument;

typedef struct kf_launch {
  size_t struct_size;
  const char* symbol;
  int64_t grid[3]; /* In blocks. */
  int64_t block[3];
  int64_t shared_bytes;
  size_t argument_count;
  const kf_launch_argument* const* arguments;
} kf_launch;

enum { KF_PARAMETER_VALUE = 0 /* Of unknown size. */, KF_PARAMETER_POINTER = -1, KF_PARAMETER_LOCAL = -2 };

/* What to compile. Both lists end with a null. */
typedef struct kf_build {
  size_t struct_size;
  size_t device_index;
  const char* source;
  const char* const* options; /* The task's flags, and -IFOLDER for each include folder. */
  const char* const* kernels; /* For CUDA, the kernels to instantiate, such as "softmax<4>". */
  kf_sink* binary;
  /* Call it for each kernel in the binary, with its name as launches write it and its symbol. Each parameter
   * is a size in bytes, or a KF_PARAMETER_ constant. */
  void (*add_kernel)(const struct kf_build* build, const char* name, const char* symbol,
                     size_t parameter_count, const int32_t* parameters);
  void* state;
} kf_build;

/* A kind of device. Work on one device must take effect in the order of the calls. */
typedef struct kf_backend {
  size_t struct_size;
  const char* name;
  const char* language; /* What it compiles: "cuda", "opencl" or "sycl". */

  /* Writes a JSON array with an object for each device; docs/extending.md lists the keys. */
  int32_t (*devices)(kf_sink* out);
  /* Runs in a worker that has no device open. `out` takes the compiler's messages. */
  int32_t (*compile)(const kf_build* build, kf_sink* out);
  int32_t (*open)(size_t device_index, void** device, kf_sink* out);
  void (*close)(void* device);

  /* `bytes`, which may be 0, with `margin` more on either side; offsets run from -margin. Byte 0 lies on a
   * 256-byte boundary, and `margin` is a multiple of 256. */
  int32_t (*allocate)(void* device, int64_t bytes, int64_t margin, void** buffer, kf_sink* out);
  void (*release)(void* device, void* buffer);
  /* Both are done with `data` when they return. */
  int32_t (*write)(void* device, void* buffer, int64_t offset, const void* data, int64_t bytes, kf_sink* out);
  int32_t (*read)(void* device, void* buffer, int64_t offset, void* data, int64_t bytes, kf_sink* out);
  int32_t (*fill)(void* device, void* buffer, int64_t offset, uint8_t value, int64_t bytes, kf_sink* out);

  int32_t (*load)(void* device, const void* binary, size_t bytes, void** module, kf_sink* out);
  void (*unload)(void* device, void* module);
  int32_t (*launch)(void* device, void* module, const kf_launch* launch, kf_sink* out);
  int32_t (*synchronize)(void* device, kf_sink* out);

  /* Time the launches and fills between the two calls, from the first start to the last end. */
  int32_t (*begin_timing)(void* device, kf_sink* out);
  int32_t (*end_timing)(void* device, double* time_us, kf_sink* out);

  /* Optional: copies the first `bytes` on the device. Without it, they pass through the host. */
  int32_t (*copy)(void* device, void* target, void* source, int64_t bytes, kf_sink* out);
} kf_backend;

/* One kernel to profile, with its inputs in place on the worker's device. */
typedef struct kf_profile_call {
  size_t struct_size;
  const char* subject_json; /* {"device": {"id", "name", ...}, "launches": [{"kernel", "symbol", ...}]} */
  /* Runs every launch of the kernel once, from an empty cache, and waits for them. Call it as often as the
   * counters need. Returns nonzero if the kernel failed. */
  int32_t (*run)(const struct kf_profile_call* call);
  void* state;
} kf_profile_call;

typedef struct kf_profiler {
  size_t struct_size;
  const char* name;
  /* Writes a JSON object of named numbers, which join the profile's metrics. */
  int32_t (*measure)(const kf_profile_call* call, kf_sink* out);
} kf_profiler;

/* The library defines these, and libkf does not. The tables must last as long as the process. */
const kf_backend* kf_plugin_backend(void);
const kf_profiler* kf_plugin_profiler(void);
/* NOLINTEND(modernize-*,performance-enum-size) */

#ifdef __cplusplus
}
#endif

#endif
