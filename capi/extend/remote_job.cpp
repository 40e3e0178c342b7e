#include "remote_job.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <array>

#include "base/hash.hpp"
#include "base/json_input.hpp"
#include "evaluate/jobs.hpp"
#include "task/task.hpp"

namespace kf::capi {
namespace {

constexpr auto job_kind_names = std::to_array<std::string_view>({"probe", "build", "run"});
constexpr auto job_outcome_names = std::to_array<std::string_view>({"done", "crashed", "timed_out", "lost"});
/// OpenSSL counts in ints, so blobs pass through it in pieces of this many groups.
constexpr std::size_t base64_groups = 1 << 20;

template <typename Convert>
std::string convert_in_pieces(std::string_view input, std::size_t piece_bytes, Convert* convert) {
  std::string output;
  std::vector<unsigned char> piece((2 * std::min(input.size(), piece_bytes)) + 8);
  for (; !input.empty(); input.remove_prefix(std::min(input.size(), piece_bytes))) {
    const int count = convert(piece.data(), reinterpret_cast<const unsigned char*>(input.data()),
                              static_cast<int>(std::min(input.size(), piece_bytes)));
    if (count < 0) throw std::invalid_argument("a blob is not base64");
    output.append(reinterpret_cast<const char*>(piece.data()), static_cast<std::size_t>(count));
  }
  return output;
}

std::string to_base64(std::string_view bytes) {
  return convert_in_pieces(bytes, 3 * base64_groups, EVP_EncodeBlock);
}

std::string from_base64(std::string_view text) {
  std::string bytes = convert_in_pieces(text, 4 * base64_groups, EVP_DecodeBlock);
  const std::size_t padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  bytes.erase(bytes.size() - std::min(padding, bytes.size()));
  return bytes;
}

std::vector<std::string> store_blobs(const Json& blobs, Evaluator& store) {
  std::vector<std::string> hashes;
  for (const Json& blob : blobs)
    hashes.push_back(put_text(store, from_base64(blob.get_ref<const std::string&>())));
  return hashes;
}

template <typename Enum, std::size_t Count>
Enum enum_named(const std::array<std::string_view, Count>& names, const Json& name) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) throw std::invalid_argument(dump(name) + " is not known");
  return static_cast<Enum>(found - names.begin());
}

/// Calls `read` with the JSON of `text`, if that comes from this version of kf.
template <typename Read>
auto read_packet(std::string_view text, std::string_view origin, const Read& read) {
  const Json packet = parse_json_input(text, origin);
  try {
    if (packet.at("version") != worker_version)
      fail_input("{}: it is from kf {}, and this is \"{}\"", origin, dump(packet["version"]), worker_version);
    return read(packet);
  } catch (const Json::exception& error) {
    fail_input("{}: kf did not write this: {}", origin, error.what());
  } catch (const std::invalid_argument& error) {
    fail_input("{}: kf did not write this: {}", origin, error.what());
  }
}

/// An answer repeats it, since one that reached the wrong job would give a candidate another's verdict.
std::string fingerprint(const Job& job) {
  return hash_parts({job.device.id, to_string(job.device.language), job.request, job.sanitizer.name});
}

}  // namespace

Json pack_job(const Job& job, const std::vector<std::string>& blobs) {
  Json encoded = Json::array();
  std::ranges::transform(blobs, std::back_inserter(encoded), to_base64);
  return {{"kind", job_kind_names.at(static_cast<std::size_t>(job.kind))},
          {"version", worker_version},
          {"device", job.device},
          {"request", job.request},
          {"is_timed", job.is_timed},
          {"fresh_worker", job.fresh_worker},
          {"sanitizer", job.sanitizer.name},
          {"samples_blocks", job.sanitizer.samples_blocks},
          {"limit_s", job.limit_s},
          {"blobs", std::move(encoded)}};
}

Job unpack_job(std::string_view text, Evaluator& pool) {
  return read_packet(text, "job_json", [&](const Json& packet) {
    store_blobs(packet.at("blobs"), pool);
    Job job{.kind = enum_named<Job::Kind>(job_kind_names, packet.at("kind"))};
    packet.at("device").get_to(job.device);
    packet.at("request").get_to(job.request);
    packet.at("is_timed").get_to(job.is_timed);
    packet.at("fresh_worker").get_to(job.fresh_worker);
    packet.at("sanitizer").get_to(job.sanitizer.name);
    packet.at("samples_blocks").get_to(job.sanitizer.samples_blocks);
    packet.at("limit_s").get_to(job.limit_s);
    return job;
  });
}

Json pack_answer(const Job& job, const JobResult& result, Evaluator& pool) {
  Json blobs = Json::array();
  for (const std::string& hash : result.blobs) blobs.push_back(to_base64(get_text(pool, hash)));
  return {{"version", worker_version},
          {"job", fingerprint(job)},
          {"outcome", job_outcome_names.at(static_cast<std::size_t>(result.outcome))},
          {"reply", result.reply},
          {"step", result.step},
          {"output", result.output},
          {"busy_s", result.busy_s},
          {"blobs", std::move(blobs)}};
}

Json pack_failure(const Error& error) {
  return {{"version", worker_version}, {"error", error.what()}};
}

JobResult unpack_answer(const Job& job, std::string_view text, std::string_view origin, Evaluator& store) {
  return read_packet(text, origin, [&](const Json& packet) {
    if (packet.contains("error")) fail_missing("{}: {}", origin, packet["error"].get<std::string>());
    if (packet.at("job") != fingerprint(job)) fail_input("{}: it belongs to another job", origin);
    JobResult result{.outcome = enum_named<JobResult::Outcome>(job_outcome_names, packet.at("outcome")),
                     .blobs = store_blobs(packet.at("blobs"), store)};
    packet.at("reply").get_to(result.reply);
    packet.at("step").get_to(result.step);
    packet.at("output").get_to(result.output);
    packet.at("busy_s").get_to(result.busy_s);
    return result;
  });
}

}  // namespace kf::capi
