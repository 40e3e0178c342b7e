#include "worker/bench.hpp"

namespace kf {

Bench::Bench(std::unique_ptr<Device> device, std::string_view harness_binary, fs::path blob_folder,
             StepListener listener)
    : device_(std::move(device)),
      harness_(*device_, harness_binary),
      blob_folder_(std::move(blob_folder)),
      listener_(std::move(listener)) {
  // Compiling has its own limit, and a kernel's starts afresh when it is over.
  device_->on_late_compile([this](bool is_compiling) { listener_(step_, is_compiling ? 0 : step_limit_s_); });
}

void Bench::begin_step(std::string_view name, double limit_s) {
  step_ = name;
  step_limit_s_ = limit_s;
  listener_(name, limit_s);
}

std::shared_ptr<LoadedBinary> Bench::load(const Program& program) {
  return binaries_.get(program.binary, 1, [&] {
    auto loaded = std::make_shared<LoadedBinary>();
    loaded->module = device_->load(read_file(blob_folder_ / program.binary));
    for (const std::string& symbol : program.globals)
      loaded->initial_globals[symbol] = loaded->module->read_global(symbol);
    return loaded;
  });
}

void Bench::upload(const std::string& blob, Buffer& buffer) const {
  std::int64_t offset = 0;
  stream_file(blob_folder_ / blob, [&](std::string_view piece) {
    buffer.write(offset, piece);
    offset += static_cast<std::int64_t>(piece.size());
  });
}

}  // namespace kf
