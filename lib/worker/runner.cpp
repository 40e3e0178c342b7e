#include "worker/runner.hpp"

#include "base/clock.hpp"
#include "base/hash.hpp"
#include "worker/distributions.hpp"
#include "worker/timing.hpp"

namespace kf {
namespace {

/// The device may be shared with the host application, and a CPU's memory with everything.
std::int64_t cache_budget(const DeviceInfo& device) {
  return std::min(device.memory_bytes / 8, device.is_cpu ? std::int64_t{1} << 30 : device.memory_bytes);
}

void export_inputs(Bench& bench, const RunJob& job, const fs::path& outbox, std::vector<std::string>& files) {
  constexpr std::int64_t piece_bytes = std::int64_t{16} << 20;
  Fixture fixture(bench, job.data, job.reference_limit_s);
  for (const Tensor& input : fixture.tensors()) {
    if (!input.is_input()) continue;
    FileWriter writer(outbox);
    for (std::int64_t offset = 0; offset < input.data->size(); offset += piece_bytes) {
      writer.append(input.data->read(offset, std::min(piece_bytes, input.data->size() - offset)));
    }
    writer.publish(outbox / files.emplace_back(std::to_string(files.size())));
  }
}

/// Infinities that ordinary magnitudes give too, such as a mask's, are meant, and no reason to shrink a case.
bool overflows(Bench& bench, const Fixture& fixture, const RunJob& job) {
  const Expectation& expectation = job.expectation;
  if (fixture.extreme_count() == 0) return false;
  if (!expectation.reference && !expectation.start) return true;
  CaseData ordinary = job.data;
  while (can_shrink(ordinary)) ++ordinary.shrink_steps;
  Fixture twin(bench, ordinary, job.reference_limit_s);
  Executable probe = expectation.reference
                         ? twin.bind(*expectation.reference, step::reference, job.reference_limit_s)
                         : twin.bind(*expectation.start, step::calibration, job.reference_limit_s);
  twin.expect(probe, expectation.precision);
  return fixture.extreme_count() > twin.extreme_count();
}

void run_bare(Bench& bench, const RunJob& job) {
  Fixture fixture(bench, job.data, job.reference_limit_s);
  Executable candidate = fixture.bind(*job.candidate, step::candidate, job.candidate_limit_s);
  candidate.begin_step();
  candidate.prepare(std::nullopt);
  candidate.enqueue();
  bench.device().synchronize();
}

}  // namespace

Runner::Runner(std::unique_ptr<Bench> bench)
    : bench_(std::move(bench)),
      cache_bytes_(cache_budget(bench_->device().info())),
      fixtures_(cache_bytes_) {}

RunReply Runner::run(const RunJob& job, const fs::path& outbox, std::vector<std::string>& files) {
  RunReply reply;
  try {
    if (job.action == RunJob::Action::check) check(job, reply);
    if (job.action == RunJob::Action::export_inputs) export_inputs(*bench_, job, outbox, files);
    if (job.action == RunJob::Action::run_bare) run_bare(*bench_, job);
    if (job.action == RunJob::Action::profile) reply.profiles = profilers_.run(job);
  } catch (const NeedsShrinking& cause) {
    reply = {.status = RunReply::Status::shrink, .reason = cause.what()};
  } catch (const Rejection& rejection) {
    if (dynamic_cast<const SpoiledInput*>(&rejection) != nullptr) fixtures_.clear();
    reply = {.verdict = rejection.verdict, .reason = rejection.what()};
  } catch (const DeviceError& error) {
    is_spoiled_ = error.kind() == DeviceError::Kind::fault;
    reply = {.verdict = is_spoiled_ ? Verdict::fault : Verdict::invalid, .reason = error.what()};
    if (error.kind() == DeviceError::Kind::out_of_memory) reply.status = RunReply::Status::out_of_memory;
    // A plan that was refused halfway may have changed anything.
    if (!is_spoiled_) fixtures_.clear();
  }
  return reply;
}

std::shared_ptr<Fixture> Runner::fixture_for(const RunJob& job, RunReply& reply) {
  constexpr int most_fixtures = 96;
  const std::string key = hash_parts({dump(job.data), dump(job.expectation)});
  return fixtures_.get(key, std::max(fixture_bytes(job.data.buffers), cache_bytes_ / most_fixtures), [&] {
    auto fixture = std::make_shared<Fixture>(*bench_, job.data, job.reference_limit_s);
    const auto start = Clock::now();
    if (job.expectation.reference) {
      Executable reference =
          fixture->bind(*job.expectation.reference, step::reference, job.reference_limit_s);
      fixture->expect(reference, job.expectation.precision);
    } else {
      fixture->expect(job.expectation.outputs, job.expectation.precision);
    }
    reply.reference_s = seconds_since(start);
    if (can_shrink(job.data) && overflows(*bench_, *fixture, job))
      throw NeedsShrinking("the reference is not finite");
    return fixture;
  });
}

void Runner::run_checked(const RunJob& job, Fixture& fixture, Executable& candidate, int run) {
  const Poison poison = poison_for_run(run);
  Device& device = bench_->device();
  fixture.arm_bands(poison);
  fixture.reset_outputs(poison);
  candidate.prepare(poison);
  if (job.check.protect_inputs) fixture.protect_inputs(Protection::read_only);
  if (job.check.poison_shared) device.poison_shared(poison_byte(poison, DataType::f32));
  if (job.check.disturb && run > 0) device.disturb(job.data.seed + run);
  candidate.begin_step();
  candidate.enqueue();
  device.synchronize();
  candidate.end_step();
  fixture.protect_inputs(Protection::read_write);
}

void Runner::check(const RunJob& job, RunReply& reply) {
  const std::shared_ptr<Fixture> fixture = fixture_for(job, reply);
  Judge judge(*bench_, *fixture, job);
  Executable candidate = fixture->bind(*job.candidate, step::candidate, job.candidate_limit_s);
  for (int run = 0; run < job.check.runs; ++run) {
    run_checked(job, *fixture, candidate, run);
    judge.verify(candidate, poison_for_run(run));
  }
  if (job.timing) {
    std::optional<Executable> rival;
    if (job.rival) {
      rival.emplace(fixture->bind(*job.rival, step::rival, job.candidate_limit_s));
      fixture->run(*rival, Poison::nan);
      fixture->verify_surroundings();
    }
    measure(*bench_, *fixture, judge, candidate, rival ? &*rival : nullptr, *job.timing, reply);
  }
  reply.errors = judge.errors();
  if (job.check.screen) reply.warnings = judge.screen();
}

}  // namespace kf
