// Reads the PTX that NVRTC writes, and gives every register, literal, address and label a slot.

#include <cstring>
#include <set>
#include <stdexcept>
#include <utility>

#include "ptx.hpp"

namespace stand_in {
namespace {

std::optional<Type> type_named(const std::string& name) {
  static const std::map<std::string, Type> types{{"pred", {1}},
                                                 {"b8", {8}},
                                                 {"b16", {16}},
                                                 {"b32", {32}},
                                                 {"b64", {64}},
                                                 {"u8", {8}},
                                                 {"u16", {16}},
                                                 {"u32", {32}},
                                                 {"u64", {64}},
                                                 {"s8", {8, true}},
                                                 {"s16", {16, true}},
                                                 {"s32", {32, true}},
                                                 {"s64", {64, true}},
                                                 {"f16", half},
                                                 {"f32", single},
                                                 {"f64", {64, false, 52}},
                                                 {"bf16", {16, false, 7}},
                                                 {"f16x2", {16, false, 10, 2}},
                                                 {"bf16x2", {16, false, 7, 2}}};
  const auto found = types.find(name);
  return found != types.end() ? std::optional(found->second) : std::nullopt;
}

bool is_literal(const std::string& token) { return token[0] == '-' || std::isdigit(token[0]) != 0; }

Word literal(const std::string& token) {
  if (token.starts_with("0f") || token.starts_with("0d")) return std::stoull(token.substr(2), nullptr, 16);
  if (token.find('.') != std::string::npos) throw std::runtime_error("unknown literal " + token);
  return std::stoull(token, nullptr, 0);
}

Word place(Word& end, Word bytes, Word alignment) {
  end = (end + alignment - 1) / alignment * alignment + bytes;
  return end - bytes;
}

class Parser {
 public:
  Parser(std::string_view text, const std::function<Region(Word)>& allocate) : rest_(text), allocate_(allocate) {
    take();
  }

  Module module() {
    while (!token_.empty()) {
      const std::string word = take();
      if (word == ".version" || word == ".target" || word == ".address_size")
        take();
      else if (word == ".entry")
        entry();
      else if (word == ".global" || word == ".const")
        variable();
      else if (word == ".shared")
        shared_.insert(declaration());
      else if (word == ".file")
        skip_line();
      else if (word == ".section")
        skip_past("}");
      else if (word != ".visible" && word != ".weak" && word != ".extern" && word != ";")
        throw std::runtime_error("unknown directive " + word);
    }
    return std::move(module_);
  }

 private:
  struct Shape {
    Type type;
    Word bytes = 0;  // 0 for dynamic shared memory.
    Word alignment = 1;
  };

  std::string take() {
    for (;;) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
      if (!rest_.starts_with("//")) break;
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    }
    std::size_t size = rest_.find_first_of(" \t\r\n,;:{}[]()<>+|!@=");
    while (size < rest_.size() && rest_.substr(size).starts_with("::")) size = rest_.find_first_of(" \t:", size + 2);
    std::string next(rest_.substr(0, std::max<std::size_t>(size, 1)));
    rest_.remove_prefix(next.size());
    return std::exchange(token_, std::move(next));
  }

  bool accept(std::string_view expected) {
    if (token_.empty()) throw std::runtime_error("the text ends early");
    return token_ == expected && !take().empty();
  }

  void skip_past(std::string_view last) {
    while (!accept(last)) take();
  }

  void skip_line() {
    rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    take();
  }

  std::pair<std::string, Shape> declaration() {
    Shape shape;
    while (token_.starts_with('.')) {
      if (accept(".align"))
        shape.alignment = literal(take());
      else
        shape.type = type_named(take().substr(1)).value_or(shape.type);
    }
    shape.bytes = shape.type.bytes();
    shape.alignment = std::max(shape.alignment, shape.bytes);
    const std::string name = take();
    for (; accept("["); skip_past("]")) shape.bytes *= token_ == "]" ? 0 : literal(take());
    return {name, shape};
  }

  void variable() {
    const auto [name, shape] = declaration();
    const Region region = module_.variables[name] = allocate_(shape.bytes);
    for (Word at = 0; !accept(";");) {
      const std::string word = take();
      if (!is_literal(word) && !module_.variables.contains(word)) continue;
      Word value = is_literal(word) ? literal(word) : module_.variables[word].start;
      if (accept(")"), accept("+")) value += literal(take());
      if (at >= shape.bytes) throw std::runtime_error("too many values for " + name);
      std::memcpy(&region.data[at], &value, shape.type.bytes());
      at += shape.type.bytes();
    }
  }

  unsigned new_slot(Word value = 0) {
    kernel_.registers.push_back(value);
    return static_cast<unsigned>(kernel_.registers.size() - 1);
  }

  // A name that is not declared must turn out to be a label.
  unsigned slot_of(const std::string& name) {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->find(name); found != scope->end()) return found->second;
    }
    const unsigned slot = scopes_.front()[name] = new_slot();
    Word& value = kernel_.registers[slot];
    if (is_literal(name)) {
      value = literal(name);
    } else if (module_.variables.contains(name)) {
      value = module_.variables[name].start;
    } else if (!shared_.contains(name)) {
      undefined_.insert(name);
    } else if (const Shape& shape = shared_[name]; shape.bytes > 0) {
      value = place(kernel_.shared_bytes, shape.bytes, shape.alignment);
    } else {
      dynamic_slots_.push_back(slot);
    }
    return slot;
  }

  void entry() {
    const std::string name = take();
    kernel_ = {};
    kernel_.registers.resize(specials);
    kernel_.registers[one] = 1;
    scopes_ = {{{"%laneid", laneid}, {"%dynamic_smem_size", dynamic_bytes}, {"%clock", clock}, {"%clock64", clock}}};
    scopes_[0].insert({{"WARP_SZ", new_slot(warp_size)}, {"_", new_slot()}});
    for (const auto& [prefix, first] :
         {std::pair{"%tid.", tid}, {"%ntid.", ntid}, {"%ctaid.", ctaid}, {"%nctaid.", nctaid}}) {
      for (unsigned axis = 0; axis < 3; ++axis) scopes_[0][std::string(prefix) + "xyz"[axis]] = first + axis;
    }
    while (!accept("{")) {
      if (const std::string word = take(); word == ".param") {
        const auto [parameter, shape] = declaration();
        const Word offset = place(kernel_.parameter_bytes, shape.bytes, shape.alignment);
        kernel_.parameters.emplace_back(offset, shape.bytes);
        scopes_[0][parameter] = new_slot(offset);
      } else if (word == ".maxntid") {
        Word threads = literal(take());
        while (accept(",")) threads *= literal(take());
        kernel_.most_threads = std::min(kernel_.most_threads, threads);
      }
    }
    block();
    if (!undefined_.empty()) throw std::runtime_error("unknown name " + *undefined_.begin());
    kernel_.steps.push_back({[](Thread& thread) { thread.state = Thread::State::ended; }});
    for (const unsigned slot : std::exchange(dynamic_slots_, {}))
      kernel_.registers[slot] = place(kernel_.shared_bytes, 0, 16);
    module_.kernels[name] = std::move(kernel_);
  }

  void block() {
    scopes_.emplace_back();
    std::vector<std::string> labels;
    while (!accept("}")) {
      const std::string word = take();
      if (word == "{") {
        block();
      } else if (word == ".reg" || word.starts_with(".reg.")) {
        registers();
      } else if (word == ".shared") {
        shared_.insert(declaration());
      } else if (word == ".local") {
        const auto [name, shape] = declaration();
        scopes_.back()[name] = new_slot(place(kernel_.local_bytes, shape.bytes, shape.alignment));
      } else if (word == ".pragma" || word == ".loc") {
        skip_line();
      } else if (word != ";" && accept(":")) {
        const unsigned slot = slot_of(labels.emplace_back(word));
        kernel_.registers[slot] = kernel_.steps.size();
        undefined_.erase(word);
      } else if (word != ";") {
        instruction(word);
      }
    }
    for (const std::string& label : labels) scopes_.front().erase(label);
    scopes_.pop_back();
  }

  void registers() {
    while (token_.starts_with('.')) take();
    do {
      const std::string name = take();
      if (accept("<")) {
        for (Word k = literal(take()); k-- > 0;) scopes_.back()[name + std::to_string(k)] = new_slot();
        skip_past(">");
      } else {
        scopes_.back()[name] = new_slot();
      }
    } while (accept(","));
  }

  Operand operand() {
    Operand read;
    for (int depth = 0; depth > 0 || (token_ != "," && token_ != ";");) {
      if (accept("{") || accept("["))
        ++depth;
      else if (accept("}") || accept("]"))
        --depth;
      else if (accept("+"))
        read.offset = literal(take());
      else if (accept("!"))
        read.is_negated = true;
      else if (!accept(",") && !accept("|"))
        read.slots.push_back(slot_of(take()));
    }
    return read;
  }

  void instruction(std::string opcode) {
    Step step;
    if (opcode == "@") {
      step.is_negated = accept("!");
      step.guard = slot_of(take());
      opcode = take();
    }
    Instruction read;
    read.name = opcode.substr(0, opcode.find('.'));
    for (std::size_t at = opcode.find('.'); at != std::string::npos; at = opcode.find('.', at + 1)) {
      read.modifiers.push_back(opcode.substr(at + 1, opcode.find_first_of(".:", at + 1) - at - 1));
      if (const auto type = type_named(read.modifiers.back())) read.types.push_back(*type);
    }
    for (; !accept(";"); accept(",")) read.operands.push_back(operand());

    std::vector<Action> actions = decode_control(read);
    if (actions.empty() && !read.types.empty()) {
      Action action = decode_access(read);
      if (action || (action = decode_arithmetic(read))) actions.push_back(std::move(action));
    }
    if (actions.empty()) throw std::runtime_error("unknown instruction " + opcode);
    for (Action& action : actions) kernel_.steps.push_back({std::move(action), step.guard, step.is_negated});
  }

  std::string_view rest_;
  std::string token_;  // The next one.
  const std::function<Region(Word)>& allocate_;
  Module module_;
  std::map<std::string, Shape> shared_;  // Each gets its place in a kernel when that kernel first uses it.
  Kernel kernel_;
  std::vector<std::map<std::string, unsigned>> scopes_;
  std::set<std::string> undefined_;
  std::vector<unsigned> dynamic_slots_;
};

}  // namespace

Module parse_ptx(std::string_view text, const std::function<Region(Word)>& allocate) {
  return Parser(text, allocate).module();
}

}  // namespace stand_in
