#include "space/source/flatten.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include <cltune/error.hpp>

#include "platform/files.hpp"
#include "space/source/source.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t max_source_bytes = std::size_t{16} << 20;
constexpr std::size_t max_include_depth = 64;
constexpr std::size_t max_inclusions = 10000;

// The name between an include's quotes or angle brackets, if it has them.
std::optional<std::string> included_name(std::string_view operand) {
  const std::size_t end = operand.find(operand.starts_with('<') ? '>' : '"', 1);
  if ((!operand.starts_with('<') && !operand.starts_with('"')) || end == std::string_view::npos) return std::nullopt;
  std::string name(operand.substr(1, end - 1));
  std::ranges::replace(name, '\\', '/');
  return name;
}

// The folders of CUB and of the libraries that come with it.
constexpr std::array<std::string_view, 4> library_parts{"cub/", "cuda/", "nv/", "thrust/"};

bool is_in_library(const std::string& folder, std::string_view name) {
  return std::ranges::any_of(library_parts, [&](std::string_view part) { return name.starts_with(part); }) &&
         is_library_folder(folder);
}

class Flattener {
 public:
  Flattener(const std::vector<std::string>& include_folders, const std::map<std::string, std::string>& in_memory,
            const PossibleDefinitions& passed)
      : include_folders_(include_folders), passed_(passed) {
    for (const auto& [path, text] : in_memory) in_memory_[normal(path)] = text;
  }

  void add(const std::string& path) {
    const std::string identity = absolute_path(path);
    // A file that includes itself, through others too, relies on an include guard to come out empty.
    if (std::ranges::count(open_, identity) > 0) return;
    const auto held = in_memory_.find(normal(path));
    const std::string text =
        held != in_memory_.end() ? decode_text(std::string(held->second), path) : read_text(path, max_source_bytes);
    if (open_.size() == max_include_depth || ++inclusions_ > max_inclusions ||
        flat_.text.size() + text.size() > max_source_bytes) {
      throw InputError(fmt::format("{}: the source passes a limit: {} in all, {} includes, or {} levels of them", path,
                                   format_bytes(max_source_bytes), max_inclusions, max_include_depth));
    }
    contents_.add(text.substr(0, text.find_last_not_of('\n') + 1));
    if (held == in_memory_.end() && !numbers_.contains(identity)) flat_.paths.push_back(identity);
    open_.push_back(identity);
    write_lines(path, text, numbers_.emplace(identity, numbers_.size()).first->second);
    open_.pop_back();
  }

  FlatSource finish() {
    flat_.digest = contents_.digest();
    return std::move(flat_);
  }

 private:
  static std::string normal(const std::string& path) { return std::filesystem::path(path).lexically_normal(); }

  void write_lines(const std::string& path, const std::string& text, std::size_t file_number) {
    const std::vector<std::string> lines = split(text, '\n');
    const std::vector<std::string> code = split(without_comments(text), '\n');
    const auto is_once = [](const std::string& line) {
      const Directive directive = directive_of(line);
      return directive.name == "pragma" && directive.rest == "once";
    };
    const bool once = std::ranges::any_of(code, is_once);
    if (once) flat_.text += fmt::format("#ifndef CLTUNE_ONCE_{0}\n#define CLTUNE_ONCE_{0}\n", file_number);
    mark_line(path, 1);
    bool shifted = false;
    for (std::size_t k = 0; k < lines.size(); ++k) {
      const Directive directive = directive_of(code[k]);
      const std::size_t start = flat_.text.size();
      if (is_once(code[k]) || (directive.name == "include" && include(path, k, directive.rest))) {
        // A comment on the directive's line may span other lines, so it is kept on its own side of the included text.
        const std::size_t hash = code[k].find('#');
        flat_.text.insert(start, lines[k].substr(0, hash) + "\n");
        shifted = true;
        mark_line(path, k + 1);
        flat_.text += comments_only(lines[k], code[k]).substr(hash);
      } else {
        flat_.text += lines[k];
      }
      flat_.text += '\n';
      // The compiler skips a #line in a branch not taken, so say it again where the branch ends.
      const bool ends_branch = directive.name == "else" || directive.name == "elif" || directive.name == "endif";
      if (shifted && ends_branch && !lines[k].ends_with('\\')) mark_line(path, k + 2);
    }
    if (once) flat_.text += "#endif\n";
  }

  static std::string comments_only(std::string line, const std::string& code) {
    for (std::size_t at = 0; at < line.size(); ++at) line[at] = code[at] == ' ' ? line[at] : ' ';
    return line;
  }

  // Returns whether the directive has been replaced.
  bool include(const std::string& path, std::size_t line, std::string_view operand) {
    if (const auto name = included_name(operand)) return include_file(path, line, *name);
    const std::set<std::string> names = possible_names(path, line, operand);
    if (names.size() == 1) return include_file(path, line, *names.begin());
    std::vector<std::string> files;
    for (const std::string& name : names) {
      // The compiler gets none of the space's folders, so a file in the working folder is the one that it reads.
      if (auto file = is_file(name) ? name : find_include(path, name)) files.push_back(std::move(*file));
    }
    if (files.empty()) return false;
    // The operand is repeated as code, so that a parameter in it becomes a macro.
    flat_.text += fmt::format("#if 0\n{}\n", operand);
    for (const std::string& file : files) add(file);
    flat_.text += "#endif\n";
    mark_line(path, line + 1);
    flat_.text += fmt::format("#include {}\n", operand);
    return true;
  }

  std::set<std::string> possible_names(const std::string& path, std::size_t line, std::string_view operand) const try {
    if (operand.ends_with('\\')) throw InputError("it is continued on the next line");
    const std::vector<MacroDefinition> so_far = macro_definitions(with_lines_spliced(flat_.text));
    const auto definitions_of = [&](const std::string& macro) {
      std::vector<std::string> texts = passed_ ? passed_(macro) : std::vector<std::string>();
      for (const MacroDefinition& definition : so_far) {
        if (definition.name != macro) continue;
        if (!definition.conditional) texts.clear();
        texts.push_back(definition.text);
      }
      return texts;
    };
    std::set<std::string> names;
    for (const std::string& expansion : possible_expansions(operand, definitions_of)) {
      if (auto name = included_name(expansion)) names.insert(std::move(*name));
    }
    return names;
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        R"({}:{}: cannot tell which files this #include names, since {}; write #include "FILE" for each, inside #if)",
        path, line + 1, error.what()));
  }

  std::optional<std::string> find_include(const std::string& path, const std::string& name) const {
    std::vector<std::string> folders{folder_of(path)};
    std::ranges::copy_if(include_folders_, std::back_inserter(folders),
                         [&](const std::string& folder) { return !is_in_library(folder, name); });
    for (const std::string& folder : folders) {
      std::string file = path_from(folder, name);
      if (in_memory_.contains(normal(file)) || is_file(file)) return file;
    }
    return std::nullopt;
  }

  bool include_file(const std::string& path, std::size_t line, const std::string& name) {
    if (const auto file = find_include(path, name)) {
      add(*file);
      return true;
    }
    // Some compilers look in the working folder, so a file there must count as part of the source too.
    if (!is_file(name)) return false;
    flat_.warnings.emplace_back(
        fmt::format("{}:{}: '{}' was found only in the working folder; add its folder with an -I option, or move it "
                    "beside the kernel",
                    path, line + 1, name));
    add(name);
    return true;
  }

  void mark_line(const std::string& path, std::size_t line) {
    std::string name = path.substr(path.rfind('/') + 1);
    std::ranges::replace_if(
        name, [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '_');
    flat_.text += fmt::format("#line {} \"{}\"\n", line, name);
  }

  const std::vector<std::string>& include_folders_;
  const PossibleDefinitions& passed_;
  std::map<std::string, std::string_view> in_memory_;  // By each path without its . and .. parts.
  std::vector<std::string> open_;
  std::map<std::string, std::size_t> numbers_;
  std::size_t inclusions_ = 0;
  Fingerprint contents_;
  FlatSource flat_;
};

}  // namespace

FlatSource flatten_source(const std::vector<DataFile>& files, const std::vector<std::string>& include_folders,
                          const std::map<std::string, std::string>& in_memory, const PossibleDefinitions& passed) {
  Flattener flattener(include_folders, in_memory, passed);
  for (const auto& file : files) {
    try {
      flattener.add(file.path);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", file.place, error.what()));
    }
  }
  return flattener.finish();
}

bool is_toolkit_folder(const std::string& folder) { return is_file(path_from(folder, "cuda_runtime_api.h")); }

bool is_library_folder(const std::string& folder) { return is_file(path_from(folder, "cub/cub.cuh")); }

std::string library_digest(const std::string& folder) try {
  std::map<std::string, std::string> digests;
  for (const std::string_view part : library_parts) {
    const std::string top = path_from(folder, std::string(part));
    if (is_absent(top)) continue;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(
             top, std::filesystem::directory_options::follow_directory_symlink)) {
      if (entry.is_regular_file()) digests[entry.path()] = digest(MappedFile(entry.path()).bytes());
    }
  }
  Fingerprint all;
  for (const auto& [path, contents] : digests) all.add(path).add(contents);
  return all.digest();
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError(fmt::format("{}: cannot read this copy of CUB: {}", folder, error.code().message()));
}

}  // namespace cltune
