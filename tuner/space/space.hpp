#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <cltune/types.hpp>

#include "arrays/shared_array.hpp"
#include "core/launch_plan.hpp"
#include "space/formula.hpp"

namespace cltune {

/// A name and its expression: a variable, a macro, or a parameter and its list of values.
struct Definition {
  std::string name;
  Formula formula;
};

/// A file that a space names.
struct DataFile {
  std::string path;
  std::string place;
  bool raw = false;                    ///< The file holds raw bytes instead of a .npy array.
  std::shared_ptr<SharedArray> array;  ///< If set, this array is used instead of the file.
};

/// Kernel sources and arrays in memory, which stand in for the files of these names.
struct FilesInMemory {
  std::map<std::string, std::string> sources;
  std::map<std::string, std::shared_ptr<SharedArray>> arrays;
};

struct BufferSpec {
  std::string name;
  Template type;
  Formula size;
  Access access = Access::in;
  Template memory;
  std::variant<std::monostate, Formula, DataFile> fill;
  bool streamed = false;
};

struct LocalSpec {
  Formula bytes;
};

struct ValueSpec {
  Template type;
  Formula value;  ///< A number, or for a vector also a list of its components.
};

using ArgumentSpec = std::variant<BufferArgument, LocalSpec, ValueSpec>;

struct StepSpec {
  Template kernel;
  bool counts_groups = false;  ///< `range` counts workgroups rather than work-items.
  std::vector<Formula> range;
  std::vector<Formula> local;
  std::vector<ArgumentSpec> arguments;
  std::string place;
};

struct StreamSpec {
  Formula items;
  Formula chunk;
  Formula queues;
  Template host;
  Template schedule;
};

/// A program that writes the expected contents to a .npy file.
struct CommandReference {
  std::vector<Template> arguments;
  std::string place;
};

/// Kernels that compute the expected contents from the same initial contents.
struct KernelReference {
  std::vector<StepSpec> steps;
  std::vector<DataFile> source_files;  ///< If empty, the space's own source is used.
  std::string source;
  std::string place;
};

/// A callback of the application that is tuning, which computes the expected contents from the initial contents.
struct FunctionReference {
  std::string version;  ///< Represents the function's code in the fingerprint.
  std::function<void(const Problem&, const std::vector<ArrayView>& initial, MutableArrayView expected)> compute;
};

struct CheckSpec {
  std::size_t buffer = 0;
  std::optional<Reduction> reduce;
  std::optional<Formula> rtol;
  std::optional<Formula> atol;
  std::variant<Formula, DataFile, CommandReference, KernelReference, FunctionReference> reference;
  std::optional<Formula> total_atol;
};

/// Where each kind of name starts among the slots of a space's expressions. The device's come first.
struct Slots {
  expr::Names names;
  std::size_t problem = 0;
  std::size_t parameters = 0;
  std::size_t variables = 0;
  std::size_t buffers = 0;
  std::size_t stream = 0;  ///< stream.first, then stream.count.
  std::size_t index = 0;   ///< i.

  bool is_parameter(std::size_t slot) const { return slot >= parameters && slot < variables; }
  bool is_variable(std::size_t slot) const { return slot >= variables && slot < buffers; }
  bool is_buffer(std::size_t slot) const { return slot >= buffers && slot < stream; }
};

/// How a space's file asks to be searched. Only T1 files do.
struct SearchRequest {
  std::optional<std::uint64_t> count;  ///< The most configurations to measure.
  std::optional<double> fraction;      ///< The largest share of the valid configurations to measure.
  std::optional<double> seconds;
  std::string strategy;  ///< A name that --strategy takes, or empty.
};

/// For a translated space: paths in its definition, each with the place in the user's file that it came from.
using TranslatedPlaces = std::vector<std::pair<std::string, std::string>>;

/// A search space with its expressions parsed and its names resolved. It holds for every problem and device.
struct Space {
  std::string name;
  std::string path;                        ///< The path of its file, as it was given.
  std::string definition;                  ///< That file's text, or a T1 file's translation.
  std::string source;                      ///< The kernel source as one text, includes written out.
  std::optional<FilesInMemory> in_memory;  ///< Set if the space came from memory. `path` is then only its name.
  std::string source_digest;
  bool requires_group_size = false;  ///< The source uses reqd_work_group_size.
  std::string fingerprint;           ///< See fingerprint_of.
  std::vector<std::string> source_warnings;
  TranslatedPlaces t1_places;
  SearchRequest search;
  std::vector<std::string> refusals;  ///< Why a T1 file cannot run. Its configurations can still be counted.

  Slots slots;
  Problem problem;
  std::vector<Definition> parameters;
  std::vector<Definition> variables;
  std::vector<Formula> constraints;
  std::optional<Parameters> default_parameters;
  std::vector<Definition> macros;  ///< In the order of their names.
  std::vector<Template> options;
  std::vector<BufferSpec> buffers;
  std::vector<StepSpec> steps;
  std::optional<StreamSpec> stream;
  std::vector<CheckSpec> checks;
  std::vector<Problem> check_at;  ///< Each holds only the sizes that it changes.
  std::optional<Formula> bytes;
  std::optional<Formula> flops;

  /// Whether any result is compared with a reference.
  bool verified() const { return !checks.empty(); }
};

/// Reads a space, or a T1 file, and the files that it names. Throws InputError.
Space load_space(const std::string& path);

/// Reads a space from its JSON text. A name that `files` lacks is a real file, relative to the current folder.
Space load_space(const std::string& name, const std::string& json, FilesInMemory files);

/// Like load_space for a file, but a T1 file that cannot run gives its parameters and constraints, and `refusals`.
Space load_space_to_count(const std::string& path);

/// Rebuilds a stored space from its `definition` and `source`, touching no file. It reads only what a launch needs, so
/// that keys which a newer release adds elsewhere do no harm. The result has no fills, checks or fingerprint.
Space restore_space(const std::string& origin, const std::string& definition, const std::string& source);

/// Like restore_space, with the fills too, so that the space can be launched. `path` is where its file was.
Space restore_space_with_fills(const std::string& path, const std::string& definition, const std::string& source);

/// The space's problem with some sizes changed. Throws InputError, starting with `place`, for an unknown name.
Problem with_sizes(Problem problem, const Problem& changes, const std::string& place);

/// Whether any of the space's expressions names `device.*`.
bool uses_device(const Space& space);

/// "pattern=blocked workgroups=8", in the order in which the space lists its parameters.
std::string to_text(const Space& space, const Parameters& parameters);

}  // namespace cltune
