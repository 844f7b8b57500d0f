#include "starter/guessed_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <regex>

#include <cltune/error.hpp>

#include "support/text.hpp"

namespace cltune {
namespace {

// Guessed sizes: along each axis of a launch in one, two or three dimensions, and of a buffer in constant memory.
constexpr std::array extent_by_dimensions{1 << 20, 512, 64};
constexpr int constant_elements = 256;
// Experiments need a launch that ends soon, and that stays within its buffers even if those are guessed too short.
constexpr std::array small_extent_by_dimensions{1 << 12, 128, 32};
constexpr int room_for_experiments = 64;

const char* random_fill(bool is_real) { return is_real ? "uniform(0, 1)" : "randint(0, 100)"; }

// What an integer argument's name suggests.
enum class Meaning { none, width, height, count, pitch, offset };

Meaning meaning_of(const std::string& name) {
  static const std::array<std::pair<Meaning, std::regex>, 5> patterns{
      {{Meaning::offset, std::regex("offset|^off|_off$|^start|^first|^begin")},
       {Meaning::pitch, std::regex("step$|step[0-9]|pitch|stride|^ld.$")},
       {Meaning::width, std::regex("width|cols|columns|(^|_)w$|^n_?x$")},
       {Meaning::height, std::regex("height|rows|(^|_)h$|^n_?y$")},
       {Meaning::count, std::regex("^[nmk]$|size|len|count|^num|^n_|elem|total|^n_?z$|^depth$")}}};
  for (const auto& [meaning, pattern] : patterns) {
    if (std::regex_search(lower_case(name), pattern)) return meaning;
  }
  return Meaning::none;
}

class ArgumentGuesser {
 public:
  ArgumentGuesser(const KnownKernel& kernel, GuessedSizes sizes, Draft& draft, std::vector<std::string>& advice)
      : kernel_(kernel),
        is_for_experiments_(sizes == GuessedSizes::for_experiments),
        declared_(kernel.signature.arguments),
        text_(kernel.outline.function(kernel.signature.kernel)),
        code_(reachable_from(kernel.outline, kernel.signature.kernel)),
        draft_(draft),
        advice_(advice) {}

  std::vector<std::string> run() {
    for (const auto& argument : declared_) names_.push_back(draft_.unique_name(argument.name));
    choose_sizes();
    for (std::size_t k = 0; k < declared_.size(); ++k) draft_.arguments.push_back(argument(k));
    return outputs_;
  }

 private:
  // An argument of unknown type counts as bytes.
  ArgumentType type_of(std::size_t k) const { return kernel_.types[k].value_or(ArgumentType()); }

  bool is_integer(std::size_t k) const {
    const auto type = type_of(k).element();
    return declared_[k].space == AddressSpace::value && type && type->width == 1 && !is_floating(type->scalar) &&
           size_of(type->scalar) >= 4;
  }

  // The problem has a size for each dimension, and both of a width and a height that one dimension covers.
  void choose_sizes() {
    const auto take = [&](Meaning meaning) {
      for (std::size_t k = 0; k < declared_.size(); ++k) {
        const bool is_free = std::ranges::count(sizes_, names_[k]) == 0;
        if (!is_integer(k) || !is_free || meaning_of(declared_[k].name) != meaning) continue;
        sizes_.push_back(names_[k]);
        return true;
      }
      return false;
    };
    take(Meaning::width);
    take(Meaning::height);
    while (sizes_.size() < kernel_.dimensions && take(Meaning::count)) continue;
    if (sizes_.empty()) sizes_.push_back(draft_.unique_name("n", true));
    const auto& extents = is_for_experiments_ ? small_extent_by_dimensions : extent_by_dimensions;
    for (const auto& size : sizes_)
      draft_.problem.add(size, extents.at(std::max(sizes_.size(), kernel_.dimensions) - 1));
    sizes_.resize(std::max(sizes_.size(), kernel_.dimensions), std::string(sizes_.back()));
    draft_.global.assign(sizes_.begin(), sizes_.end());
    if (sizes_.size() > kernel_.dimensions) draft_.global = {join(sizes_, " * ")};
  }

  // A type that a parameter gives follows that parameter.
  Json type_name(std::size_t k) const {
    Json compiled = type_of(k).buffer_type();
    if (text_ == nullptr || text_->parameters.size() != declared_.size()) return compiled;
    for (const auto& token : text_->parameters[k]) {
      const auto parameter = kernel_.type_parameters.find(token);
      if (parameter != kernel_.type_parameters.end() && Json(parameter->second).dump() == compiled.dump())
        return "{" + token + "}";
    }
    return compiled;
  }

  Json argument(std::size_t k) {
    const Declaration& declared = declared_[k];
    if (declared.type == "sampler_t") return Json().add("sampler", Json().add("filter", "nearest"));
    if (is_image_type(declared.type)) return image(k);
    if (declared.space == AddressSpace::value) return value(k);
    if (declared.space != AddressSpace::local) return buffer(k);
    advice_.push_back(
        fmt::format("Make sure that '{}' gets enough local memory: no check sees an overrun there.", declared.name));
    std::string items;
    for (const auto& size : draft_.local_size())
      items += is_identifier(size) || parse_number<int>(size) ? " * " + size : " * (" + size + ")";
    return Json().add("local", std::to_string(type_of(k).bytes) + items);
  }

  Json value(std::size_t k) {
    if (!kernel_.types[k]) refuse(k);
    const auto type = kernel_.types[k]->element();
    if (!type) {
      advice_.push_back(fmt::format("The struct '{}' is all zeros: give its fields their values.", declared_[k].name));
      return kernel_.types[k]->argument(std::string(kernel_.types[k]->bytes, '\0'));
    }
    Json guess = is_floating(type->scalar) ? Json(1.5) : Json(1);
    switch (is_integer(k) ? meaning_of(declared_[k].name) : Meaning::none) {
      case Meaning::width: guess = sizes_.front(); break;
      case Meaning::height: guess = sizes_.back(); break;
      case Meaning::count: guess = declared_[k].name.size() == 1 ? Json(sizes_.front()) : guess; break;
      case Meaning::pitch: guess = sizes_.size() > 1 ? Json(sizes_.front()) : guess; break;
      case Meaning::offset: guess = 0; break;
      case Meaning::none: break;
    }
    if (draft_.problem.find(names_[k]) == nullptr) draft_.variables.add(names_[k], guess);
    return Json().add(*type_name(k).get_if<std::string>(), names_[k]);
  }

  Json buffer(std::size_t k) {
    std::string size = join(sizes_, " * ");
    bool is_atomic = false;
    for (std::size_t at = 1; at < code_.size(); ++at) {
      if (code_[at] != declared_[k].name) continue;
      const std::string call = enclosing_call(code_, at);
      const std::size_t digits = call.find_first_of("123456789");
      if ((call.starts_with("vload") || call.starts_with("vstore")) && digits != std::string::npos)
        size = fmt::format("{} * {}", std::stoi(call.substr(digits, 2)), join(sizes_, " * "));
      is_atomic |= call.starts_with("atom") && (code_[at - 1] == "&" || code_[at - 1] == "(");
    }
    if (is_for_experiments_) size = fmt::format("{} * {}", room_for_experiments, size);
    const auto fields = type_of(k).fields;
    const bool is_real = std::ranges::all_of(fields, [](const auto& f) { return is_floating(f.type.scalar); });
    const bool is_written =
        !declared_[k].is_read_only && (text_ == nullptr || may_write(kernel_.outline, *text_, declared_[k].name));
    return add_buffer(
        k,
        Json::Object{{"type", type_name(k)},
                     {"size", declared_[k].space == AddressSpace::constant ? Json(constant_elements) : Json(size)}},
        is_written, is_atomic ? Json(0) : Json(random_fill(is_real)));
  }

  Json image(std::size_t k) {
    const std::string& kind = declared_[k].type;
    if (kind != "image1d_t" && kind != "image2d_t" && kind != "image3d_t") refuse(k);
    const auto fetches = [](const std::string& word) { return word.starts_with("tex") || word.starts_with("surf"); };
    const auto fetch = std::ranges::adjacent_find(
        code_, [&](const auto& word, const auto& next) { return fetches(word) && next == "<"; });
    std::string type =
        code_.end() - fetch > 2 && parse_element_type(fetch[2]) ? fetch[2] : "float4";  // As in tex2D<float>.
    for (std::size_t at = 2; at < code_.size(); ++at) {
      if (code_[at] != declared_[k].name || code_[at - 1] != "(") continue;
      if (code_[at - 2].ends_with("_imagei")) type = "int4";
      if (code_[at - 2].ends_with("_imageui")) type = "uint4";
    }
    std::vector<std::string> extents = sizes_;
    extents.resize(kind[5] - '0', "1");
    return add_buffer(k, Json::Object{{"type", type}, {"image", extents}}, !declared_[k].is_read_only,
                      random_fill(type.starts_with("float")));
  }

  // An output is "inout", since an "out" buffer would fail wherever the guessed size is more than the kernel writes.
  Json add_buffer(std::size_t k, Json buffer, bool is_written, const Json& fill) {
    draft_.buffers.add(names_[k], buffer.add("access", is_written ? "inout" : "in").add("fill", fill));
    if (is_written) outputs_.push_back(names_[k]);
    if (names_[k] != declared_[k].name)
      advice_.push_back(
          fmt::format("The name '{}' is taken, so that buffer is called '{}'.", declared_[k].name, names_[k]));
    return names_[k];
  }

  [[noreturn]] void refuse(std::size_t k) const {
    throw InputError(fmt::format("the argument '{}' has the type '{}', which a space cannot pass", declared_[k].name,
                                 declared_[k].type));
  }

  const KnownKernel& kernel_;
  bool is_for_experiments_;
  const std::vector<Declaration>& declared_;
  const FunctionText* text_;
  Tokens code_;
  Draft& draft_;
  std::vector<std::string>& advice_;
  std::vector<std::string> names_;  // Each argument's name in the space.
  std::vector<std::string> sizes_;  // Their product is the number of elements.
  std::vector<std::string> outputs_;
};

}  // namespace

std::vector<std::string> guess_arguments(const KnownKernel& kernel, GuessedSizes sizes, Draft& draft,
                                         std::vector<std::string>& advice) {
  return ArgumentGuesser(kernel, sizes, draft, advice).run();
}

}  // namespace cltune
