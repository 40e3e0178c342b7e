#include <array>

#include "handles.hpp"
#include "task/instance.hpp"

namespace {

kf::Json describe_task_argument(const kf::Argument& argument, const kf::Instance& instance) {
  constexpr std::array access_words{"in", "out", "inout"};
  kf::Json described{{"name", argument.name},
                     {"type", kf::traits(argument.type).name},
                     {"access", access_words.at(static_cast<std::size_t>(argument.access))},
                     {"extents", kf::Json::array()},
                     {"shape", kf::Json::array()}};
  for (const kf::Expression& extent : argument.shape) described["extents"].push_back(extent.text());
  for (const kf::BufferSpec& buffer : instance.buffers) {
    if (buffer.name == argument.name) described["shape"] = buffer.dims;
  }
  return described;
}

}  // namespace

kf_status kf_task_describe(const kf_task* task, const int64_t* sizes, size_t count, kf_result** out,
                           kf_error** error) {
  return kf::capi::produce(out, error, [&] {
    const kf::Task& given = kf::capi::required(task, "task")->task;
    kf::Sizes shape = given.shapes.front();
    if (sizes != nullptr) {
      if (count != given.size_names.size())
        kf::fail_input("the task has {} sizes, but {} were given", given.size_names.size(), count);
      for (std::size_t i = 0; i < count; ++i) shape[given.size_names[i]] = sizes[i];
    }
    const kf::Instance instance = kf::instantiate(given, shape);
    kf::Json arguments = kf::Json::array();
    for (const kf::Argument& argument : given.arguments)
      arguments.push_back(describe_task_argument(argument, instance));
    return kf::Json{{"format", 1},
                    {"name", given.name},
                    {"sizes", given.size_names},
                    {"shapes", given.shapes},
                    {"args", arguments}};
  });
}
