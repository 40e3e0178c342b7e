#include "llm/exchange_json.hpp"
#include "table.hpp"

using namespace kf;
using namespace kf::capi;

namespace {

Json describe_request(const LlmRequest& request) {
  return {{"format", 1},
          {"id", request.id},
          {"system", request.prompt.system},
          {"messages", messages_to_json(request.prompt)},
          {"max_output_tokens", request.max_output_tokens}};
}

class HostModel final : public LlmBackend {
 public:
  HostModel(SharedTable<kf_model> table, OnCaller on_caller)
      : table_(std::move(table)), on_caller_(std::move(on_caller)) {}

  std::string name() const override { return std::string(host_model_prefix) + table_->name(); }

  LlmReply complete(const LlmRequest& request, const std::stop_token& stop) override {
    const std::string text = dump(describe_request(request));
    LlmReply reply;
    on_caller_([&] {
      if (stop.stop_requested()) fail_cancelled();
      try {
        reply.text = table_->call("complete", (*table_)->complete, (*table_)->user_data, text.c_str());
      } catch (const Error& error) {
        // Retrying is the callback's business, since only it knows what went wrong.
        reply = {.outcome = LlmOutcome::failed, .reason = error.what(), .is_permanent = true};
      }
    });
    return reply;
  }

 private:
  SharedTable<kf_model> table_;
  OnCaller on_caller_;
};

}  // namespace

kf_status kf_context_add_model(kf_context* context, const kf_model* model, kf_error** error) {
  return guard(error, [&] {
    Plugins& plugins = *required(context, "context")->defaults.plugins;
    const auto table = std::make_shared<Table<kf_model>>(model, "model");
    required((*table)->complete, "model->complete");
    add_table<HostModel>(plugins.models, table);
  });
}
