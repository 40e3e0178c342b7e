/* A model in the host's own process. This one stands in for an inference library: whatever it is asked, it
 * answers with the same kernel.
 *
 *   example_model ../embed/scale.json [CONFIG_JSON]
 */
#include <string.h>

#include "host.h"

static const char* const answer =
    "Larger groups spend less time on scheduling.\n"
    "```opencl\n"
    "//kf launch scale(x, y, a, N) grid(cdiv(N, 128)) block(128)\n"
    "__kernel void scale(__global const float* x, __global float* y, float a, int n) {\n"
    "  const int i = get_global_id(0);\n"
    "  if (i < n) y[i] = a * x[i];\n"
    "}\n"
    "```\n";

static int32_t complete(void* user_data, const char* request_json, kf_sink* out) {
  (void)user_data;
  fprintf(stderr, "asked with %zu bytes\n", strlen(request_json));
  out->write(out, answer, strlen(answer));
  return 0;
}

int main(int argc, char** argv) {
  const kf_model model = {.struct_size = sizeof model, .name = "canned", .complete = complete};
  kf_context* context = NULL;
  require(kf_context_create(argc > 2 ? argv[2] : NULL, &context, &error));
  require(kf_context_add_model(context, &model, &error));
  tune(context, argv[1], "{\"model\": \"callback:canned\", \"model_calls\": 1, \"no_certify\": true}");
  return 0;
}
