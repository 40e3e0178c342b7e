#include "handles.hpp"

#include "engine/plugins.hpp"

namespace kf::capi {

kf_status report_exception(kf_error** error) noexcept {
  kf_status status = KF_INTERNAL;
  const char* message = "an unknown exception, perhaps from a callback";
  try {
    throw;
  } catch (const Error& known) {
    status = static_cast<kf_status>(known.kind());
    message = known.what();
  } catch (const std::system_error& system) {
    status = KF_MISSING;
    message = system.what();
  } catch (const std::exception& other) {
    message = other.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the defaults above describe it.
  }
  try {
    // The caller's handler still holds the exception, and with it the text.
    if (error != nullptr) *error = new kf_error{status, message};
  } catch (const std::bad_alloc&) {
    return KF_INTERNAL;
  }
  return status;
}

}  // namespace kf::capi

using namespace kf;
using namespace kf::capi;

const char* kf_version() {
  return KF_VERSION;
}

kf_status kf_context_create(const char* config_json, kf_context** out, kf_error** error) {
  return produce(out, error, [&] {
    Options defaults = parse_options(optional_text(config_json), OptionSet::context);
    defaults.plugins = std::make_shared<Plugins>();
    return defaults;
  });
}

void kf_context_destroy(kf_context* context) {
  delete context;
}

kf_status kf_task_load(kf_context* context, const char* path, kf_task** out, kf_error** error) {
  return produce(out, error, [&] {
    required(context, "context");
    return load_task(required(path, "path"));
  });
}

kf_status kf_task_parse(kf_context* context, const char* text, kf_task** out, kf_error** error) {
  return produce(out, error, [&] {
    required(context, "context");
    return parse_task(required(text, "text"), fs::current_path(), "task");
  });
}

void kf_task_destroy(kf_task* task) {
  delete task;
}

const char* kf_result_json(const kf_result* result) {
  return result != nullptr ? result->text.c_str() : "";
}

double kf_result_speedup(const kf_result* result) {
  return result != nullptr ? result->json.value("speedup", 0.0) : 0;
}

const char* kf_result_source(const kf_result* result, size_t shape_index) {
  if (result == nullptr || !result->json.contains("shapes") || shape_index >= result->json["shapes"].size())
    return nullptr;
  const Json& shape = result->json["shapes"][shape_index];
  const auto* source = shape.contains("source") ? shape["source"].get_ptr<const std::string*>() : nullptr;
  return source != nullptr ? source->c_str() : nullptr;
}

void kf_result_destroy(kf_result* result) {
  delete result;
}

kf_status kf_error_status(const kf_error* error) {
  return error != nullptr ? error->status : KF_OK;
}

const char* kf_error_message(const kf_error* error) {
  return error != nullptr ? error->message.c_str() : "";
}

void kf_error_destroy(kf_error* error) {
  delete error;
}
