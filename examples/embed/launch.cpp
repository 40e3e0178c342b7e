// launch.c with the C++ wrapper, and with a reference that runs on the host.
//
//   c++ -std=c++17 launch.cpp $(pkg-config --cflags --libs kf OpenCL) -o launch && ./launch scale.json
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdio>
#include <kf/kf.hpp>
#include <numeric>
#include <vector>

namespace {

constexpr std::int64_t count = 65536;

void scale_on_host(const kf_reference_call& call) {
  const auto* x = static_cast<const float*>(call.arguments[0]);
  auto* y = static_cast<float*>(call.arguments[1]);
  const float a = *static_cast<const float*>(call.arguments[2]);
  for (std::int64_t i = 0; i < call.sizes[0]; ++i) y[i] = a * x[i];
}

void tune_and_launch(const char* task_path, cl_context opencl, cl_command_queue queue) {
  const kf::Context context(R"({"device": "opencl:0"})");
  const kf::Task task = context.load_task(task_path);
  kf::Callbacks callbacks;
  callbacks.reference = scale_on_host;
  std::printf("speedup %.2f\n", context.optimize(task, R"({"evaluations": 3})", callbacks).speedup());

  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  const std::size_t bytes = values.size() * sizeof(float);
  cl_mem x = clCreateBuffer(opencl, CL_MEM_COPY_HOST_PTR, bytes, values.data(), nullptr);
  cl_mem y = clCreateBuffer(opencl, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);

  kf::Kernel kernel = context.kernel(task);
  kernel.attach(queue);
  kernel.prepare({count});
  kernel.launch({queue}, {count}, x, y, 3.0F);
  clEnqueueReadBuffer(queue, y, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr);

  std::printf("%s\ny[100] = %g\n", kernel.explain({queue}, {count}, x, y, 3.0F).json().c_str(), values[100]);
  clReleaseMemObject(x);
  clReleaseMemObject(y);
}

}  // namespace

int main(int argc, char** argv) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (argc != 2 || clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
    std::fprintf(stderr, "usage: %s scale.json, on a machine with an OpenCL device\n", argv[0]);
    return KF_BAD_INPUT;
  }
  cl_context opencl = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(opencl, device, 0, nullptr);
  int status = 0;
  try {
    tune_and_launch(argv[1], opencl, queue);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  }
  clReleaseCommandQueue(queue);
  clReleaseContext(opencl);
  return status;
}
