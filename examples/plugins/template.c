/* A template that offers a kernel with vector loads for the task "scale".
 *
 *   example_template ../embed/scale.json [CONFIG_JSON]
 */
#include <string.h>

#include "host.h"

static const char* const source =
    "//kf tune GROUP = 64, 256\n"
    "//kf require N % 4 == 0\n"
    "//kf launch scale4(x, y, a, N // 4) grid(cdiv(N // 4, GROUP)) block(GROUP)\n"
    "__kernel void scale4(__global const float4* x, __global float4* y, float a, int n) {\n"
    "  const int i = get_global_id(0);\n"
    "  if (i < n) y[i] = a * x[i];\n"
    "}\n";

static int32_t generate(void* user_data, const char* request_json, kf_offers* offers, kf_sink* out) {
  (void)user_data, (void)out;
  /* A larger template would parse the JSON, and fit its source to the sizes and the device. */
  if (!strstr(request_json, "\"task\":\"scale\"") || !strstr(request_json, "\"language\":\"opencl\""))
    return 0;
  return kf_offers_add(offers, "float4", source, "[{\"GROUP\": 256}]", NULL);
}

int main(int argc, char** argv) {
  const kf_template generator = {.struct_size = sizeof generator, .name = "vectors", .generate = generate};
  kf_context* context = NULL;
  require(kf_context_create(argc > 2 ? argv[2] : NULL, &context, &error));
  require(kf_context_add_template(context, &generator, &error));
  tune(context, argv[1], "{\"evaluations\": 20, \"no_certify\": true}");
  return 0;
}
