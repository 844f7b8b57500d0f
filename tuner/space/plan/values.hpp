#pragma once

#include "space/scope.hpp"

/// Works out types, and the bytes of values and structs. Every function throws InputError.
namespace cltune {

ElementType resolve_type(const Scope& scope, const Template& name);

/// Whether a formula has the same value for every device, problem, configuration and element.
bool is_constant(const Slots& slots, const Formula& formula);

ValueArgument plan_value(const Scope& scope, ElementType type, const Formula& formula);

/// Lays a struct out by OpenCL C's rules: each field at a multiple of its alignment, which for a vector is its size.
StructLayout plan_layout(const Scope& scope, const StructSpec& spec);

StructArgument plan_struct(const Scope& scope, const StructSpec& spec);

}  // namespace cltune
