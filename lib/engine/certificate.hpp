#pragma once

#include "engine/certification.hpp"

namespace kf {

/// One entry of certificate.json's "shapes". `confirmation` is null for a kernel that was only checked.
Json describe_certification(Session& session, Examiner& examiner, const Variant& variant,
                            const Certification& certification, const Confirmation* confirmation);
/// certificate.json, given its "shapes".
Json make_certificate(const Session& session, Json shapes);

}  // namespace kf
