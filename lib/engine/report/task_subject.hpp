#pragma once

#include "archive/archive.hpp"
#include "engine/report/subject.hpp"
#include "task/task.hpp"

namespace kf {

/// What the archive knows of a task, as it now reads, on one device. Each shape gets the last run that
/// finished it; one that no run finished gets its fastest trial, marked as unconfirmed. It has no shapes if
/// none has a trial.
DeviceSubject read_task_subject(Archive& archive, const Task& task, const Fingerprint& inputs,
                                const std::string& device, Warnings& warnings);

/// For a result whose history is lost: gives its shapes the trials that the archive has for them now.
void add_archived_trials(Archive& archive, DeviceSubject& device);

}  // namespace kf
