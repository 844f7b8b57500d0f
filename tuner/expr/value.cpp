#include "expr/value.hpp"

#include <fmt/format.h>

#include <array>

#include "expr/limits.hpp"
#include "support/text.hpp"

namespace cltune::expr {
namespace {

void append_quoted(std::string& out, const std::string& text) {
  const bool double_quotes = text.find('\'') != std::string::npos && text.find('"') == std::string::npos;
  const char quote = double_quotes ? '"' : '\'';
  out += quote;
  for (const char c : text) {
    if (c == quote || c == '\\') {
      out += {'\\', c};
    } else if (const std::size_t k = std::string_view("\n\r\t").find(c); k != std::string_view::npos) {
      out += {'\\', "nrt"[k]};
    } else if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
      out += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += quote;
}

void append_repr(std::string& out, const Value& value) {
  switch (value.kind()) {
    case Value::Kind::boolean: out += value.boolean() ? "True" : "False"; return;
    case Value::Kind::integer: out += fmt::format("{}", value.integer()); return;
    case Value::Kind::floating: out += format_float(value.floating()); return;
    case Value::Kind::string: append_quoted(out, value.string()); return;
    case Value::Kind::list: break;
  }
  out += '[';
  const char* separator = "";
  for (const Value& item : value.list()) {
    out += std::exchange(separator, ", ");
    if (out.size() > max_length) {
      out += "...";
      break;
    }
    append_repr(out, item);
  }
  out += ']';
}

}  // namespace

bool truthy(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::boolean: return value.boolean();
    case Value::Kind::integer: return value.integer() != 0;
    case Value::Kind::floating: return value.floating() != 0;
    case Value::Kind::string: return !value.string().empty();
    case Value::Kind::list: break;
  }
  return !value.list().empty();
}

double to_double(const Value& value) {
  if (value.is_integral()) return static_cast<double>(value.integral());
  if (value.kind() == Value::Kind::floating) return value.floating();
  throw Error("expected a number, not a " + type_name(value));
}

Integer to_integer(const Value& value, const char* what) {
  if (value.is_integral()) return value.integral();
  std::string message = std::string(what) + " must be an integer, not a " + type_name(value);
  if (value.is_number()) message += " ('/' always gives a float; '//' and int() give integers)";
  throw Error(message);
}

std::string type_name(const Value& value) {
  static constexpr std::array names{"bool", "int", "float", "str", "list"};
  return names.at(static_cast<std::size_t>(value.kind()));
}

std::string repr(const Value& value) {
  std::string text;
  append_repr(text, value);
  return text;
}

std::string str(const Value& value) { return value.kind() == Value::Kind::string ? value.string() : repr(value); }

}  // namespace cltune::expr
