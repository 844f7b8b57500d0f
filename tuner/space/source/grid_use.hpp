#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cltune {

/// Whether a kernel of an OpenCL or CUDA source may work otherwise if its grid has fewer workgroups along `axis`. It
/// may if it asks for the grid's size there, or if its workgroups can hear from each other, as in a search that ends
/// once one of them has found something. Only the words of the source decide, and a doubtful word counts.
bool may_notice_fewer_groups(std::string_view source, const std::string& kernel, std::size_t axis);

}  // namespace cltune
