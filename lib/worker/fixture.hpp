#pragma once

#include <vector>

#include "worker/executable.hpp"
#include "worker/tensor.hpp"

namespace kf {

/// A run changed an input, so its fixture cannot be used again.
struct SpoiledInput : Rejection {
  explicit SpoiledInput(const std::string& reason) : Rejection(Verdict::wrong, reason) {}
};

/// One case on the device: its inputs and, once `expect` has run, the right outputs.
class Fixture {
 public:
  /// Allocates the buffers and fills the inputs. `limit_s` bounds the setup kernel.
  Fixture(Bench& bench, CaseData data, double limit_s);

  const CaseData& data() const { return data_; }
  std::vector<Tensor>& tensors() { return tensors_; }
  Tensor& tensor(const std::string& name);
  Executable bind(const Program& program, std::string_view role, double limit_s);

  /// Queues the outputs' poison, and restores the in-place arguments.
  void reset_outputs(Poison poison);
  /// Resets the outputs, runs the program once and waits for it.
  void run(Executable& executable, Poison poison);

  /// Takes the right outputs from a run of `reference`. Throws Rejection if it leaves an element unwritten.
  void expect(Executable& reference, Precision precision);
  void expect(const std::map<std::string, std::string>& blobs, Precision precision);
  /// How many of the right outputs are infinite, NaN or nearly too large for their type.
  std::int64_t extreme_count() const;

  /// Compares the outputs of a run that began with `poison`; one entry for each tensor.
  std::vector<kf_totals> compare(Poison poison);

  void protect_inputs(Protection protection);
  /// Poisons what surrounds each buffer.
  void arm_bands(Poison poison);
  /// Throws Rejection if a run since `arm_bands` wrote outside a buffer or to an input.
  void verify_surroundings();

  bool is_calibrated = false;

 private:
  BuffersByName buffers() const;
  void fill_inputs(double limit_s);
  void keep_outputs_as_expected(Precision precision);
  void find_valid_counts();
  kf_totals summarize(Tensor& output, double cutoff);
  void measure_scale(Tensor& output);
  std::uint8_t band_byte(const Tensor& tensor) const;
  std::uint64_t checksum(const Tensor& tensor);

  Bench& bench_;
  CaseData data_;
  std::vector<Tensor> tensors_;
  Poison band_poison_ = Poison::nan;
};

/// The device memory that a case's fixture takes.
std::int64_t fixture_bytes(const std::vector<BufferSpec>& buffers);

/// Opens a tensor's expected values for as long as it lives.
class Unsealed {
 public:
  explicit Unsealed(Tensor& tensor) : expected_(*tensor.expected) {
    expected_.protect(Protection::read_write);
  }
  ~Unsealed();
  Unsealed(const Unsealed&) = delete;
  Unsealed& operator=(const Unsealed&) = delete;

 private:
  Buffer& expected_;
};

}  // namespace kf
