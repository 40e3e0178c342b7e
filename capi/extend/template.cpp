#include <array>

#include "base/json_input.hpp"
#include "table.hpp"
#include "task/knobs.hpp"
#include "worker/protocol.hpp"

using namespace kf;
using namespace kf::capi;

struct kf_offers {
  std::string template_name;
  std::vector<TemplateCandidate> candidates;
  std::string first_failure;
};

namespace {

Json describe_arguments(const Task& task) {
  constexpr auto access_names = std::to_array<const char*>({"in", "out", "inout"});
  Json arguments = Json::array();
  for (const Argument& argument : task.arguments) {
    Json shape = Json::array();
    for (const Expression& extent : argument.shape) shape.push_back(extent.text());
    arguments.push_back({{"name", argument.name},
                         {"type", traits(argument.type).name},
                         {"access", access_names.at(static_cast<std::size_t>(argument.access))},
                         {"shape", shape}});
  }
  return arguments;
}

class HostTemplate final : public KernelTemplate {
 public:
  HostTemplate(SharedTable<kf_template> table, const Task& task) : table_(std::move(table)), task_(task) {}

  std::string_view name() const override { return table_->name(); }

  std::vector<TemplateCandidate> generate(const TemplateRequest& request) const override {
    Json device = request.device;
    device["language"] = to_string(request.device.language);
    const Json operation = request.operation_json.empty() ? Json() : Json::parse(request.operation_json);
    const std::string text = dump({{"format", 1},
                                   {"task", task_.name},
                                   {"operation", operation},
                                   {"args", describe_arguments(task_)},
                                   {"sizes", request.sizes},
                                   {"precision", to_string(request.precision)},
                                   {"device", device}});
    kf_offers offers{table_->name()};
    table_->call("generate", (*table_)->generate, (*table_)->user_data, text.c_str(), &offers);
    if (!offers.first_failure.empty())
      fail_input("the template {} failed in kf_offers_add: {}", name(), offers.first_failure);
    return std::move(offers.candidates);
  }

 private:
  SharedTable<kf_template> table_;
  const Task& task_;
};

std::vector<KnobValues> read_suggestions(const char* text) {
  std::vector<KnobValues> suggestions;
  if (text == nullptr) return suggestions;
  const Json list = parse_json_input(text, "suggestions_json");
  if (!list.is_array()) fail_input("suggestions_json: expected a list, such as [{{\"BLOCK\": 128}}]");
  for (const Json& item : list) suggestions.push_back(knobs_from_json(item));
  return suggestions;
}

}  // namespace

kf_status kf_context_add_template(kf_context* context, const kf_template* generator, kf_error** error) {
  return guard(error, [&] {
    Plugins& plugins = *required(context, "context")->defaults.plugins;
    const auto table = std::make_shared<Table<kf_template>>(generator, "template");
    required((*table)->generate, "template->generate");
    add_table<HostTemplate>(plugins.templates, table);
  });
}

kf_status kf_offers_add(kf_offers* offers, const char* name, const char* source, const char* suggestions_json,
                        kf_error** error) {
  return guard(error, [&] {
    required(offers, "offers");
    try {
      const std::string full_name = offers->template_name + "/" + plugin_name(name, "offer");
      offers->candidates.push_back({full_name, decode_text(required(source, "source"), full_name),
                                    read_suggestions(suggestions_json)});
    } catch (const Error& failure) {
      if (offers->first_failure.empty()) offers->first_failure = failure.what();
      throw;
    }
  });
}
