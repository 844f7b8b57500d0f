// The instructions that compute registers from registers.

#include "ptx.hpp"

namespace stand_in {
namespace {

__extension__ using Wide = __int128;

// Stores `compute` of the second, third, fourth and fifth operands in the first.
template <class Compute>
Action computing(const Instruction& in, Compute compute) {
  return [compute, to = in.slot(0), a = in.slot(1), b = in.slot(2), c = in.slot(3), d = in.slot(4)](Thread& thread) {
    if constexpr (std::is_invocable_v<Compute, Word>)
      thread[to] = compute(thread[a]);
    else if constexpr (std::is_invocable_v<Compute, Word, Word>)
      thread[to] = compute(thread[a], thread[b]);
    else if constexpr (std::is_invocable_v<Compute, Word, Word, Word>)
      thread[to] = compute(thread[a], thread[b], thread[c]);
    else
      thread[to] = compute(thread[a], thread[b], thread[c], thread[d]);
  };
}

Rounding rounding_of(const Instruction& in) {
  if (in.has("rz") || in.has("rzi")) return Rounding::to_zero;
  if (in.has("rm") || in.has("rmi")) return Rounding::down;
  return in.has("rp") || in.has("rpi") ? Rounding::up : Rounding::nearest;
}

double saturated(double value) { return value > 0 ? std::min(value, 1.0) : 0; }

Wide value_of(Type type, Word word) {
  return type.is_signed ? Wide{static_cast<std::int64_t>(type.extended(word))} : Wide{type.low_bits(word)};
}

Word clamped(Type type, Wide value) {
  const Wide end = Wide{1} << (type.bits - (type.is_signed ? 1 : 0));
  return static_cast<Word>(std::clamp<Wide>(value, type.is_signed ? -end : 0, end - 1));
}

Action float_arithmetic(const Instruction& in, Type type) {
  using Function = double (*)(double, double, double);
  static const std::map<std::string, Function> functions{
      {"add", [](double a, double b, double) { return a + b; }},
      {"sub", [](double a, double b, double) { return a - b; }},
      {"mul", [](double a, double b, double) { return a * b; }},
      {"div", [](double a, double b, double) { return a / b; }},
      {"fma", [](double a, double b, double c) { return std::fma(a, b, c); }},
      {"min", [](double a, double b, double) { return std::isnan(a) || b < a ? b : a; }},
      {"max", [](double a, double b, double) { return std::isnan(a) || b > a ? b : a; }},
      {"copysign", [](double a, double b, double) { return std::copysign(b, a); }},
      {"abs", [](double a, double, double) { return std::abs(a); }},
      {"neg", [](double a, double, double) { return -a; }},
      {"rcp", [](double a, double, double) { return 1 / a; }},
      {"sqrt", [](double a, double, double) { return std::sqrt(a); }},
      {"rsqrt", [](double a, double, double) { return 1 / std::sqrt(a); }},
      {"ex2", [](double a, double, double) { return std::exp2(a); }},
      {"lg2", [](double a, double, double) { return std::log2(a); }},
      {"sin", [](double a, double, double) { return std::sin(a); }},
      {"cos", [](double a, double, double) { return std::cos(a); }},
      {"tanh", [](double a, double, double) { return std::tanh(a); }}};
  const auto found = functions.find(in.name == "mad" ? "fma" : in.name);
  const bool has_third = in.operands.size() > 3 && found != functions.end() && found->first != "fma";
  if (found == functions.end() || has_third || in.has("NaN") || in.has("relu")) return nullptr;
  return computing(in, [type, function = found->second, rounding = rounding_of(in), saturates = in.has("sat")](
                           Word a, Word b, Word c) {
    const auto lane = [&](int shift) {
      const double value = function(type.number(a >> shift), type.number(b >> shift), type.number(c >> shift));
      return type.word(saturates ? saturated(value) : value, rounding) << shift;
    };
    return type.lanes == 1 ? lane(0) : lane(0) | lane(16);
  });
}

Action multiplication(const Instruction& in, Type type) {
  const Word addend = in.name == "mad" ? ~Word{0} : 0;
  if (!in.has("hi"))
    return computing(in, [=](Word a, Word b, Word c) { return type.extended(a) * type.extended(b) + (c & addend); });
  __extension__ using Product = unsigned __int128;
  return computing(in, [=](Word a, Word b, Word c) {
    return static_cast<Word>(static_cast<Product>(value_of(type, a)) * value_of(type, b) >> type.bits) + (c & addend);
  });
}

Action integer_arithmetic(const Instruction& in, Type type) {
  const std::string& name = in.name;
  if (in.has("cc") || in.has("sat") || in.has("relu")) return nullptr;
  if (name == "add") return computing(in, std::plus<Word>());
  if (name == "sub") return computing(in, std::minus<Word>());
  if (name == "neg") return computing(in, std::negate<Word>());
  if (name == "mul" || name == "mad") return multiplication(in, type);
  if (name == "abs") return computing(in, [=](Word a) { return type.is_less(a, 0) ? -a : a; });
  if (name == "min") return computing(in, [=](Word a, Word b) { return type.is_less(a, b) ? a : b; });
  if (name == "max") return computing(in, [=](Word a, Word b) { return type.is_less(a, b) ? b : a; });
  if (name != "div" && name != "rem") return nullptr;
  return computing(in, [=, divides = name == "div"](Word a, Word b) {
    const Wide x = value_of(type, a), y = value_of(type, b);
    return static_cast<Word>(y == 0 ? -1 : divides ? x / y : x % y);
  });
}

Word permuted(Word low, Word high, Word selectors) {
  const Word bytes = high << 32 | single.low_bits(low);
  Word result = 0;
  for (int k = 0; k < 4; ++k, selectors >>= 4) {
    const Word byte = bytes >> 8 * (selectors & 7) & 0xff;
    result |= ((selectors & 8) == 0 ? byte : (byte >> 7) * 0xff) << 8 * k;
  }
  return result;
}

Action bit_operation(const Instruction& in, Type type) {
  const std::string& name = in.name;
  const auto limited = [](Word count, Word most) { return static_cast<int>(std::min(single.low_bits(count), most)); };
  if (name == "and") return computing(in, std::bit_and<Word>());
  if (name == "or") return computing(in, std::bit_or<Word>());
  if (name == "xor") return computing(in, std::bit_xor<Word>());
  if (name == "not") return computing(in, std::bit_not<Word>());
  if (name == "popc") return computing(in, [=](Word a) { return std::popcount(type.low_bits(a)); });
  if (name == "clz") return computing(in, [=](Word a) { return std::countl_zero(type.low_bits(a)) + type.bits - 64; });
  if (name == "shl") return computing(in, [=](Word a, Word b) { return static_cast<Word>(Wide{a} << limited(b, 64)); });
  if (name == "shr")
    return computing(in, [=](Word a, Word b) { return static_cast<Word>(value_of(type, a) >> limited(b, 64)); });
  if (name == "prmt" && in.modifiers.size() == 1) return computing(in, permuted);
  if (name == "shf") {
    return computing(in, [=, wraps = in.has("wrap"), is_left = in.has("l")](Word low, Word high, Word count) {
      const int shift = limited(wraps ? count & 31 : count, 32);
      return (high << 32 | single.low_bits(low)) >> (is_left ? 32 - shift : shift);
    });
  }
  if (name == "bfe") {
    return computing(in, [=](Word a, Word start, Word length) {
      const Type field{limited(length & 255, 64), type.is_signed};
      return field.bits == 0 ? 0 : field.extended(static_cast<Word>(value_of(type, a) >> limited(start & 255, 64)));
    });
  }
  if (name != "bfi") return nullptr;
  return computing(in, [=](Word field, Word into, Word start, Word length) {
    const int shift = limited(start & 255, 64);
    const auto mask = static_cast<Word>(((Wide{1} << limited(length & 255, 64)) - 1) << shift);
    return (into & ~mask) | (static_cast<Word>(Wide{field} << shift) & mask);
  });
}

Action comparison(const Instruction& in, Type type) {
  // The outcomes for which each comparison holds.
  enum : unsigned { less = 1, equal = 2, more = 4, unordered = 8 };
  static const std::map<std::string, unsigned> outcomes{{"eq", equal},
                                                        {"ne", less | more},
                                                        {"lt", less},
                                                        {"le", less | equal},
                                                        {"gt", more},
                                                        {"ge", more | equal},
                                                        {"lo", less},
                                                        {"ls", less | equal},
                                                        {"hi", more},
                                                        {"hs", more | equal},
                                                        {"num", less | equal | more},
                                                        {"nan", unordered}};
  const std::string& relation = in.modifiers.front();
  const bool or_unordered = relation.ends_with('u');
  const auto found = outcomes.find(or_unordered ? relation.substr(0, 2) : relation);
  if (found == outcomes.end() || in.operands.size() != 3 || in.operands[0].slots.size() != 1 || type.lanes != 1)
    return nullptr;
  return computing(in, [type, wanted = found->second | (or_unordered ? unordered : 0U)](Word a, Word b) {
    if (!type.is_float()) return (wanted & (type.is_less(a, b) ? less : type.is_less(b, a) ? more : equal)) != 0;
    const double x = type.number(a), y = type.number(b);
    return (wanted & (x < y ? less : x > y ? more : x == y ? equal : unordered)) != 0;
  });
}

Action float_test(const Instruction& in, Type type) {
  if (in.has("finite")) return computing(in, [=](Word a) { return std::isfinite(type.number(a)); });
  if (in.has("infinite")) return computing(in, [=](Word a) { return std::isinf(type.number(a)); });
  if (!in.has("number") && !in.has("notanumber")) return nullptr;
  return computing(in, [=, wanted = in.has("notanumber")](Word a) { return std::isnan(type.number(a)) == wanted; });
}

Action conversion(const Instruction& in, Type to, Type from) {
  const Rounding rounding = rounding_of(in);
  const bool saturates = in.has("sat");
  const bool is_whole = in.has("rni") || in.has("rzi") || in.has("rmi") || in.has("rpi");
  if (in.has("relu") || in.has("satfinite") || in.has("pack")) return nullptr;
  if (!to.is_float() && !from.is_float()) {
    return computing(
        in, [=](Word a) { return saturates ? clamped(to, value_of(from, a)) : to.extended(from.extended(a)); });
  }
  const auto converted = [=](Word a) {
    double value = from.is_float() ? from.number(a) : static_cast<double>(value_of(from, a));
    if (is_whole) value = whole_number(value, rounding);
    if (to.is_float()) return to.word(saturates ? saturated(value) : value, rounding);
    return std::isnan(value) ? 0 : clamped(to, static_cast<Wide>(std::clamp(value, -0x1p64, 0x1p64)));
  };
  if (to.lanes == 1) return computing(in, converted);
  return computing(in, [=](Word high, Word low) { return converted(high) << 16 | converted(low); });
}

Action movement(const Instruction& in, Type type) {
  // A kernel that spins on the clock gives up after a few turns, since the host cannot act during a launch.
  constexpr Word ticks_per_read = 1 << 20;
  if (in.slot(1) == clock)
    return [to = in.slot(0)](Thread& thread) { thread[to] = thread.reach->clock += ticks_per_read; };
  const std::vector<unsigned>&to = in.operands.at(0).slots, &from = in.operands.at(1).slots;
  if (to.size() == from.size()) return computing(in, [offset = in.operands[1].offset](Word a) { return a + offset; });
  return [to, from, part = Type{type.bits / static_cast<int>(to.size() * from.size())}](Thread& thread) {
    Word whole = from.size() == 1 ? thread[from[0]] : 0;
    for (std::size_t k = 0; k < from.size(); ++k) whole |= part.low_bits(thread[from[k]]) << k * part.bits;
    for (std::size_t k = 0; k < to.size(); ++k) thread[to[k]] = whole >> k * part.bits;
  };
}

}  // namespace

Action decode_arithmetic(const Instruction& in) {
  const Type type = in.types.front();
  if (in.name == "cvt") return in.types.size() == 2 ? conversion(in, type, in.types[1]) : nullptr;
  if (in.types.size() != 1) return nullptr;
  if (in.name == "mov") return movement(in, type);
  if (in.name == "selp")
    return computing(in, [](Word a, Word b, Word is_first) { return (is_first & 1) != 0 ? a : b; });
  if (in.name == "setp") return comparison(in, type);
  if (in.name == "testp") return float_test(in, type);
  if (type.is_float()) return float_arithmetic(in, type);
  const Action action = bit_operation(in, type);
  return action ? action : integer_arithmetic(in, type);
}

}  // namespace stand_in
