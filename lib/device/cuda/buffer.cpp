#include "device/cuda/buffer.hpp"

#include <fmt/format.h>

#include <optional>

#include "device/guard_layout.hpp"

namespace kf::cuda {
namespace {

class CudaBuffer : public Buffer {
 public:
  CudaBuffer(Queue& owner, std::int64_t bytes) : queue(owner), driver(owner.driver()), bytes_(bytes) {}
  CudaBuffer(const CudaBuffer&) = delete;
  CudaBuffer& operator=(const CudaBuffer&) = delete;

  std::int64_t size() const override { return bytes_; }
  std::string read(std::int64_t offset, std::int64_t bytes) override {
    return queue.read(address + offset, bytes);
  }
  void write(std::int64_t offset, std::string_view bytes) override { queue.write(address + offset, bytes); }

  void fill(std::int64_t offset, std::int64_t bytes, std::uint8_t value) override {
    if (bytes == 0) return;
    queue.make_room();
    driver.check(driver.cuMemsetD8Async(address + offset, value, bytes, queue.stream()), "fill a buffer");
  }

  void copy_from(const Buffer& source) override {
    if (bytes_ == 0) return;
    queue.make_room();
    driver.check(driver.cuMemcpyDtoDAsync(address, address_of(source), bytes_, queue.stream()),
                 "copy a buffer");
  }

  /// For destructors: queued work may still use the memory, and after a fault nothing can be done.
  void drain() {
    queue.release();
    driver.cuStreamSynchronize(queue.stream());
  }

  void check_allocation(CUresult result) const {
    driver.check(result, fmt::format("allocate {} bytes", bytes_));
  }

  Queue& queue;
  const Driver& driver;
  CUdeviceptr address = 0;

 private:
  std::int64_t bytes_;
};

/// An allocation of the exact size, whose bounds Compute Sanitizer knows to the byte.
class PlainBuffer final : public CudaBuffer {
 public:
  PlainBuffer(Queue& owner, std::int64_t bytes) : CudaBuffer(owner, bytes) {
    check_allocation(driver.cuMemAlloc(&address, std::max<std::int64_t>(bytes, 1)));
  }
  ~PlainBuffer() override {
    drain();
    driver.cuMemFree(address);
  }

  std::int64_t band_before() const override { return 0; }
  std::int64_t band_after() const override { return 0; }
  void protect(Protection /*protection*/) override {}
};

class GuardedBuffer final : public CudaBuffer {
 public:
  GuardedBuffer(Queue& owner, std::int64_t bytes, const CUmemAllocationProp& properties,
                const GuardLayout& layout)
      : CudaBuffer(owner, bytes), properties_(properties), layout_(layout) {}

  ~GuardedBuffer() override {
    drain();
    if (protection_ != Protection::sealed) driver.cuMemUnmap(mapped_start(), layout_.mapped_bytes);
    if (memory_) driver.cuMemRelease(*memory_);
    if (reserved_ != 0) driver.cuMemAddressFree(reserved_, layout_.reserved_bytes());
  }

  /// Apart from the constructor, so that the destructor cleans up after a step that fails.
  void acquire() {
    check_allocation(driver.cuMemAddressReserve(&reserved_, layout_.reserved_bytes(), 0, 0, 0));
    CUmemGenericAllocationHandle memory = 0;
    check_allocation(driver.cuMemCreate(&memory, layout_.mapped_bytes, &properties_, 0));
    memory_ = memory;
    address = mapped_start() + layout_.offset;
    protect(Protection::read_write);
  }

  std::int64_t band_before() const override { return layout_.band_before; }
  std::int64_t band_after() const override { return layout_.band_after; }

  void protect(Protection protection) override {
    if (protection == protection_) return;
    queue.synchronize();
    if (protection_ == Protection::sealed) {
      check_allocation(driver.cuMemMap(mapped_start(), layout_.mapped_bytes, 0, *memory_, 0));
    }
    protection_ = protection;
    if (protection == Protection::sealed) {
      driver.check(driver.cuMemUnmap(mapped_start(), layout_.mapped_bytes), "unmap a buffer");
      return;
    }
    const CUmemAccessDesc access{properties_.location, protection == Protection::read_only
                                                           ? CU_MEM_ACCESS_FLAGS_PROT_READ
                                                           : CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    driver.check(driver.cuMemSetAccess(mapped_start(), layout_.mapped_bytes, &access, 1), "protect a buffer");
  }

 private:
  CUdeviceptr mapped_start() const { return reserved_ + GuardLayout::unmapped_bytes; }

  CUmemAllocationProp properties_;
  GuardLayout layout_;
  CUdeviceptr reserved_ = 0;
  std::optional<CUmemGenericAllocationHandle> memory_;
  Protection protection_ = Protection::sealed;
};

}  // namespace

std::unique_ptr<Buffer> allocate_buffer(Queue& queue, CUdevice device, std::int64_t bytes,
                                        Placement placement) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  std::size_t page_bytes = 0;
  if (placement == Placement::plain ||
      queue.driver().cuMemGetAllocationGranularity(&page_bytes, &properties,
                                                   CU_MEM_ALLOC_GRANULARITY_MINIMUM) != CUDA_SUCCESS) {
    return std::make_unique<PlainBuffer>(queue, bytes);
  }
  auto buffer =
      std::make_unique<GuardedBuffer>(queue, bytes, properties, GuardLayout(bytes, placement, page_bytes));
  buffer->acquire();
  return buffer;
}

CUdeviceptr address_of(const Buffer& buffer) {
  return static_cast<const CudaBuffer&>(buffer).address;
}

}  // namespace kf::cuda
