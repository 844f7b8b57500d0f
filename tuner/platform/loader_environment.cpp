#include "platform/loader_environment.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "platform/files.hpp"
#include "platform/host.hpp"
#include "platform/installation.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr const char* drivers_variable = "OCL_ICD_FILENAMES";
constexpr const char* folder_variable = "OCL_ICD_VENDORS";

// Returns 0 if the process has no parent that is visible in /proc.
pid_t parent_of(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  pid_t parent = 0;
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("PPid:")) parent = static_cast<pid_t>(std::strtol(&line[5], nullptr, 10));
  }
  return parent;
}

// The full driver list that `process` was started with, or nullopt if its OCL_ICD_FILENAMES does not read `first`. The
// loader overwrites each colon with a NUL, so the other drivers follow as environment entries without a name.
std::optional<std::string> original_list(pid_t process, const std::string& first) {
  std::ifstream entries(fmt::format("/proc/{}/environ", process));
  const std::string wanted = fmt::format("{}={}", drivers_variable, first);
  for (std::string entry; std::getline(entries, entry, '\0');) {
    if (entry != wanted) continue;
    std::string list = first;
    while (std::getline(entries, entry, '\0') && entry.find('=') == std::string::npos) {
      if (!entry.empty()) list += ":" + entry;
    }
    return list;
  }
  return std::nullopt;
}

// Recovers the full driver list from an ancestor process. The search ends at the first ancestor whose variable has
// another value, so a list that was shortened on purpose stays short.
void restore_drivers() {
  const auto first = environment(drivers_variable);
  if (!first || first->find(':') != std::string::npos) return;
  for (pid_t process = getppid(); process > 0; process = parent_of(process)) {
    const auto list = original_list(process, *first);
    if (list == first) continue;
    if (list) setenv(drivers_variable, list->c_str(), /*overwrite=*/1);
    return;
  }
}

void add_slash_to_vendors_folder() {
  const auto folder = environment(folder_variable);
  std::error_code ignored;
  if (folder && !folder->ends_with('/') && std::filesystem::is_directory(*folder, ignored)) {
    setenv(folder_variable, (*folder + "/").c_str(), /*overwrite=*/1);
  }
}

// A wheel holds this program in site-packages/cltune/bin. pip installs drivers in site-packages/pyopencl/.libs, where
// only PyOpenCL's own loader looks. A loader reads one folder, so a new one registers both those and the system's.
void add_drivers_from_pip() {
  namespace fs = std::filesystem;
  const fs::path libraries = (fs::path(folder_of(own_binary())) / "../../pyopencl/.libs").lexically_normal();
  std::map<std::string, std::string> registrations;
  for (const auto& file : registration_files(libraries))
    registrations["pip-" + fs::path(file).filename().string()] =
        libraries / trim(read_text(file, max_registration_bytes));
  const auto cache = registrations.empty() || environment(folder_variable) ? std::nullopt : writable_cache_folder();
  if (!cache) return;
  for (const auto& file : registration_files(system_vendors_folder)) {
    if (is_readable(file)) registrations[fs::path(file).filename()] = read_bytes(file, max_registration_bytes);
  }
  Fingerprint contents;
  for (const auto& [name, library] : registrations) contents.add(name).add(library);
  const std::string folder = fmt::format("{}/vendors-{}/", *cache, contents.digest());
  if (!make_writable_folder(folder)) return;
  for (const auto& [name, library] : registrations) {
    if (!is_file(folder + name)) write_file(folder + name, library);
  }
  setenv(folder_variable, folder.c_str(), /*overwrite=*/1);
}

}  // namespace

std::vector<std::string> registration_files(const std::string& place) {
  if (place.ends_with(".icd")) return {is_file(place) ? place : path_from(system_vendors_folder, place)};
  std::vector<std::string> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(place, ignored)) {
    if (entry.path().extension() == ".icd") files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

void fix_loader_environment() {
  unsetenv("CLTUNE_CAPTURE_FOLDER");  // A captured program may tune, and its workers' launches are not its own.
  restore_drivers();
  add_slash_to_vendors_folder();
  add_drivers_from_pip();
}

}  // namespace cltune
