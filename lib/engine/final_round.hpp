#pragma once

#include "engine/certification.hpp"
#include "engine/shape_search.hpp"

namespace kf {

struct Winner {
  Entry entry;
  bool is_improved = false;  ///< It is not the baseline.
  Confirmation confirmation;
  Certification certification;
  Json details =
      Json::object();  ///< Keys for the shape's result: the Pareto front, the energy and the profile.
};

/// Confirms and certifies the best trials by the objective in turn, until one stands. If none does, the
/// baseline wins. `deadline` shortens the optional steps; it never waives a check. Throws bad_input if
/// nothing is correct.
Winner choose_winner(Session& session, ShapeSearch& search, Clock::time_point deadline);

/// About how long choose_winner takes, to be kept back from the search.
double final_round_seconds(const Session& session, ShapeSearch& search);

}  // namespace kf
