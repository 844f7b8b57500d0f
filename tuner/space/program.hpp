#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include <cltune/types.hpp>

#include "arrays/shared_array.hpp"
#include "core/job.hpp"
#include "core/launch_plan.hpp"
#include "space/formula.hpp"
#include "support/diagnostic.hpp"
#include "support/json_node.hpp"

/// A space is a program and a test. This file defines the program: everything that it takes to launch a configuration.
/// test.hpp defines the test, which only tuning needs, and fingerprint.hpp says when either counts as changed. Fills
/// are part of the test, except that of a scratch buffer, which a launch makes itself or asks its caller for.
///
/// Winners, and the evidence for and against them, belong to the program. An application therefore keeps its winners
/// when a reference script is not installed, or when the kernel gains a comment. A database stores only programs, and a
/// Program has no place for a command, so nothing that is read from a database can run one.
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
  std::optional<Template> name;        ///< If set, the file's name depends on expressions, and `path` is its folder.
};

/// An array that stays in the application's memory.
struct LentArray {
  ArrayView view;
  std::string digest;                 ///< Of its bytes.
  std::shared_ptr<const void> owner;  ///< Keeps the bytes alive.
};

/// Kernel sources and arrays in memory, which stand in for the files of these names.
struct FilesInMemory {
  /// Makes a file whose name has expressions, from its path and the sizes and parameters that the name reads. Gives
  /// nothing for a real file. Throws InputError.
  template <class Contents>
  using Maker = std::function<std::optional<Contents>(const std::string& path, const Parameters& values)>;

  std::map<std::string, std::string> sources;
  std::map<std::string, std::shared_ptr<SharedArray>> arrays;
  Maker<std::string> make_source;
  Maker<LentArray> make_array;
  PlaceOfPath places;  ///< If set, messages name these places in place of the definition's.
  /// If set, it stands in for each 'verify' command that starts with verify_function_prefix.
  VerifyFunction verify_function;
  /// If set, variables and constraints may hold `call(...)`, for a function that no expression can stand for.
  expr::HostFunction functions;
  /// The application can make the fills and the references of other problems, or fails with InputError if it cannot.
  bool makes_other_problems = false;
  std::string reference_code;  ///< Changes when a function that makes a reference is edited. See TestFingerprint::code.
};

/// A member of a struct: a scalar, a vector or a nested struct, or an array of those.
struct FieldSpec {
  std::string name;
  std::optional<Template> type;  ///< Absent for a nested struct.
  std::vector<FieldSpec> fields;
  std::optional<Formula> count;         ///< Set for an array.
  std::optional<Formula> value;         ///< In an argument: a number for every scalar, or a list of them all.
  std::optional<std::uint64_t> offset;  ///< If absent, the field lies where OpenCL C puts it.
  std::optional<std::uint64_t> bytes;   ///< The size of a nested struct whose fields have offsets.
};

struct StructSpec {
  std::vector<FieldSpec> fields;
  std::string place;
  std::optional<std::uint64_t> bytes;  ///< Set if the fields have offsets.
};

struct BufferSpec {
  std::string name;
  Template type;
  Formula size;
  Access access = Access::in;
  Template memory;
  bool streamed = false;
  std::vector<Formula> image;  ///< An image's extents, which replace `size`.
  std::optional<Formula> normalized;
  std::optional<StructSpec> structs;  ///< Replaces `type`.
  bool needs_data = false;            ///< Its kernels read contents that the application, or the test, must give.
  std::optional<Formula> constant;    ///< The one value that a scratch buffer starts with, if its fill is such a value.
  bool is_symbol = false;             ///< See BufferPlan.

  bool is_output() const { return access == Access::out || access == Access::inout; }
};

struct LocalSpec {
  Formula bytes;
};

struct ValueSpec {
  Template type;
  Formula value;  ///< A number, or for a vector also a list of its components.
};

/// A buffer whose name depends on expressions.
struct BufferTemplate {
  Template name;
  std::vector<std::size_t> candidates;  ///< The buffers whose names fit its fixed start and end.
};

struct SamplerSpec {
  Template address;
  Template filter;
  Formula normalized;
};

/// A range of a buffer's elements.
struct PartSpec {
  std::size_t buffer = 0;
  Formula offset;
  Formula size;
};

using ArgumentSpec =
    std::variant<BufferArgument, LocalSpec, ValueSpec, BufferTemplate, SamplerSpec, StructSpec, PartSpec>;

/// A kernel call, a fill, a copy, or a loop of further steps.
struct StepSpec {
  Template kernel;
  bool counts_groups = false;  ///< `range` counts workgroups rather than work-items.
  std::vector<Formula> range;
  std::vector<Formula> local;
  /// A fill's buffer and value, a copy's two buffers, or the pairs of buffers that a loop swaps.
  std::vector<ArgumentSpec> arguments;
  std::string place;
  StepKind kind = StepKind::kernel;
  std::optional<Formula> condition;
  bool timed = true;

  std::vector<StepSpec> body;  ///< Not empty for a loop, which has `repeat`, `until` or both.
  std::optional<Formula> repeat;
  std::optional<Formula> until;
  std::optional<std::size_t> index;  ///< The slot that counts the passes.
};

/// Calls `visit` for every step, those in loops too.
void for_each_step(const std::vector<StepSpec>& steps, const std::function<void(const StepSpec&)>& visit);

/// The buffers that an argument may name.
std::vector<std::size_t> buffers_of(const ArgumentSpec& argument);

struct StreamSpec {
  Formula items;
  Formula chunk;
  Formula queues;
  Template host;
  Template schedule;
};

/// Where each kind of name starts among the slots of a space's expressions. The device's come first.
struct Slots {
  expr::Names names;
  std::size_t problem = 0;
  std::size_t parameters = 0;
  std::size_t variables = 0;
  std::size_t buffers = 0;
  std::size_t stream = 0;              ///< stream.first, then stream.count.
  std::size_t index = 0;               ///< i. The loops' indices follow it.
  std::optional<std::size_t> metrics;  ///< time_ms, error and energy_mj, which only a space with an objective has.

  bool is_size(std::size_t slot) const { return slot >= problem && slot < parameters; }
  bool is_parameter(std::size_t slot) const { return slot >= parameters && slot < variables; }
  bool is_variable(std::size_t slot) const { return slot >= variables && slot < buffers; }
  bool is_buffer(std::size_t slot) const { return slot >= buffers && slot < stream; }
};

/// Says what a configuration's source depends on, where each has its own.
struct SourceGenerator {
  std::vector<DataFile> files;  ///< Empty if a command prints the source, and in a restored program.
  std::vector<Template> words;  ///< The files' names that have expressions, or the command's words.
  std::vector<std::string> include_folders;
  std::string digest;  ///< See generator_digest.

  /// The slots that the source depends on.
  std::vector<std::size_t> reads() const;
};

/// What a space ranks its configurations by, in place of time. Lower is better.
struct Objective {
  Formula formula;
  std::string text;
  bool reads_error = false;
  bool reads_energy = false;
};

/// What a space launches, with its expressions parsed and its names resolved. It holds for every problem and device.
struct Program {
  std::string name;
  std::string path;                        ///< The path of the space's file, as it was given.
  std::string definition;                  ///< That file's text, or a T1 file's translation.
  std::string source;                      ///< The kernel source as one text, includes written out.
  std::vector<std::string> source_paths;   ///< The files that it was read from. Empty in a restored program.
  std::optional<FilesInMemory> in_memory;  ///< Set if the space came from memory. `path` is then only its name.
  /// Set if each configuration has a source of its own. `source` is then empty, and with_source() fills it in.
  std::optional<SourceGenerator> generator;
  Language language = Language::opencl;
  bool requires_group_size = false;  ///< The source uses reqd_work_group_size.
  std::string fingerprint;           ///< See fingerprint_of.
  bool is_t1 = false;
  PlaceOfPath translated_places;  ///< Set if the definition was made from a T1 file or a Python call.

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
  std::optional<Formula> bytes;
  std::optional<Formula> flops;
  std::optional<Objective> objective;  ///< Absent also if the file says "time_ms".
  /// The slots of the variables and buffers that each call of a launch gives. Such a variable's formula, and such a
  /// buffer's size, access and offsets, only say what the test gives in a call's place.
  std::set<std::size_t> from_call;
  /// It was restored without the functions that it calls, so its launches are known only at the tuned problems.
  bool lacks_functions = false;

  std::vector<std::string> parameter_names() const {
    return {slots.names.begin() + slots.parameters, slots.names.begin() + slots.variables};
  }
  bool is_from_call(const BufferSpec& buffer) const {
    return from_call.contains(slots.buffers + static_cast<std::size_t>(&buffer - buffers.data()));
  }
  const Formula& variable_at(std::size_t slot) const { return variables[slot - slots.variables].formula; }
  /// False for a program that only names the parameters and sizes of other tuners' results. See lookup/imports.hpp.
  bool has_launch() const { return !steps.empty(); }
  bool needs_energy() const { return objective && objective->reads_energy; }
};

/// What one call gives for some of the variables in Program::from_call, each with its slot.
using CallValues = std::vector<std::pair<std::size_t, expr::Value>>;

/// Reads the program of a space or a T1 file, and opens none of the test's files. An entry of `files` stands in for the
/// file of that path, be it the space, a source or an include. Throws InputError.
Program load_program(const std::string& path, std::map<std::string, std::string> files = {});

/// Rebuilds a stored program from its `definition` and `source`, and opens no file. Throws InputError.
Program restore_program(const std::string& origin, const std::string& definition, const std::string& source);

/// The formulas of the variables in Program::from_call, as text.
std::string variables_from_call(const Program& program);

/// A restored program with the formulas in such a text in place of its own. Throws InputError.
Program with_variables_from_call(Program program, const std::string& text);

/// The `check_at` of the space that a program was read from. Each holds only the sizes that it changes.
std::vector<Problem> read_check_at(const Program& program);

/// Turns a program that has a generator into the program of one source, with the macros which that source uses.
Program with_source(Program program, std::string source);

/// The space's problem with some sizes changed. Throws InputError, starting with `place`, for an unknown name.
Problem with_sizes(Problem problem, const Problem& changes, const std::string& place);

}  // namespace cltune
