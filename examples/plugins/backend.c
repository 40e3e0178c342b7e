/* A back end that drives a vendor's runtime. The first OpenCL device plays the vendor here.
 *
 *   kf optimize ../embed/scale.json --backend-plugin build/libexample_backend.so --plugin-read /etc/OpenCL
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <kf/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KERNELS = 64, MOST_PARAMETERS = 128, TEXT_BYTES = 16384 };

/* A worker opens one device at most. */
static cl_device_id vendor;
static cl_context context;
static int is_timing;
static cl_event first_event, last_event;

struct buffer {
  cl_mem whole, inner; /* With and without the margins. */
  int64_t margin;
};

static int32_t report(cl_int status, kf_sink* out) {
  char text[32];
  if (status == CL_SUCCESS) return 0;
  out->write(out, text, (size_t)snprintf(text, sizeof text, "OpenCL error %d", status));
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) return KF_DEVICE_OUT_OF_MEMORY;
  return status <= CL_INVALID_VALUE ? KF_DEVICE_REFUSED : KF_DEVICE_FAULT;
}

static cl_int connect_to_vendor(void) {
  cl_platform_id platform = NULL;
  if (context != NULL) return CL_SUCCESS;
  cl_int status = clGetPlatformIDs(1, &platform, NULL);
  if (status == CL_SUCCESS) status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &vendor, NULL);
  if (status == CL_SUCCESS) context = clCreateContext(NULL, 1, &vendor, NULL, NULL, &status);
  return status;
}

static int32_t list_devices(kf_sink* out) {
  char text[256];
  cl_ulong memory_bytes = 0;
  cl_device_type type = 0;
  const cl_int status = connect_to_vendor();
  if (status != CL_SUCCESS) return report(status, out);
  clGetDeviceInfo(vendor, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory_bytes, &memory_bytes, NULL);
  clGetDeviceInfo(vendor, CL_DEVICE_TYPE, sizeof type, &type, NULL);
  const int length = snprintf(text, sizeof text,
                              "[{\"name\": \"Example device\", \"memory_bytes\": %lu, \"is_cpu\": %s,"
                              " \"max_threads\": 256, \"max_shared_bytes\": 32768}]",
                              (unsigned long)memory_bytes, type & CL_DEVICE_TYPE_CPU ? "true" : "false");
  out->write(out, text, (size_t)length);
  return 0;
}

static void describe_kernel(const kf_build* build, cl_kernel kernel) {
  char name[256] = "";
  int32_t parameters[MOST_PARAMETERS];
  cl_kernel_arg_address_qualifier space = 0;
  cl_uint count = 0;
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  while (count < MOST_PARAMETERS && clGetKernelArgInfo(kernel, count, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                                       sizeof space, &space, NULL) == CL_SUCCESS) {
    parameters[count++] = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? KF_PARAMETER_VALUE
                          : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? KF_PARAMETER_LOCAL
                                                                 : KF_PARAMETER_POINTER;
  }
  build->add_kernel(build, name, name, count, parameters);
  clReleaseKernel(kernel);
}

static cl_int write_binary(const kf_build* build, cl_program program) {
  cl_kernel kernels[MOST_KERNELS];
  cl_uint count = 0;
  size_t bytes = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL);
  char* binary = malloc(bytes);
  if (binary == NULL) return CL_OUT_OF_HOST_MEMORY;
  cl_int status = clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void*)&binary, NULL);
  if (status == CL_SUCCESS) build->binary->write(build->binary, binary, bytes);
  free(binary);
  if (status == CL_SUCCESS) status = clCreateKernelsInProgram(program, MOST_KERNELS, kernels, &count);
  for (cl_uint i = 0; status == CL_SUCCESS && i < count; ++i) describe_kernel(build, kernels[i]);
  return status;
}

static int32_t compile(const kf_build* build, kf_sink* out) {
  char text[TEXT_BYTES] = "-cl-kernel-arg-info";
  const char* source = build->source;
  for (const char* const* option = build->options; *option != NULL; ++option)
    snprintf(text + strlen(text), sizeof text - strlen(text), " %s", *option);
  cl_int status = connect_to_vendor();
  if (status != CL_SUCCESS) return report(status, out);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  status = clBuildProgram(program, 1, &vendor, text, NULL, NULL);
  if (clGetProgramBuildInfo(program, vendor, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL) == CL_SUCCESS)
    out->write(out, text, strlen(text));
  if (status == CL_SUCCESS) status = write_binary(build, program);
  clReleaseProgram(program);
  return status == CL_BUILD_PROGRAM_FAILURE ? KF_DEVICE_REFUSED : report(status, out);
}

static int32_t open_device(size_t index, void** device, kf_sink* out) {
  (void)index;
  cl_int status = connect_to_vendor();
  if (status == CL_SUCCESS)
    *device = clCreateCommandQueue(context, vendor, CL_QUEUE_PROFILING_ENABLE, &status);
  return report(status, out);
}

static void close_device(void* device) {
  clReleaseCommandQueue(device);
}

static void release(void* device, void* handle) {
  struct buffer* buffer = handle;
  (void)device;
  if (buffer->inner != NULL) clReleaseMemObject(buffer->inner);
  if (buffer->whole != NULL) clReleaseMemObject(buffer->whole);
  free(buffer);
}

static int32_t allocate(void* device, int64_t bytes, int64_t margin, void** handle, kf_sink* out) {
  const cl_buffer_region inner = {(size_t)margin, (size_t)(bytes + margin)};
  struct buffer* buffer = *handle = calloc(1, sizeof *buffer);
  cl_int status = CL_SUCCESS;
  if (buffer == NULL) return KF_DEVICE_OUT_OF_MEMORY;
  buffer->margin = margin;
  buffer->whole = clCreateBuffer(context, CL_MEM_READ_WRITE, inner.origin + inner.size, NULL, &status);
  if (status == CL_SUCCESS)
    buffer->inner = clCreateSubBuffer(buffer->whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &inner, &status);
  if (status != CL_SUCCESS) release(device, buffer);
  return report(status, out);
}

/* Where the next command's event goes, while a time is being taken. */
static cl_event* next_event(void) {
  if (!is_timing) return NULL;
  if (first_event == NULL) return &first_event;
  if (last_event != NULL) clReleaseEvent(last_event);
  last_event = NULL;
  return &last_event;
}

static int32_t write_buffer(void* device, void* handle, int64_t offset, const void* data, int64_t bytes,
                            kf_sink* out) {
  const struct buffer* to = handle;
  return report(
      clEnqueueWriteBuffer(device, to->whole, CL_TRUE, to->margin + offset, bytes, data, 0, NULL, NULL), out);
}

static int32_t read_buffer(void* device, void* handle, int64_t offset, void* data, int64_t bytes,
                           kf_sink* out) {
  const struct buffer* from = handle;
  return report(
      clEnqueueReadBuffer(device, from->whole, CL_TRUE, from->margin + offset, bytes, data, 0, NULL, NULL),
      out);
}

static int32_t fill(void* device, void* handle, int64_t offset, uint8_t value, int64_t bytes, kf_sink* out) {
  const struct buffer* to = handle;
  return report(
      clEnqueueFillBuffer(device, to->whole, &value, 1, to->margin + offset, bytes, 0, NULL, next_event()),
      out);
}

static int32_t load(void* device, const void* binary, size_t bytes, void** module, kf_sink* out) {
  const unsigned char* data = binary;
  cl_int status = CL_SUCCESS;
  (void)device;
  *module = clCreateProgramWithBinary(context, 1, &vendor, &bytes, &data, NULL, &status);
  return report(status == CL_SUCCESS ? clBuildProgram(*module, 1, &vendor, "", NULL, NULL) : status, out);
}

static void unload(void* device, void* module) {
  (void)device;
  clReleaseProgram(module);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, const kf_launch_argument* argument) {
  const struct buffer* buffer = argument->buffer;
  if (argument->local_bytes > 0) return clSetKernelArg(kernel, index, argument->local_bytes, NULL);
  if (argument->value != NULL) return clSetKernelArg(kernel, index, argument->value_bytes, argument->value);
  return clSetKernelArg(kernel, index, sizeof(cl_mem), buffer != NULL ? (const void*)&buffer->inner : NULL);
}

static int32_t launch(void* device, void* module, const kf_launch* call, kf_sink* out) {
  size_t global[3];
  size_t local[3];
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(module, call->symbol, &status);
  for (int axis = 0; axis < 3; ++axis) {
    local[axis] = (size_t)call->block[axis];
    global[axis] = (size_t)(call->block[axis] * call->grid[axis]);
  }
  for (cl_uint i = 0; status == CL_SUCCESS && i < call->argument_count; ++i)
    status = set_argument(kernel, i, call->arguments[i]);
  if (status == CL_SUCCESS)
    status = clEnqueueNDRangeKernel(device, kernel, 3, NULL, global, local, 0, NULL, next_event());
  if (kernel != NULL) clReleaseKernel(kernel);
  return report(status, out);
}

static int32_t synchronize(void* device, kf_sink* out) {
  return report(clFinish(device), out);
}

static int32_t begin_timing(void* device, kf_sink* out) {
  (void)device, (void)out;
  if (first_event != NULL) clReleaseEvent(first_event);
  if (last_event != NULL) clReleaseEvent(last_event);
  first_event = last_event = NULL;
  is_timing = 1;
  return 0;
}

static int32_t end_timing(void* device, double* time_us, kf_sink* out) {
  cl_ulong start_ns = 0;
  cl_ulong end_ns = 0;
  cl_int status = clFinish(device);
  is_timing = 0;
  if (status == CL_SUCCESS)
    status =
        clGetEventProfilingInfo(first_event, CL_PROFILING_COMMAND_START, sizeof start_ns, &start_ns, NULL);
  if (status == CL_SUCCESS) {
    status = clGetEventProfilingInfo(last_event != NULL ? last_event : first_event, CL_PROFILING_COMMAND_END,
                                     sizeof end_ns, &end_ns, NULL);
  }
  *time_us = 1e-3 * (double)(end_ns - start_ns);
  return report(status, out);
}

const kf_backend* kf_plugin_backend(void) {
  static const kf_backend backend = {
      .struct_size = sizeof backend,
      .name = "example",
      .language = "opencl",
      .devices = list_devices,
      .compile = compile,
      .open = open_device,
      .close = close_device,
      .allocate = allocate,
      .release = release,
      .write = write_buffer,
      .read = read_buffer,
      .fill = fill,
      .load = load,
      .unload = unload,
      .launch = launch,
      .synchronize = synchronize,
      .begin_timing = begin_timing,
      .end_timing = end_timing,
  };
  return &backend;
}
