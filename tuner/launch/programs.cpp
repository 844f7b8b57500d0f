#include "launch/programs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "space/source/identifier.hpp"
#include "space/source/outline.hpp"
#include "support/wire.hpp"

namespace cltune {

CLTUNE_WIRE_FIELDS(AssemblerReport, registers, spill_bytes, barriers)
CLTUNE_WIRE_FIELDS(BuildProducts, binary, signatures, symbols, log, reports, readable_code, may_keep_state)

constexpr std::size_t programs_kept = 64;
constexpr std::size_t facts_kept = 1024;  // Local memory may follow the problem, and so have sizes without end.

// CUDA's compiler gives the types of a kernel's arguments, but not their names.
static void name_arguments(const std::string& source, std::vector<Signature>& signatures) {
  const Outline outline = outline_of(source, Language::cuda);
  for (Signature& signature : signatures) {
    const FunctionText* text = outline.function(plain_kernel_name(signature.kernel));
    if (text == nullptr || text->parameters.size() != signature.count || !has_one_signature(source, text->name))
      continue;
    for (std::size_t k = 0; k < signature.count; ++k) signature.arguments[k].name = declared_name(text->parameters[k]);
  }
}

std::shared_ptr<BuiltProgram> ProgramCache::get(const std::string& source, const BuildOptions& options,
                                                bool for_others) {
  const std::lock_guard lock(mutex_);
  const auto known = std::find_if(recent_.begin(), recent_.end(), [&](const auto& entry) {
    return entry->options == options && entry->source == source;
  });
  if (known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return recent_.front();
  }
  const std::string key = program_key(device_.info(), source, options);
  for (const auto& [failed_key, failure] : failed_) {
    if (failed_key == key) throw Rejected{failure};
  }

  const auto program = std::make_shared<BuiltProgram>(BuiltProgram{key, source, options});
  try {
    // To give a binary, a CPU driver generates code a second time, which is slower than relying on the driver's own
    // cache.
    const bool with_binary = for_others || device_.info().type == DeviceType::gpu;
    if (!load(*program)) {
      program->handle = device_.build(source, options, with_binary, program->products);
      if (device_.info().language() == Language::cuda) name_arguments(source, program->products.signatures);
    }
  } catch (Rejected& rejected) {
    if (const auto excess = excess_of_local_memory(rejected.failure.log)) {
      rejected.failure.status = Status::unfit;
      rejected.failure.detail = beyond_the_limit(excess->first, "bytes of declared local memory", excess->second);
    }
    failed_.emplace_front(key, rejected.failure);
    failed_.resize(std::min(failed_.size(), programs_kept));
    throw;
  }
  for (const Declaration& symbol : program->products.symbols) {
    ProgramVariable& variable = program->variables[symbol.name];
    if (program->handle) std::tie(variable.memory, variable.bytes) = device_.symbol(program->handle.get(), symbol.name);
  }
  std::string().swap(program->products.readable_code);
  if (!program->products.binary.empty()) cache_.store(key, wire::encode(program->products));
  std::string().swap(program->products.binary);
  recent_.resize(std::min(recent_.size(), programs_kept - 1));
  return recent_.emplace_front(program);
}

std::string ProgramCache::code_of(const BuiltProgram& program) {
  BuildProducts products;
  device_.build(program.source, program.options, /*with_binary=*/true, products);
  return products.readable_code.empty() ? products.binary : products.readable_code;
}

void ProgramCache::forget_state(const std::string& source, const BuildOptions& options) {
  const std::lock_guard lock(mutex_);
  recent_.remove_if([&](const auto& entry) {
    return entry->products.may_keep_state && !entry->kernels.empty() && entry->options == options &&
           entry->source == source;
  });
}

void ProgramCache::forget_verdicts() {
  const std::lock_guard lock(mutex_);
  failed_.clear();
  agreed_sizes_.clear();
}

bool ProgramCache::load(BuiltProgram& program) const try {
  const auto bytes = cache_.load(program.key);
  auto stored = bytes ? wire::decode<BuildProducts>(*bytes) : std::nullopt;
  if (!stored) return false;
  program.handle = device_.load(stored->binary, program.options.text);
  stored->binary.clear();
  program.products = std::move(*stored);
  return true;
} catch (const DriverError&) {
  return false;
}

// The facts come from a new kernel, since another thread may be setting the arguments of the shared one.
DeviceKernel* ProgramCache::kernel(BuiltProgram& program, const std::string& name, std::span<const Argument> arguments,
                                   KernelFacts& facts) {
  std::pair<std::string, std::vector<std::uint64_t>> key{name, {}};
  key.second.reserve(2 * arguments.size());
  for (const Argument& argument : arguments) {
    key.second.push_back(argument.index());
    if (const auto* local = std::get_if<LocalArgument>(&argument)) key.second.push_back(local->bytes);
  }
  const std::lock_guard lock(mutex_);
  if (const auto known = program.facts.find(key); known != program.facts.end()) {
    facts = known->second;
  } else {
    program.kernels.try_emplace(name, device_.make_kernel(program.handle.get(), name, arguments, facts));
    if (program.facts.size() == facts_kept) program.facts.clear();
    program.facts.emplace(std::move(key), facts);
  }
  return program.kernels.at(name).get();
}

std::string ProgramCache::probe(BuiltProgram& program, std::size_t bytes) {
  std::string probed(bytes, '\0');
  const OpenQueue queue = device_.open_queue(nullptr);
  const Order order{.queue = queue.handle.get(), .blocks = true};
  const Owned<DeviceMemory> answer = device_.allocate(bytes, Memory::device, nullptr);
  const BoundArgument argument{BoundArgument::Kind::memory, answer.get(), 0};
  KernelFacts facts;
  device_.copy(order, on_host(probed.data()), {answer.get()}, bytes);
  device_.launch(order, kernel(program, probe_kernel, {}, facts), {&argument, 1}, {1, {1}, {1}});
  device_.copy(order, {answer.get()}, on_host(probed.data()), bytes);
  return probed;
}

std::optional<std::uint64_t> ProgramCache::other_size_of(const BuiltProgram& program, const std::string& type,
                                                         std::uint64_t expected) {
  const std::lock_guard lock(mutex_);
  if (agreed_sizes_.contains({type, expected})) return std::nullopt;
  const std::string question = fmt::format(
      "\nkernel void {}(global uchar* cltune_out) {{ *(global uint*)cltune_out = sizeof({}); }}\n", probe_kernel, type);
  try {
    std::uint32_t size = 0;  // An embedded device may have no 64-bit integers.
    probe(*get(program.source + question, program.options), sizeof size)
        .copy(reinterpret_cast<char*>(&size), sizeof size);
    if (size != expected) return size;
  } catch (const Rejected&) {
    // The source cannot spell the type.
  }
  agreed_sizes_.emplace(type, expected);
  return std::nullopt;
}

}  // namespace cltune
