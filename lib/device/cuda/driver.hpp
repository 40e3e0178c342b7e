#pragma once

#include <cuda.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "base/shared_library.hpp"

namespace kf::cuda {

/// The driver API, loaded and initialized. Throws Error(missing) without a usable driver.
struct Driver {
  Driver();

  /// Throws DeviceError unless `result` is success. `action` completes "cannot ...".
  void check(CUresult result, std::string_view action) const;

  SharedLibrary library{
      "libcuda.so.1",
      {"/usr/local/nvidia/lib64"},
      "CUDA needs an NVIDIA GPU and a current driver; install one, or use an OpenCL kernel"};
  KF_IMPORT(cuInit);
  KF_IMPORT(cuDriverGetVersion);
  KF_IMPORT(cuGetErrorName);
  KF_IMPORT(cuGetErrorString);
  KF_IMPORT(cuDeviceGetCount);
  KF_IMPORT(cuDeviceGet);
  KF_IMPORT(cuDeviceGetName);
  KF_IMPORT(cuDeviceGetUuid);
  KF_IMPORT(cuDeviceGetAttribute);
  KF_IMPORT(cuDeviceTotalMem);
  KF_IMPORT(cuDevicePrimaryCtxRetain);
  KF_IMPORT(cuDevicePrimaryCtxRelease);
  KF_IMPORT(cuCtxSetCurrent);
  KF_IMPORT(cuCtxResetPersistingL2Cache);
  KF_IMPORT(cuStreamCreate);
  KF_IMPORT(cuStreamDestroy);
  KF_IMPORT(cuStreamSynchronize);
  KF_IMPORT(cuStreamWaitValue32);
  KF_IMPORT(cuEventCreate);
  KF_IMPORT(cuEventDestroy);
  KF_IMPORT(cuEventRecord);
  KF_IMPORT(cuEventElapsedTime);
  KF_IMPORT(cuMemAlloc);
  KF_IMPORT(cuMemFree);
  KF_IMPORT(cuMemHostAlloc);
  KF_IMPORT(cuMemFreeHost);
  KF_IMPORT(cuMemGetAllocationGranularity);
  KF_IMPORT(cuMemAddressReserve);
  KF_IMPORT(cuMemAddressFree);
  KF_IMPORT(cuMemCreate);
  KF_IMPORT(cuMemRelease);
  KF_IMPORT(cuMemMap);
  KF_IMPORT(cuMemUnmap);
  KF_IMPORT(cuMemSetAccess);
  KF_IMPORT(cuMemcpyDtoHAsync);
  KF_IMPORT(cuMemcpyHtoDAsync);
  KF_IMPORT(cuMemcpyDtoDAsync);
  KF_IMPORT(cuMemsetD8Async);
  KF_IMPORT(cuModuleLoadData);
  KF_IMPORT(cuModuleUnload);
  KF_IMPORT(cuModuleGetFunction);
  KF_IMPORT(cuModuleGetGlobal);
  KF_IMPORT(cuFuncSetAttribute);
  KF_IMPORT(cuFuncGetAttribute);
  KF_IMPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor);
  KF_IMPORT(cuLaunchKernelEx);
  KF_IMPORT(cuTensorMapEncodeTiled);
};

/// A move-only owner of a driver handle, released by the driver function that it was made with.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, CUresult (*)(Handle)>;

}  // namespace kf::cuda
