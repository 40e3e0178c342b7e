#include "worker/protocol.hpp"

namespace kf {

KF_DEFINE_JSON(DeviceInfo, id, name, uuid, driver, compiler, language, is_cpu, has_f64, arch, sm_count,
               max_shared_bytes, max_threads, max_block, max_grid, memory_bytes, cache_bytes,
               peak_bytes_per_us);
KF_DEFINE_JSON(ProbeReply, devices, problem, sandbox_problem, compiler);

KF_DEFINE_JSON(BuildRequest, name, source, kernels, flags, include, compiler, device);
KF_DEFINE_JSON(BuildJob, request, headers);
KF_DEFINE_JSON(KernelParameter, kind, bytes, declaration);
KF_DEFINE_JSON(KernelSignature, name, symbol, parameters);
KF_DEFINE_JSON(BuildOutput, ok, log, compiler, kernels, globals, shortcuts);

KF_DEFINE_JSON(Program, binary, symbols, globals, plan);
KF_DEFINE_JSON(CaseData, buffers, seed, distribution, shrink_steps, fixed, setup, placement);
KF_DEFINE_JSON(Expectation, reference, outputs, start, calibrate, precision);
KF_DEFINE_JSON(CheckRequest, runs, protect_inputs, poison_shared, disturb, screen);
KF_DEFINE_JSON(TimingRequest, min_rounds, max_rounds, budget_s, to_beat_us, verify_every_run);
KF_DEFINE_JSON(ProfileRequest, profilers, with_outside_profilers, counters);
KF_DEFINE_JSON(RunJob, action, support, harness, data, expectation, candidate, rival, check, timing,
               candidate_limit_s, reference_limit_s, profile);
KF_DEFINE_JSON(OutputErrors, name, compared, max_error, worst_share, rtol, atol, ulps);
KF_DEFINE_JSON(RunReply, status, verdict, reason, errors, warnings, candidate_us, rival_us, timer, clock_mhz,
               discarded, reference_s, profiles);

}  // namespace kf
