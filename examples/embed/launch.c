/* Tunes a kernel, then launches the winner on this program's own OpenCL queue and buffers.
 *
 *   cc -std=c99 launch.c $(pkg-config --cflags --libs kf OpenCL) -o launch && ./launch scale.json
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <kf/kf.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 65536 };
static float values[COUNT];
static kf_error* error;

static void require(kf_status status) {
  if (status == KF_OK) return;
  fprintf(stderr, "%s\n", kf_error_message(error));
  exit(status);
}

static void launch(kf_kernel* kernel, cl_context opencl, cl_command_queue queue) {
  const int64_t sizes[] = {COUNT};
  float a = 3;
  cl_mem x = clCreateBuffer(opencl, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  cl_mem y = clCreateBuffer(opencl, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
  void* const arguments[] = {x, y, &a};
  const kf_call call = {.struct_size = sizeof call,
                        .size_count = 1,
                        .sizes = sizes,
                        .argument_count = 3,
                        .arguments = arguments,
                        .stream = queue};
  kf_result* choice = NULL;

  require(kf_kernel_attach(kernel, queue, &error));
  require(kf_kernel_prepare(kernel, sizes, 1, NULL, &error)); /* Slow, and needed once. */
  require(kf_kernel_launch(kernel, &call, &error));           /* Fast. */
  clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);

  require(kf_kernel_explain(kernel, &call, &choice, &error));
  printf("%s\ny[100] = %g\n", kf_result_json(choice), values[100]);
  kf_result_destroy(choice);
  clReleaseMemObject(x);
  clReleaseMemObject(y);
}

int main(int argc, char** argv) {
  kf_context* context = NULL;
  kf_task* task = NULL;
  kf_result* result = NULL;
  kf_kernel* kernel = NULL;
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  if (argc != 2 || clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
    fprintf(stderr, "usage: %s scale.json, on a machine with an OpenCL device\n", argv[0]);
    return KF_BAD_INPUT;
  }
  cl_context opencl = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(opencl, device, 0, NULL);
  for (int i = 0; i < COUNT; ++i) values[i] = (float)i;

  require(kf_context_create("{\"device\": \"opencl:0\"}", &context, &error));
  require(kf_task_load(context, argv[1], &task, &error));
  require(kf_optimize(context, task, "{\"evaluations\": 3}", NULL, &result, &error));
  printf("speedup %.2f\n", kf_result_speedup(result));

  /* The kernel finds the winner in the archive. */
  require(kf_kernel_create(context, task, NULL, &kernel, &error));
  launch(kernel, opencl, queue);

  kf_kernel_destroy(kernel);
  kf_result_destroy(result);
  kf_task_destroy(task);
  kf_context_destroy(context);
  clReleaseCommandQueue(queue);
  clReleaseContext(opencl);
  return 0;
}
