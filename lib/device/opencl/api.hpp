#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/shared_library.hpp"

namespace kf::opencl {

/// The OpenCL loader. Throws Error(missing) if it is not installed.
struct Api {
  SharedLibrary library{
      "libOpenCL.so.1", {}, "install an OpenCL driver, such as: apt-get install pocl-opencl-icd"};
  KF_IMPORT(clGetPlatformIDs);
  KF_IMPORT(clGetPlatformInfo);
  KF_IMPORT(clGetDeviceIDs);
  KF_IMPORT(clGetDeviceInfo);
  KF_IMPORT(clCreateContext);
  KF_IMPORT(clReleaseContext);
  KF_IMPORT(clCreateCommandQueue);
  KF_IMPORT(clReleaseCommandQueue);
  KF_IMPORT(clFlush);
  KF_IMPORT(clFinish);
  KF_IMPORT(clCreateBuffer);
  KF_IMPORT(clCreateSubBuffer);
  KF_IMPORT(clReleaseMemObject);
  KF_IMPORT(clEnqueueReadBuffer);
  KF_IMPORT(clEnqueueWriteBuffer);
  KF_IMPORT(clEnqueueFillBuffer);
  KF_IMPORT(clEnqueueCopyBuffer);
  KF_IMPORT(clEnqueueMapBuffer);
  KF_IMPORT(clEnqueueUnmapMemObject);
  KF_IMPORT(clCreateProgramWithSource);
  KF_IMPORT(clCreateProgramWithBinary);
  KF_IMPORT(clBuildProgram);
  KF_IMPORT(clGetProgramInfo);
  KF_IMPORT(clGetProgramBuildInfo);
  KF_IMPORT(clReleaseProgram);
  KF_IMPORT(clCreateKernel);
  KF_IMPORT(clGetKernelInfo);
  KF_IMPORT(clGetKernelArgInfo);
  KF_IMPORT(clGetKernelWorkGroupInfo);
  KF_IMPORT(clSetKernelArg);
  KF_IMPORT(clReleaseKernel);
  KF_IMPORT(clEnqueueNDRangeKernel);
  KF_IMPORT(clGetEventInfo);
  KF_IMPORT(clGetEventProfilingInfo);
  KF_IMPORT(clReleaseEvent);
};

/// Throws DeviceError unless `status` is success. `action` completes "cannot ...".
void check(cl_int status, std::string_view action);

/// A move-only owner of an OpenCL handle, released by the function that it was made with.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// Calls a clCreate function, whose last parameter takes the status.
template <typename Handle, typename Create, typename... Args>
Owned<Handle> create(std::string_view action, cl_int (*release)(Handle), Create function, Args... args) {
  cl_int status = CL_SUCCESS;
  Owned<Handle> handle(function(args..., &status), release);
  check(status, action);
  return handle;
}

/// Calls a clGet...Info function. A query that fails gives zero.
template <typename T, typename Query, typename... Args>
T query(Query function, Args... args) {
  T value{};
  function(args..., sizeof(T), static_cast<void*>(&value), nullptr);
  return value;
}

template <typename Query, typename... Args>
std::string query_text(Query function, Args... args) {
  std::size_t size = 0;
  function(args..., 0, nullptr, &size);
  std::string text(size, '\0');
  function(args..., size, text.data(), nullptr);
  std::erase(text, '\0');
  return text;
}

}  // namespace kf::opencl
