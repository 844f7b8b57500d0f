#include "support/json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <set>

#include <cltune/error.hpp>

#include "support/text.hpp"

namespace cltune {
namespace {

constexpr std::size_t max_depth = 64;
// An item can be two bytes of text, but takes forty of memory.
constexpr std::size_t max_items = 10'000'000;

bool needs_no_escape(char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }

// Replaces each trailing comma with a space, so that error positions stay valid.
std::string without_trailing_commas(std::string_view original) {
  std::string text(original);
  std::size_t comma = std::string::npos;
  char previous = '[';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '/' && text[at + 1] == '/') {
      at = std::min(text.find('\n', at), text.size());
    } else if (c == '/' && text[at + 1] == '*') {
      at = std::min(text.find("*/", at + 2), text.size()) + 1;
    } else if (c != ' ' && c != '\t' && c != '\n' && c != '\r') {
      if ((c == ']' || c == '}') && comma != std::string::npos) text[comma] = ' ';
      comma = c == ',' && previous != '[' && previous != '{' ? at : std::string::npos;
      previous = c;
      if (c != '"') continue;
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    }
  }
  return text;
}

std::string without_non_finite(std::string_view text) {
  std::string plain;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (text[at] == 'N' || text[at] == 'I' || text[at] == '-') {
      for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
        if (text.compare(at, word.size(), word) != 0) continue;
        plain.append(text.substr(copied, at - copied)).append("null");
        copied = at + word.size();
        at = copied - 1;
        break;
      }
    }
  }
  return plain.append(text.substr(copied));
}

class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  TreeBuilder(std::string_view text, const std::string& origin, bool unique_keys)
      : text_(text), origin_(origin), unique_keys_(unique_keys) {}

  Json take() { return std::move(root_); }

  bool null() override { return put({}); }
  bool boolean(bool value) override { return put(value); }
  bool number_integer(std::int64_t value) override { return put(value); }
  bool number_unsigned(std::uint64_t value) override { return put(value); }
  bool number_float(double value, const std::string& spelling) override {
    const bool has_exponent = spelling.find_first_of("eE") != std::string::npos;
    const bool whole = value == std::floor(value) && std::fabs(value) >= 1 && std::fabs(value) < 0x1p63;
    // dump writes floats from 1e+15 up with an exponent too, and they must read back as floats.
    const bool integer = has_exponent && whole && spelling != nlohmann::json(value).dump();
    return integer ? put(static_cast<std::int64_t>(value)) : put(value);
  }
  bool string(std::string& value) override { return put(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(true); }
  bool start_array(std::size_t /*size*/) override { return open(false); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    open_.back().key = name;
    if (unique_keys_ && !open_.back().keys.insert(name).second) {
      throw InputError(fmt::format("{}: {}: duplicate key '{}'; keep one of them", origin_, path(), name));
    }
    return true;
  }

  bool parse_error(std::size_t offset, const std::string& /*token*/, const nlohmann::json::exception& error) override {
    const std::string_view before = text_.substr(0, offset > 0 ? offset - 1 : 0);
    const std::size_t line_start = before.rfind('\n') + 1;
    std::string cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause = cause.substr(dash != std::string::npos ? dash + 3 : cause.find("] ") + 2, 200);
    if (cause.find("after backslash") != std::string::npos) cause = "a backslash starts an escape; write / in paths";
    const std::string_view line = text_.substr(line_start, text_.find('\n', line_start) - line_start);
    throw InputError(fmt::format("{}:{}:{}: not valid JSON: {}\n  {}\nMend the syntax at or just before that place.",
                                 origin_, std::ranges::count(before, '\n') + 1, before.size() - line_start + 1, cause,
                                 trim(line).substr(0, 160)));
  }

 private:
  struct Container {
    bool is_object;
    Json::Array items;
    Json::Object members;
    std::string key;
    std::set<std::string> keys;
  };

  std::string path() const {
    std::string text;
    for (const auto& level : open_) {
      text += level.is_object ? (text.empty() ? "" : ".") + level.key : fmt::format("[{}]", level.items.size());
    }
    return text;
  }

  bool open(bool is_object) {
    if (open_.size() == max_depth) {
      throw InputError(fmt::format("{}: brackets are nested deeper than the limit of {} levels", origin_, max_depth));
    }
    open_.push_back({is_object});
    return true;
  }

  bool close() {
    Container done = std::move(open_.back());
    open_.pop_back();
    return done.is_object ? put(std::move(done.members)) : put(std::move(done.items));
  }

  bool put(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().is_object) {
      open_.back().members.emplace_back(std::move(open_.back().key), std::move(value));
    } else if (open_.back().items.size() == max_items) {
      throw InputError(
          fmt::format("{}: {}: the list passes the limit of {}", origin_, path(), count_of(max_items, "item")));
    } else {
      open_.back().items.push_back(std::move(value));
    }
    return true;
  }

  std::string_view text_;
  const std::string& origin_;
  bool unique_keys_;
  std::vector<Container> open_;
  Json root_;
};

// Prints a tree as the library does, without copying it into one of the library's. That prints only floats and the
// strings that need escapes.
class Printer {
 public:
  explicit Printer(std::optional<int> indent) : indent_(indent) {}

  std::string take() { return std::move(text_); }

  void print(const Json& json) {
    std::visit([this](const auto& value) { print_value(value); }, json.data());
  }

 private:
  void print_value(std::nullptr_t) { text_ += "null"; }
  void print_value(bool value) { text_ += value ? "true" : "false"; }
  void print_value(std::int64_t value) { text_ += std::to_string(value); }
  void print_value(std::uint64_t value) { text_ += std::to_string(value); }
  void print_value(double value) { text_ += nlohmann::json(value).dump(); }

  void print_value(const std::string& value) {
    if (std::ranges::all_of(value, needs_no_escape)) {
      ((text_ += '"') += value) += '"';
    } else {
      text_ += nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
  }

  void print_value(const Json::Array& items) {
    open('[');
    for (const Json& item : items) {
      begin_item(&item == &items.front());
      print(item);
    }
    close(']', items.empty());
  }

  // A key that is there twice has its first place and its last value.
  void print_value(const Json::Object& members) {
    open('{');
    for (const auto& member : members) {
      const auto has_key = [&](const auto& other) { return other.first == member.first; };
      if (std::any_of(members.data(), &member, has_key)) continue;
      begin_item(&member == &members.front());
      print_value(member.first);
      text_ += indent_ ? ": " : ":";
      print(std::find_if(members.rbegin(), members.rend(), has_key)->second);
    }
    close('}', members.empty());
  }

  void open(char bracket) {
    text_ += bracket;
    ++depth_;
  }

  void begin_item(bool is_first) {
    if (!is_first) text_ += ',';
    break_line();
  }

  void close(char bracket, bool is_empty) {
    --depth_;
    if (!is_empty) break_line();
    text_ += bracket;
  }

  void break_line() {
    if (indent_) (text_ += '\n').append(depth_ * *indent_, ' ');
  }

  std::optional<int> indent_;
  std::size_t depth_ = 0;
  std::string text_;
};

}  // namespace

Json::Json() = default;
Json::Json(bool value) : data_(value) {}
Json::Json(double value) : data_(value) {}
Json::Json(std::string value) : data_(std::move(value)) {}
Json::Json(const char* value) : data_(std::string(value)) {}
Json::Json(Array value) : data_(std::move(value)) {}
Json::Json(Object value) : data_(std::move(value)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

const Json* Json::find(std::string_view key) const {
  if (const auto* members = get_if<Object>()) {
    for (const auto& [name, value] : *members) {
      if (name == key) return &value;
    }
  }
  return nullptr;
}

Json& Json::add(std::string key, Json value) {
  if (get_if<Object>() == nullptr) data_ = Object{};
  std::get<Object>(data_).emplace_back(std::move(key), std::move(value));
  return *this;
}

std::string Json::dump(std::optional<int> indent) const {
  Printer printer(indent);
  printer.print(*this);
  return printer.take();
}

Json Json::parse(std::string_view text, const std::string& origin) {
  if (trim(text).empty()) throw InputError(fmt::format("{}: the file is empty; it should hold JSON", origin));
  TreeBuilder builder(text, origin, /*unique_keys=*/true);
  nlohmann::json::sax_parse(without_trailing_commas(text), &builder, nlohmann::json::input_format_t::json,
                            /*strict=*/true, /*ignore_comments=*/true);
  return builder.take();
}

Json Json::parse_data(std::string_view text, const std::string& origin) {
  if (trim(text).empty()) throw InputError(fmt::format("{}: the file is empty; it should hold JSON", origin));
  const std::string plain = without_non_finite(text);
  TreeBuilder builder(plain, origin, /*unique_keys=*/false);
  nlohmann::json::sax_parse(plain, &builder);
  return builder.take();
}

}  // namespace cltune
