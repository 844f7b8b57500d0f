#include "capture/captured_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "capture/linked_units.hpp"
#include "platform/files.hpp"
#include "space/source/flatten.hpp"
#include "support/text.hpp"

namespace cltune::capture {
namespace {

// Returns the macros, and adds the other options to `source`.
MacroValues read_options(const std::vector<std::string>& words, CapturedSource& source) {
  const std::vector<std::string> of_earlier_units = source.other_options;
  MacroValues all;
  for (std::size_t k = 0; k < words.size(); ++k) {
    if (!words[k].starts_with("-D")) {
      if (words[k] != "-cl-kernel-arg-info" && std::ranges::count(of_earlier_units, words[k]) == 0)
        source.other_options.push_back(words[k]);
      continue;
    }
    const std::string definition = words[k] == "-D" && k + 1 < words.size() ? words[++k] : words[k].substr(2);
    const std::size_t equals = definition.find('=');
    all[definition.substr(0, equals)] = equals == std::string::npos ? "1" : definition.substr(equals + 1);
  }
  return all;
}

// Returns the #defines of the macros that no option can carry.
std::string add_macros(const std::vector<Unit>& units, CapturedSource& source) {
  MacroValues all;
  for (const auto& unit : units) all.insert(unit.macros.begin(), unit.macros.end());
  std::string defines;
  for (const auto& [name, value] : all) {
    if (is_identifier(name) && is_one_compiler_word(value)) {
      source.macros[name] = value;
    } else {
      defines += fmt::format("#define {} {}\n", name, value);
    }
  }
  source.options = as_options(source.macros) + " " + join(source.other_options, " ");
  return defines;
}

std::string offset_functions(std::vector<std::uint64_t> offset) {
  offset.resize(3);
  return fmt::format(R"(// The program's launch has a global offset, and a space's has none.
size_t cltune_offset(uint axis) {{ return axis == 0 ? {} : axis == 1 ? {} : axis == 2 ? {} : 0; }}
size_t cltune_global_id(uint axis) {{ return get_global_id(axis) + cltune_offset(axis); }}
#undef get_global_offset
#undef get_global_id
#define get_global_offset cltune_offset
#define get_global_id cltune_global_id
)",
                     offset[0], offset[1], offset[2]);
}

}  // namespace

std::string reversing_prelude(bool within_groups) {
  return fmt::format(R"(
size_t cltune_reversed_group_id(uint axis) {{ return get_num_groups(axis) - 1 - get_group_id(axis); }}
size_t cltune_reversed_local_id(uint axis) {{ return {}get_local_id(axis); }}
size_t cltune_reversed_global_id(uint axis) {{
  return cltune_reversed_group_id(axis) * get_local_size(axis) + cltune_reversed_local_id(axis);
}}
#undef get_group_id
#undef get_local_id
#undef get_global_id
#undef get_local_linear_id
#undef get_global_linear_id
#define get_group_id cltune_reversed_group_id
#define get_local_id cltune_reversed_local_id
#define get_global_id cltune_reversed_global_id
#define CLTUNE_LINEAR(id, size) ((id(2) * size(1) + id(1)) * size(0) + id(0))
#define get_local_linear_id() CLTUNE_LINEAR(cltune_reversed_local_id, get_local_size)
#define get_global_linear_id() CLTUNE_LINEAR(cltune_reversed_global_id, get_global_size)
)",
                     within_groups ? "get_local_size(axis) - 1 - " : "");
}

CapturedSource write_source(const ProgramRecord& program, const std::vector<std::uint64_t>& global_offset,
                            const std::string& folder, const std::string& name) {
  CapturedSource source;
  std::vector<Unit> units;
  for (const auto& unit : program.units) units.push_back({unit, read_options(unit.options, source)});
  isolate_units(units);
  std::vector<DataFile> files;
  const auto add = [&](const std::string& subfolder, std::string file, const std::string& text) {
    while (!is_absent(fmt::format("{}/{}/{}", folder, subfolder, file))) file.insert(0, "_");
    source.files.push_back(subfolder + "/" + file);
    files.push_back({path_from(folder, source.files.back()), "source"});
    write_file(files.back().path, text);
  };
  // Each unit has its own copies of its includes, which may differ from another unit's of the same names.
  const auto subfolder_of = [&](std::size_t k) {
    return units.size() > 1 ? fmt::format("{}/unit{}", name, k + 1) : name;
  };
  for (std::size_t k = 0; k < units.size(); ++k) {
    std::filesystem::create_directories(path_from(folder, subfolder_of(k)));
    for (const auto& included : units[k].files.includes)
      write_file(fmt::format("{}/{}/{}", folder, subfolder_of(k), included.name), included.text);
  }
  const std::string prelude =
      add_macros(units, source) + (global_offset.empty() ? "" : offset_functions(global_offset));
  if (!prelude.empty()) add(name, name + ".prelude.cl", prelude);
  for (std::size_t k = 0; k < units.size(); ++k) add(subfolder_of(k), name + ".cl", units[k].files.source);
  source.text = flatten_source(files, {}).text;
  return source;
}

}  // namespace cltune::capture
