#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "runtime/host_device.hpp"
#include "runtime/recipe.hpp"
#include "task/expr/interpreter.hpp"

namespace kf {

/// A kf_call, with its counts checked.
struct Call {
  std::span<const std::int64_t> sizes;
  void* const* arguments = nullptr;  ///< Null where only the sizes are of interest.
  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
  void* stream = nullptr;
};

/// A recipe joined with its loaded binary. Immutable once a launch can see it.
struct LoadedKernel {
  struct Function {
    void* handle = nullptr;  ///< Null if the binary was built for sizes that skip the launch.
    int occupancy = 0;       ///< 0 unless it is the same for every call.
  };

  Recipe recipe;
  const HostModule* module = nullptr;
  std::vector<Function> functions;            ///< One for each launch.
  std::vector<HostModule::Symbol> constants;  ///< One for each constant.
  std::vector<std::string> blank_maps;  ///< For each tensor map that lacks only its address; else empty.
  Json description;                     ///< "candidate", "knobs" and where they came from.
};

/// Why a kernel cannot take a call, or is not known to be right for it.
struct Objection {
  enum class Kind : std::uint8_t { none, requirement, scratch, scalar, alignment, aliasing };
  Kind kind = Kind::none;
  const std::string* subject = nullptr;  ///< The condition, or the argument's name.
  const std::string* other = nullptr;    ///< Of an overlap.

  explicit operator bool() const { return kind != Kind::none; }
};

/// One call with every value worked out, before anything is queued. It lives on the caller's stack, and
/// allocates only to throw bad_input.
class Work {
 public:
  struct Buffer {
    void* handle;  ///< The caller's. For scratch, a back end puts the buffer's own here.
    std::int64_t scratch_offset;
    std::int64_t bytes;
  };
  /// A place among a launch's parameters that holds a buffer's handle.
  struct Patch {
    std::byte* place;
    std::size_t buffer;
    std::int64_t offset_bytes;
  };
  struct TensorMap {
    const Recipe::TensorMap* recipe;
    std::span<std::int64_t> dims, strides, box;
    int swizzle_bytes;
    bool is_blank;  ///< `encoded` lacks only the address, and the layout is left out.
    void* encoded;  ///< 128 bytes for the back end to fill; null if no launch passes the map.
  };
  struct Launch {
    const Recipe::Launch* recipe;
    void* function;
    Dim3 grid, block, cluster;
    std::int64_t shared_bytes, repeat;
    std::span<void*> parameters;  ///< Null for local memory.
    std::span<std::size_t> parameter_bytes;
    std::span<Patch> patches;
  };

  Work(const LoadedKernel& loaded, const Call& given);
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;

  /// Works out the rest, and tells whether the kernel can run this call at all. Call it first.
  Objection plan();
  /// Throws for buffers that are null or too small, and tells whether the scratch will do.
  Objection check_memory(const HostDevice& device);
  /// Whether the call differs from those on which a winner was checked. Call it last.
  Objection find_unverified();

  /// Writes the buffers' handles into the parameters.
  void bind(const Launch& launch) const;
  /// What `swap` does after each repetition.
  void swap_buffers(const Launch& launch) const;

  const LoadedKernel& kernel;
  const Call& call;
  std::int64_t scratch_bytes = 0;
  std::span<Buffer> buffers;
  std::span<std::uint64_t> constants;  ///< The bits of each that is a number.
  std::span<TensorMap> tensor_maps;
  std::span<Launch> launches;

  /// Zeroed room that lasts as long as the work.
  template <typename T>
  std::span<T> take(std::size_t count, std::size_t alignment = alignof(T)) {
    if (count == 0) return {};
    const std::size_t start = (used_ + alignment - 1) & ~(alignment - 1);
    used_ = start + (count * sizeof(T));
    T* items = static_cast<T*>(used_ <= room_.size() ? &room_[start] : take_from_heap(count * sizeof(T)));
    std::uninitialized_value_construct_n(items, count);
    return {items, count};
  }

 private:
  void* take_from_heap(std::size_t bytes);
  expr::Term evaluate(const OpenValue& formula);
  std::int64_t count(const OpenValue& formula, std::int64_t least, std::int64_t most);
  std::uint64_t own_bits(const Recipe::Scalar& scalar);
  std::uint64_t bits_of(const Recipe::Field& field);
  void read_inputs();
  void place_buffers();
  bool plan_geometry(std::size_t index, Launch& launch);
  void plan_parameters(Launch& launch);
  void* plan_tensor_map(std::size_t index);
  bool is_verified(std::size_t index);

  const Recipe& recipe_;
  struct alignas(128) Block {
    std::array<std::byte, 128> bytes;
  };
  std::size_t used_ = 0;
  std::vector<std::vector<Block>> overflow_;  ///< Only for kernels with hundreds of parameters.
  alignas(Block) std::array<std::byte, 16384> room_;
  std::span<expr::Term> slots_;
  std::span<std::uint64_t> scalars_;
  std::span<HostDevice::Location> locations_;
  expr::Interpreter interpreter_;
  const OpenValue* evaluating_ = nullptr;
};

}  // namespace kf
