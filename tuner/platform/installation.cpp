#include "platform/installation.hpp"

#include "platform/files.hpp"
#include "platform/host.hpp"

namespace cltune {

std::string cltune_program() {
  if (auto program = environment("CLTUNE_WORKER")) return *program;
  // Beside this library in a build folder, or in the bin folder of its installation.
  for (const char* relative : {"cltune", "../bin/cltune", "../../bin/cltune"}) {
    std::string program = path_from(folder_of(own_binary()), relative);
    if (is_file(program)) return program;
  }
  return "cltune";
}

std::optional<std::string> module_file(const std::string& name) {
  for (const char* relative : {".", "..", CLTUNE_INSTALLED_MODULES}) {
    const std::string path = folder_of(own_binary()) + "/" + relative + "/" + name;
    if (is_file(path)) return absolute_path(path);
  }
  return std::nullopt;
}

std::optional<std::string> database_in_data_folder() {
  if (const auto data = environment("XDG_DATA_HOME")) return *data + "/cltune/results.db";
  if (const auto home = environment("HOME")) return *home + "/.local/share/cltune/results.db";
  return std::nullopt;
}

std::optional<std::string> writable_cache_folder() {
  std::optional<std::string> folder = environment("CLTUNE_CACHE_DIR");
  if (!folder) {
    if (const auto home = environment("HOME")) folder = *home + "/.cache/cltune";
    if (const auto cache = environment("XDG_CACHE_HOME")) folder = *cache + "/cltune";
    if (folder) make_private_folder(*folder);
  }
  return folder && make_writable_folder(*folder) ? folder : std::nullopt;
}

std::vector<std::string> cuda_toolkits() {
  std::vector<std::string> folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto folder = environment(variable)) folders.push_back(*folder);
  }
  folders.emplace_back("/usr/local/cuda");
  return folders;
}

}  // namespace cltune
