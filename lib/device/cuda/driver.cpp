#include "device/cuda/driver.hpp"

#include "base/error.hpp"
#include "kf/device.hpp"

namespace kf::cuda {
namespace {

std::string error_text(const Driver& driver, CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  driver.cuGetErrorName(result, &name);
  driver.cuGetErrorString(result, &text);
  if (name == nullptr || text == nullptr) return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

}  // namespace

Driver::Driver() {
  if (const CUresult result = cuInit(0); result != CUDA_SUCCESS) {
    fail_missing(
        "the NVIDIA driver did not start: {}; see what nvidia-smi says, and check CUDA_VISIBLE_DEVICES",
        error_text(*this, result));
  }
}

void Driver::check(CUresult result, std::string_view action) const {
  using Kind = DeviceError::Kind;
  switch (result) {
    case CUDA_SUCCESS:
      return;
    case CUDA_ERROR_ILLEGAL_ADDRESS:
      throw DeviceError(
          Kind::fault,
          "illegal memory access: outside every buffer or shared memory, or a write to an input");
    case CUDA_ERROR_LAUNCH_FAILED:
      throw DeviceError(Kind::fault,
                        error_text(*this, result) + "; often a trap, or a failed barrier or bulk copy");
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
      throw DeviceError(Kind::fault,
                        error_text(*this, result) + "; often a *_sync mask that leaves out a calling lane");
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_UNKNOWN:
      throw DeviceError(Kind::fault, error_text(*this, result));
    default:
      throw DeviceError(result == CUDA_ERROR_OUT_OF_MEMORY ? Kind::out_of_memory : Kind::refused,
                        fmt::format("cannot {}: {}", action, error_text(*this, result)));
  }
}

}  // namespace kf::cuda
