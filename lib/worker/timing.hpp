#pragma once

#include "worker/judge.hpp"

namespace kf {

/// Times `candidate`, in turns with `rival` if there is one, each run on a cold cache and freshly poisoned
/// outputs. Batches during which the device was throttled or shared are discarded, and the timed runs' own
/// outputs are judged. Fills in the reply's samples, or sets its status to disturbed.
void measure(Bench& bench, Fixture& fixture, Judge& judge, Executable& candidate, Executable* rival,
             const TimingRequest& request, RunReply& reply);

}  // namespace kf
