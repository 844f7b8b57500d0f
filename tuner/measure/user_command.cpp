#include "measure/user_command.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <system_error>
#include <thread>

#include "arrays/npy.hpp"
#include "platform/process.hpp"
#include "space/read/names_reader.hpp"
#include "space/source/flatten.hpp"
#include "space/source/passed_macros.hpp"
#include "support/hash.hpp"

namespace cltune {
namespace {

constexpr std::size_t max_generated_bytes = 16 << 20;

std::vector<std::string> arguments_of(const Scope& scope, const CommandSpec& command) {
  std::vector<std::string> arguments;
  for (const auto& argument : command.arguments) arguments.push_back(scope.text(argument));
  return arguments;
}

Diagnostic cause_of(const CommandFault& fault, const std::string& program) {
  Diagnostic cause = fmt::format("'{}' {}", program, fault.text);
  if (fault.timed_out) cause.text.insert(cause.text.end(), {"; a larger ", Option::timeout, " allows more"});
  return cause;
}

}  // namespace

std::optional<CommandFault> run_command(const std::vector<std::string>& arguments, const std::string& folder,
                                        const TemporaryFolder& files, CommandLimits limits, const std::string& output) {
  // The shell only redirects: the words reach it as arguments, never as its script.
  std::vector<std::string> words;
  if (!output.empty()) words = {"/bin/sh", "-c", R"(exec >"$1"; shift; exec "$@")", "sh", output};
  words.insert(words.end(), arguments.begin(), arguments.end());
  try {
    const CleanUpAfterKill clean_up(absolute_path(files.path()));
    Process process(words, folder);
    clean_up.watch(process);
    for (const auto start = std::chrono::steady_clock::now(); !process.ended();) {
      limits.stop.check();
      process.limit_output();
      std::error_code ignored;
      if (is_file(output) && std::filesystem::file_size(output, ignored) > max_generated_bytes)
        return CommandFault{"printed more than the limit of " + format_bytes(max_generated_bytes)};
      if (std::chrono::steady_clock::now() - start > limits.time)
        return CommandFault{.text = fmt::format("took more than {:g} s", limits.time.count()), .timed_out = true};
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    process.kill();
    const ProcessEnd end = process.wait();
    if (end.succeeded) return std::nullopt;
    const std::string printed(trim(process.take_output()));
    // The last line that it printed most likely says why, so the first line of the message ends with it.
    const std::size_t last_line = printed.rfind('\n') + 1;
    return CommandFault{fmt::format("ended with {}{}{}{}", end.text, printed.empty() ? "" : ": ",
                                    printed.substr(last_line), last_line > 0 ? "\n" + printed : ""),
                        !end.external_cause};
  } catch (const std::system_error& error) {
    return CommandFault{fmt::format("cannot start: {}. No shell is used, so give each argument as an item of its own",
                                    error.code().message())};
  }
}

std::string write_buffer_file(const TemporaryFolder& files, const BufferPlan& buffer,
                              std::optional<ArrayView> contents) {
  std::string path = absolute_path(files.path() + "/" + buffer.name + ".npy");
  if (contents && buffer.structs) write_npy(path, *contents, *buffer.structs);
  if (contents && !buffer.structs) write_npy(path, *contents, buffer.type.width);
  return path;
}

void run_array_command(Scope scope, const CommandSpec& command, const std::vector<BufferPlan>& buffers,
                       const std::vector<std::shared_ptr<SharedArray>>& initial, std::size_t written,
                       CommandLimits limits, const std::function<void(const std::string&)>& read) {
  const Program& program = scope.program();
  const TemporaryFolder files;
  for (const std::size_t buffer : named_buffers(program.slots, command)) {
    const auto contents =
        buffer < initial.size() && initial[buffer] ? std::optional(initial[buffer]->view()) : std::nullopt;
    scope.set(program.slots.buffers + buffer, expr::Value(write_buffer_file(files, buffers[buffer], contents)));
  }
  // An inout buffer's file is there already. Backdating it shows whether the command wrote it.
  const std::string result = write_buffer_file(files, buffers[written], std::nullopt);
  const auto long_ago = std::filesystem::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code ignored;
  std::filesystem::last_write_time(result, long_ago, ignored);

  const std::vector<std::string> arguments = arguments_of(scope, command);
  auto fault = run_command(arguments, folder_of(program.path), files, limits);
  if (!fault && std::filesystem::last_write_time(result, ignored) <= long_ago)
    fault = {fmt::format("did not write the file that {{{}}} names", buffers[written].name)};
  if (fault) scope.fail(command.place, {}, cause_of(*fault, arguments.front()));
  read(result);
}

VerifyFunctionCall verify_function_call(const VerifyCommandPlan& command,
                                        const std::function<ArrayView(std::size_t)>& contents_of) {
  VerifyFunctionCall call;
  std::set<std::size_t> buffers;
  for (const auto& word : command.words) {
    std::string& text = call.words.emplace_back();
    for (const auto& part : word) {
      if (const auto* buffer = std::get_if<std::size_t>(&part)) {
        buffers.insert(*buffer);
      } else {
        text += std::get<std::string>(part);
      }
    }
  }
  for (const std::size_t buffer : buffers) call.buffers.push_back(shared_copy(contents_of(buffer)));
  return call;
}

std::string name_of_output(const std::vector<std::string>& words,
                           const std::vector<std::shared_ptr<SharedArray>>& buffers) {
  Fingerprint output;
  for (const auto& word : words) output.add(word);
  for (const auto& buffer : buffers)
    output.add(digest({static_cast<const char*>(buffer->view().data), buffer->bytes()}));
  return std::string(refused_output_prefix) + output.digest();
}

std::optional<CommandFault> run_verify_command(const VerifyCommandPlan& command, const std::vector<BufferPlan>& buffers,
                                               const std::function<ArrayView(std::size_t)>& contents_of,
                                               CommandLimits limits) {
  const TemporaryFolder files;
  std::vector<std::string> arguments;
  for (const auto& word : command.words) {
    std::string& argument = arguments.emplace_back();
    for (const auto& part : word) {
      const auto* buffer = std::get_if<std::size_t>(&part);
      argument += buffer == nullptr ? std::get<std::string>(part)
                                    : write_buffer_file(files, buffers[*buffer], contents_of(*buffer));
    }
  }
  auto fault = run_command(arguments, command.folder, files, limits);
  if (fault) fault->text = fmt::format("the 'verify' command '{}' {}", arguments.front(), fault->text);
  return fault;
}

std::string generate_source(const Scope& scope, const SourceGenerator& generator, const Test& test,
                            CommandLimits limits) {
  if (!test.source_command) return scope.generated_source(generator.files).text;
  const CommandSpec& command = *test.source_command;
  const TemporaryFolder files;
  const std::string output = absolute_path(files.path() + "/generated.cl");
  const std::vector<std::string> arguments = arguments_of(scope, command);
  if (const auto fault = run_command(arguments, folder_of(scope.program().path), files, limits, output))
    scope.fail(command.place, generator.reads(), cause_of(*fault, arguments.front()));
  // A fixed name keeps the text, and so its build, the same in every run.
  std::map<std::string, std::string> in_memory = scope.program().in_memory.value_or(FilesInMemory()).sources;
  in_memory["generated.cl"] = read_text(output, max_generated_bytes);
  return flatten_source({{"generated.cl", command.place}}, generator.include_folders, in_memory,
                        passed_macros(scope.program()))
      .text;
}

}  // namespace cltune
