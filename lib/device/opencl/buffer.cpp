#include "device/opencl/buffer.hpp"

#include <fmt/format.h>

#include <cstring>

#include "device/guarded_pages.hpp"

namespace kf::opencl {
namespace {

class OpenClBuffer : public Buffer {
 public:
  OpenClBuffer(Queue& owner, std::int64_t bytes)
      : queue(owner), api(owner.api()), memory(nullptr, api.clReleaseMemObject), bytes_(bytes) {}

  std::int64_t size() const override { return bytes_; }

  void copy_from(const Buffer& source) override {
    if (bytes_ == 0) return;
    check(api.clEnqueueCopyBuffer(queue.handle(), handle_of(source), memory.get(), 0, 0, bytes_, 0, nullptr,
                                  nullptr),
          "copy a buffer");
  }

  std::shared_ptr<void> map() override {
    cl_int status = CL_SUCCESS;
    void* address = api.clEnqueueMapBuffer(queue.handle(), memory.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                           0, nonzero_size(), 0, nullptr, nullptr, &status);
    check(status, "map a buffer");
    return {address, [this](void* mapped) {
              api.clEnqueueUnmapMemObject(queue.handle(), memory.get(), mapped, 0, nullptr, nullptr);
            }};
  }

  /// OpenCL has no empty buffers.
  std::size_t nonzero_size() const { return std::max<std::int64_t>(bytes_, 1); }

  Owned<cl_mem> create_memory(cl_mem_flags flags, std::size_t bytes, void* host) const {
    return create(fmt::format("allocate {} bytes", bytes), api.clReleaseMemObject, api.clCreateBuffer,
                  queue.context(), CL_MEM_READ_WRITE | flags, bytes, host);
  }

  void enqueue_fill(cl_mem target, std::int64_t offset, std::int64_t bytes, std::uint8_t value) {
    if (bytes == 0) return;
    // Drivers copy the pattern once for each repetition, so the widest one that fits is the fastest.
    std::array<std::uint8_t, 128> pattern{};
    pattern.fill(value);
    const std::int64_t bits = offset | bytes | static_cast<std::int64_t>(pattern.size());
    cl_event event = nullptr;
    check(api.clEnqueueFillBuffer(queue.handle(), target, pattern.data(), bits & -bits, offset, bytes, 0,
                                  nullptr, &event),
          "fill a buffer");
    queue.note(event);
  }

  Queue& queue;
  const Api& api;
  Owned<cl_mem> memory;  ///< What kernels get.

 private:
  std::int64_t bytes_;
};

/// The driver's memory, as the middle of a larger buffer if it has bands.
class BandedBuffer final : public OpenClBuffer {
 public:
  BandedBuffer(Queue& owner, std::int64_t bytes, std::int64_t band)
      : OpenClBuffer(owner, bytes),
        band_(band),
        whole_(create_memory(0, nonzero_size() + (2 * band), nullptr)) {
    if (band == 0) {
      memory = std::move(whole_);
      return;
    }
    const cl_buffer_region middle{static_cast<std::size_t>(band), nonzero_size()};
    memory = create("divide a buffer", api.clReleaseMemObject, api.clCreateSubBuffer, whole_.get(), 0,
                    CL_BUFFER_CREATE_TYPE_REGION, &middle);
  }

  std::int64_t band_before() const override { return band_; }
  std::int64_t band_after() const override { return band_; }
  void protect(Protection /*protection*/) override {}

  std::string read(std::int64_t offset, std::int64_t bytes) override {
    std::string content(bytes, '\0');
    if (bytes == 0) return content;
    check(api.clEnqueueReadBuffer(queue.handle(), whole(), CL_TRUE, band_ + offset, bytes, content.data(), 0,
                                  nullptr, nullptr),
          "read a buffer");
    return content;
  }

  void write(std::int64_t offset, std::string_view bytes) override {
    if (bytes.empty()) return;
    check(api.clEnqueueWriteBuffer(queue.handle(), whole(), CL_TRUE, band_ + offset, bytes.size(),
                                   bytes.data(), 0, nullptr, nullptr),
          "write a buffer");
  }

  void fill(std::int64_t offset, std::int64_t bytes, std::uint8_t value) override {
    enqueue_fill(whole(), band_ + offset, bytes, value);
  }

 private:
  cl_mem whole() const { return whole_ ? whole_.get() : memory.get(); }

  std::int64_t band_;
  Owned<cl_mem> whole_;
};

/// kf's own pages, which a CPU device uses in place.
class HostBuffer final : public OpenClBuffer {
 public:
  HostBuffer(Queue& owner, std::int64_t bytes, Placement placement)
      : OpenClBuffer(owner, bytes), pages_(bytes, placement) {
    memory = create_memory(CL_MEM_USE_HOST_PTR, nonzero_size(), pages_.data());
  }
  ~HostBuffer() override {
    api.clFinish(queue.handle());
    memory.reset();
  }

  std::int64_t band_before() const override { return pages_.layout().band_before; }
  std::int64_t band_after() const override { return pages_.layout().band_after; }

  void protect(Protection protection) override {
    queue.synchronize();
    pages_.protect(protection);
  }

  std::string read(std::int64_t offset, std::int64_t bytes) override {
    queue.synchronize();
    return {pages_.data() + offset, static_cast<std::size_t>(bytes)};
  }

  void write(std::int64_t offset, std::string_view bytes) override {
    queue.synchronize();
    std::memcpy(pages_.data() + offset, bytes.data(), bytes.size());
  }

  void fill(std::int64_t offset, std::int64_t bytes, std::uint8_t value) override {
    if (offset >= 0 && offset + bytes <= size()) {
      enqueue_fill(memory.get(), offset, bytes, value);
    } else {
      write(offset, std::string(bytes, static_cast<char>(value)));
    }
  }

 private:
  GuardedPages pages_;
};

}  // namespace

std::unique_ptr<Buffer> allocate_buffer(Queue& queue, std::int64_t bytes, Placement placement) {
  if (placement == Placement::plain) return std::make_unique<BandedBuffer>(queue, bytes, 0);
  if (queue.device().info.is_cpu) return std::make_unique<HostBuffer>(queue, bytes, placement);
  constexpr std::int64_t band_bytes = 4096;  // A multiple of every device's base address alignment.
  return std::make_unique<BandedBuffer>(queue, bytes, band_bytes);
}

cl_mem handle_of(const Buffer& buffer) {
  return static_cast<const OpenClBuffer&>(buffer).memory.get();
}

}  // namespace kf::opencl
