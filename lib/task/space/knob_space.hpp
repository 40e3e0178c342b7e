#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kf/space.hpp"
#include "task/expression.hpp"

namespace kf {

/// A `let`.
struct Definition {
  std::string name;
  Expression value;
};

struct SpaceRules {
  std::vector<Knob> knobs;
  std::vector<Definition> lets;  ///< Each may name the knobs and earlier lets.
  std::vector<Expression> requirements;
};

/// The points that pass every requirement. `constants` holds every other name. Throws bad_input, naming the
/// requirement, if there is no such point, or if one cannot be evaluated at a point that no other excludes.
std::unique_ptr<Space> make_space(const SpaceRules& rules, const Bindings& constants);

/// The first requirement that is false at `point`; null if all hold. Throws as make_space does.
const Expression* find_unmet_requirement(const SpaceRules& rules, const Bindings& constants,
                                         const Point& point);

}  // namespace kf
