#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

/// A binary form for passing values between processes of one build. A struct takes part through an overload of
/// `fields(Archive&, Struct&)` in its own namespace; trivially copyable types need none.
namespace cltune::wire {

/// The bytes do not hold a value of the type that was asked for.
class Malformed : public std::runtime_error {
 public:
  Malformed() : std::runtime_error("malformed message") {}
};

/// One traversal serves both directions, so that they cannot drift apart.
template <bool reading>
class Archive {
 public:
  explicit Archive(std::string_view input = {}) : input_(input) {}

  template <class... T>
  void operator()(T&... values) {
    (visit(values), ...);
  }

  std::string take() { return std::move(output_); }

 private:
  void raw(void* data, std::size_t size) {
    if constexpr (reading) {
      if (size > input_.size()) throw Malformed();
      std::memcpy(data, input_.data(), size);
      input_.remove_prefix(size);
    } else {
      output_.append(static_cast<const char*>(data), size);
    }
  }

  std::size_t length(std::uint64_t size) {
    raw(&size, sizeof size);
    if (reading && size > input_.size()) throw Malformed();
    return size;
  }

  template <class T>
  void visit(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      raw(&value, sizeof value);
    } else {
      fields(*this, value);
    }
  }

  void visit(std::string& text) {
    const std::size_t size = length(text.size());
    if (reading) text.resize(size);
    raw(text.data(), size);
  }

  template <class T>
  void visit(std::vector<T>& items) {
    const std::size_t size = length(items.size());
    if (reading) items.resize(size);
    for (auto& item : items) visit(item);
  }

  template <class T>
  void visit(std::optional<T>& value) {
    std::uint8_t present = value.has_value() ? 1 : 0;
    visit(present);
    if (reading && present != 0) value.emplace();
    if (value) visit(*value);
  }

  template <class... T>
  void visit(std::variant<T...>& value) {
    auto index = static_cast<std::uint8_t>(value.index());
    visit(index);
    if (index >= sizeof...(T)) throw Malformed();
    if (std::size_t k = 0; reading) ((k++ == index ? void(value.template emplace<T>()) : void()), ...);
    std::visit([this](auto& held) { this->visit(held); }, value);
  }

  std::string_view input_;
  std::string output_;
};

template <class T>
std::string encode(const T& value) {
  Archive<false> archive;
  archive(const_cast<T&>(value));  // Writing changes nothing.
  return archive.take();
}

/// Throws Malformed.
template <class T>
T decode(std::string_view bytes) {
  T value{};
  Archive<true> archive(bytes);
  archive(value);
  return value;
}

}  // namespace cltune::wire

/// Defines `fields` for an aggregate. The structured binding stops compiling when a member is left out.
#define CLTUNE_WIRE_FIELDS(Struct, ...)                                                   \
  template <class Archive>                                                                \
  void fields(Archive& archive, Struct& whole) { /* NOLINT(bugprone-macro-parentheses) */ \
    auto& [__VA_ARGS__] = whole;                                                          \
    archive(__VA_ARGS__);                                                                 \
  }
