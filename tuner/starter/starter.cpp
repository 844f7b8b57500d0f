#include "starter/starter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include <cltune/error.hpp>

#include "platform/files.hpp"
#include "space/source/flatten.hpp"
#include "starter/cuda_drafts.hpp"
#include "starter/guessed_arguments.hpp"
#include "starter/neighbours.hpp"
#include "starter/numeric_macros.hpp"
#include "starter/open_macros.hpp"
#include "starter/workgroups.hpp"
#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t most_joins = 16;
constexpr std::size_t most_branches_tried = 16;

class Drafter {
 public:
  Drafter(Worker& compiler, const StarterRequest& request)
      : compiler_(compiler),
        request_(request),
        files_{{request.kernel_path, "init"}},
        source_(flatten_source(files_, request.include_folders).text),
        conditionals_(source_),
        draft_(source_) {}

  Starter run() {
    build_with_missing_files();
    if (built_.signature.arguments.size() != built_.signature.count)
      throw InputError("this device's driver does not describe a kernel's arguments; choose another with --device");
    kernel_ = {built_.signature, argument_types(compiler_, source_, as_options(built_.macros), built_.signature),
               is_cuda_ ? outline_of(in_opencl_words(conditionals_.compiled_text()), Language::cuda)
                        : outline_of(conditionals_.compiled_text())};
    if (is_cuda_) describe_from_the_text(kernel_);
    kernel_.dimensions = dimensions_of(kernel_.outline, kernel_.signature);
    const Tokens reached = reachable_from(kernel_.outline, kernel_.signature.kernel);
    used_.insert(reached.begin(), reached.end());

    name_source_files();
    draft_.kernel = kernel_.signature.kernel;
    if (request_.kernel.empty() && built_.kernels.size() > 1)
      advice_.push_back(
          fmt::format("It is for '{}'; --kernel picks another of {}.", draft_.kernel, join(built_.kernels, ", ")));
    advice_.emplace_back("The sizes, values, fills and parameter lists are guesses: correct them.");
    add_parameters();
    const std::optional<DraftToTry> to_try = is_cuda_ ? std::nullopt : draft_to_try();
    const FunctionText* text = kernel_.outline.function(draft_.kernel);
    const bool is_named_in_full = !request_.kernel.empty() && request_.kernel != draft_.kernel;
    if (is_cuda_)
      draft_.kernel =
          is_named_in_full || text == nullptr ? request_.kernel : add_template_parameters(*text, draft_, advice_);
    for (const auto& folder : request_.include_folders) draft_.add_option("-I " + from_the_space(folder));
    add_arguments_and_checks(GuessedSizes::for_tuning, draft_, advice_);
    if (is_cuda_) add_shared_and_constant_memory(kernel_, built_.macros, draft_, advice_);
    return {draft_.text(), advice_, to_try};
  }

 private:
  std::optional<DraftToTry> draft_to_try() const {
    if (tunable_.empty()) return std::nullopt;
    Draft draft = draft_;
    draft.source = DraftToTry::source_file;
    std::vector<std::string> advice;
    add_arguments_and_checks(GuessedSizes::for_experiments, draft, advice);
    if (draft.checks.empty()) return std::nullopt;
    return DraftToTry{draft.text(), source_, tunable_,
                      why_tied_to_local_size(kernel_.outline, kernel_.signature).has_value()};
  }

  // A file that is needed again goes to the front, since one that was joined after it depends on it.
  void build_with_missing_files() {
    std::size_t joins = 0;
    const auto find_definition = [&](const std::set<std::string>& names) -> std::optional<std::string> {
      if (names.empty() || joins == most_joins) return std::nullopt;
      const auto file = neighbour_defining(request_.kernel_path, names);
      return file == files_.front().path ? std::nullopt : file;
    };
    built_ = make_buildable(compiler_, source_, conditionals_, request_.kernel, request_.macros, find_definition);
    const std::vector<std::string> own_kernels = built_.kernels;
    const std::string kernel = request_.kernel.empty() && !own_kernels.empty() ? own_kernels.front() : request_.kernel;
    while (const std::optional<std::string> file = built_.missing_file) {
      ++joins;
      std::erase_if(files_, [&](const DataFile& one) { return one.path == *file; });
      files_.insert(files_.begin(), {*file, "init"});
      source_ = flatten_source(files_, request_.include_folders).text;
      conditionals_ = Conditionals(source_);
      draft_ = Draft(source_);
      built_ = make_buildable(compiler_, source_, conditionals_, kernel, request_.macros, find_definition);
      built_.kernels = own_kernels;
    }
  }

  void name_source_files() {
    std::vector<std::string> paths;
    paths.reserve(files_.size());
    for (const auto& file : files_) paths.push_back(from_the_space(file.path));
    draft_.source = paths.size() == 1 ? Json(paths.front()) : Json(paths);
    paths.pop_back();
    if (!paths.empty())
      advice_.push_back(fmt::format("The source starts with {}, for definitions that it lacks.", join(paths, ", ")));
  }

  std::string from_the_space(const std::string& path) const {
    return std::filesystem::path(absolute_path(path)).lexically_proximate(absolute_path(request_.space_folder));
  }

  // The macros that may be tuned, each with its default: those that were undefined, and the numbers that the source
  // itself sets only where they are undefined.
  MacroValues open_macros() {
    MacroValues macros = built_.macros;
    for (const auto& [name, value] : conditionals_.defaults()) {
      const bool is_open = value.size() == 1 && (parse_number<int>(value[0]) || parse_element_type(value[0]));
      if (is_open && (used_.contains(name) || tests_[name].by_value)) macros.emplace(name, value[0]);
    }
    for (const auto& [name, test] : tests_) {
      if (conditionals_.is_undefined(name) && test.by_value && !test.by_definition) macros.emplace(name, "0");
    }
    return macros;
  }

  bool may_be_tuned(const std::string& name, const std::string& value) {
    const auto guess = built_.guessed.find(name);
    const bool is_flag = guess != built_.guessed.end() && guess->second == MacroRole::flag;
    return parse_number<int>(value) && !is_flag && !tests_[name].chooses_types && !request_.macros.contains(name);
  }

  // The values that the source's #if lines name, or for a local size its neighbours. Experiments find any others.
  std::vector<std::string> values_of(const std::string& name, const std::string& chosen) {
    if (!may_be_tuned(name, chosen)) return {chosen};
    const long own = std::stol(chosen);
    std::set<long> numbers = tests_[name].compared_with;
    numbers.insert(own);
    if (mentions(join(local_, " "), name) && own > 1) {
      numbers.insert({own / 2, 2 * own});
    } else if (numbers.size() == 1 && (own == 0 || own == 1) && tests_[name].by_value) {
      numbers.insert(1 - own);
    }
    return as_texts(numbers);
  }

  bool builds(const MacroValues& macros) const {
    return std::holds_alternative<Inspection>(compiler_.inspect(source_, {as_options(macros)}));
  }

  // The first guess for a macro was 1, which makes a poor workgroup. A tile that the workgroup divides grows with it.
  void enlarge_workgroup(MacroValues& macros) const {
    constexpr std::array extent_of_64_items{"64", "8", "4"};
    MacroValues larger = macros;
    for (const auto& size : local_) {
      if (built_.guessed.contains(size) && macros.at(size) == "1")
        larger[size] = extent_of_64_items.at(local_.size() - 1);
    }
    const std::vector<Division> divisions = exact_divisions(conditionals_, draft_.kernel, macros, macros);
    for (std::size_t pass = 0; pass < divisions.size(); ++pass) {
      for (const Division& division : divisions) {
        const auto divisor = evaluate_sizes({division.divisor}, larger);
        if (built_.guessed.contains(division.dividend) && !division.is_exact(larger) && !divisor.empty())
          larger[division.dividend] = std::to_string(divisor.front());
      }
    }
    if (larger != macros && builds(larger)) macros = larger;
  }

  // The macros that a source lacks for another value of `name`, or nothing if no guess makes both values build.
  std::optional<BuildableSource> with_other_value(const MacroValues& macros, const std::string& name,
                                                  const std::string& value) {
    MacroValues given = macros;
    given[name] = value;
    Conditionals conditionals = conditionals_;
    try {
      BuildableSource built = make_buildable(compiler_, source_, conditionals, draft_.kernel, given);
      built.macros[name] = macros.at(name);
      const auto is_switch = [&](const auto& guess) { return tests_.contains(guess.first); };
      if (std::ranges::any_of(built.guessed, is_switch)) return std::nullopt;
      if (built.guessed.empty() || builds(built.macros)) return built;
    } catch (const InputError&) {
      // The compiler's errors are about a value that the user never asked for.
    }
    return std::nullopt;
  }

  // Another value of a macro that an #if tests leads to other code, which may lack macros of its own. Adds those to
  // `macros`, and gives the values that build for each macro.
  std::map<std::string, std::vector<std::string>> buildable_values(MacroValues& macros) {
    std::map<std::string, std::vector<std::string>> lists;
    std::size_t tried = 0;
    for (const auto& [name, chosen] : MacroValues(macros)) {
      for (const auto& value : values_of(name, chosen)) {
        if (value != chosen && tests_[name].by_value && ++tried <= most_branches_tried) {
          const auto built = with_other_value(macros, name, value);
          if (!built) continue;
          macros = built->macros;
          built_.guessed.insert(built->guessed.begin(), built->guessed.end());
        }
        lists[name].push_back(value);
      }
    }
    for (const auto& [name, chosen] : macros) lists.try_emplace(name, std::vector{chosen});
    return lists;
  }

  void add_parameters() {
    tests_ = conditionals_.tests();
    MacroValues macros = open_macros();
    local_ = assumed_local_size(kernel_.outline, kernel_.signature, kernel_.dimensions, macros);
    enlarge_workgroup(macros);
    const auto lists = buildable_values(macros);
    MacroValues parameters;
    for (const auto& [name, value] : macros) {
      if (!draft_.add_macro(name, lists.at(name), value)) continue;
      if (may_be_tuned(name, value) && (used_.contains(name) || lists.at(name).size() > 1)) tunable_.insert(name);
      parameters[name] = value;
      if (parse_element_type(value)) kernel_.type_parameters[name] = value;
    }
    // A size that names a macro which is no parameter is written as its number.
    if (const auto numbers = evaluate_sizes(local_, macros);
        !numbers.empty() && evaluate_sizes(local_, parameters).empty())
      local_ = as_texts(numbers);
    local_.empty() ? add_local_sizes() : draft_.set_local_size(local_);
    advise_on_macros(macros);
  }

  void add_local_sizes() {
    using Sizes = std::vector<std::uint64_t>;
    std::vector<Sizes> values{{32, 64, 128, 256}};
    if (kernel_.dimensions > 1) values = {{8, 16, 32}, {1, 4, 8}, {1, 2, 4}};
    values.resize(kernel_.dimensions);
    if (is_cuda_) {
      Sizes second;
      for (const Sizes& sizes : values) second.push_back(sizes[1]);
      draft_.add_local_sizes(values, second);
      if (used_.contains("__local"))
        advice_.emplace_back("The kernel may need a certain block size, since it uses shared memory.");
      return;
    }
    const auto tie = why_tied_to_local_size(kernel_.outline, kernel_.signature);
    Sizes chosen;
    for (auto& sizes : values) {
      chosen.push_back(tie ? sizes[1] : 0);
      if (!tie) sizes.insert(sizes.begin(), 0);
    }
    draft_.add_local_sizes(values, chosen);
    advice_.push_back(tie ? fmt::format("The kernel may need a certain local size, since {}.", *tie)
                          : "A local size of 0 is the driver's choice.");
  }

  void advise_on_macros(const MacroValues& macros) {
    std::vector<std::string> numbers;
    std::vector<std::string> guesses;
    for (const auto& [name, role] : built_.guessed) {
      const std::string& value = macros.at(name);
      const bool is_number = role == MacroRole::number && parse_number<int>(value);
      is_number ? numbers.push_back(name) : guesses.push_back(fmt::format("{}={}", name, value));
    }
    if (!numbers.empty())
      advice_.push_back(fmt::format("These names are undefined, and are taken for macros: {}.", join(numbers, ", ")));
    if (!guesses.empty())
      advice_.push_back(fmt::format("These macros only make it build, so set them with -D: {}.", join(guesses, ", ")));
    std::vector<std::string> of_types;
    for (const auto& [name, test] : tests_) {
      if (test.chooses_types && macros.contains(name)) of_types.push_back(name);
    }
    if (!of_types.empty())
      advice_.push_back(fmt::format("These macros choose types, so each has one value: {}.", join(of_types, ", ")));
    std::vector<std::string> fixed;
    for (const auto& macro : numeric_macros(conditionals_, draft_.kernel, {})) {
      if (!macros.contains(macro.first)) fixed.push_back(macro.first);
    }
    if (!fixed.empty())
      advice_.push_back(
          fmt::format("The source fixes {}. To tune one, put an #ifndef around its #define.", join(fixed, ", ")));
    std::vector<std::string> flags;
    for (const auto& [name, test] : tests_) {
      if (conditionals_.is_undefined(name) && test.by_definition) flags.push_back(name);
    }
    if (!flags.empty()) advice_.push_back(fmt::format("These flags are off; -D sets one: {}.", join(flags, ", ")));
  }

  void add_arguments_and_checks(GuessedSizes sizes, Draft& draft, std::vector<std::string>& advice) const {
    const std::vector<std::string> outputs = guess_arguments(kernel_, sizes, draft, advice);
    for (const auto& output : outputs)
      draft.checks.emplace_back(Json::Object{{"buffer", output}, {"kernel", draft.kernel}});
    if (outputs.empty()) return;
    advice.push_back(
        fmt::format("The reference is the default configuration, which proves only that the others agree with it. To "
                    R"(prove them right, replace "kernel" in each check with "expected": what {}[i] must be.)",
                    outputs.front()));
  }

  Worker& compiler_;
  const bool is_cuda_ = compiler_.language() == Language::cuda;
  const StarterRequest& request_;
  std::vector<DataFile> files_;
  std::string source_;
  Conditionals conditionals_;
  Draft draft_;
  BuildableSource built_;
  KnownKernel kernel_;
  std::map<std::string, Conditionals::Test> tests_;
  std::set<std::string> used_;  // What the kernel can reach.
  std::set<std::string> tunable_;
  std::vector<std::string> local_;  // The local size that the kernel's text assumes, if any.
  std::vector<std::string> advice_;
};

}  // namespace

Starter write_starter(Worker& compiler, const StarterRequest& request) {
  Drafter drafter(compiler, request);
  try {
    return drafter.run();
  } catch (const InputError& error) {
    throw InputError(request.kernel_path + ": " + error.what());
  }
}

}  // namespace cltune
