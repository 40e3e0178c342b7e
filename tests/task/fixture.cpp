#include "fixture.hpp"

#include "kf/error.hpp"

namespace kf::test {

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input) throw;
    return error.what();
  }
  return "no error";
}

Task matrix_task() {
  return parse_task(R"({"shapes": [{"M": 8, "N": 64}], "args": [
      {"name": "x", "type": "f32", "shape": ["M", "N"]},
      {"name": "y", "type": "f32", "shape": ["M", "N"], "access": "out"},
      {"name": "scale", "type": "f32", "value": 0.5},
      {"name": "count", "type": "i64", "value": 7}]})",
                    ".", "task.json");
}

Candidate candidate_of(const std::string& text, Language language) {
  return Candidate::parse({"k.cu", text, language, {}}, matrix_task());
}

Instance matrix_instance() {
  const Task task = matrix_task();
  return instantiate(task, task.shapes[0]);
}

DeviceInfo test_device() {
  DeviceInfo device;
  device.arch = 90;
  device.sm_count = 132;
  device.max_shared_bytes = 49152;
  device.max_threads = 1024;
  device.max_block = {1024, 1024, 64};
  device.max_grid = {2147483647, 65535, 65535};
  return device;
}

Realization realize_with(const Candidate& candidate, const KnobValues& values) {
  return candidate.realize(find_point(candidate.knobs(), values).value(), matrix_instance(), test_device());
}

std::string repeated(const std::string& text, std::size_t count) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

}  // namespace kf::test
