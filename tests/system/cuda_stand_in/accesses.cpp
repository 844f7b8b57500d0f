// The instructions that read and write memory and images. Every access is checked.

#include <cstring>

#include "ptx.hpp"

namespace stand_in {
namespace {

Word window_of(const Instruction& in) {
  return in.has("shared") ? shared_window : in.has("local") ? local_window : in.has("param") ? parameter_window : 0;
}

// A memory operand. Its register may have only 32 bits if the state space has a window.
struct Place {
  Place(const Instruction& in, std::size_t operand)
      : slot(in.slot(operand)), offset(in.operands.at(operand).offset), window(window_of(in)) {}

  char* find(Thread& thread, Word bytes) const {
    const Word address = window != 0 ? window + single.low_bits(thread[slot] + offset) : thread[slot] + offset;
    require((address & (bytes - 1)) == 0, Error::misaligned_address);
    Reach& reach = *thread.reach;
    const Region local{local_window, thread.local};
    for (const Region* region : std::array<const Region*, 3>{&reach.shared, &reach.parameters, &local}) {
      if (region->holds(address, bytes)) return &region->data[address - region->start];
    }
    for (const Region& region : reach.recent) {
      if (region.holds(address, bytes)) return &region.data[address - region.start];
    }
    std::shift_right(reach.recent.begin(), reach.recent.end(), 1);
    const Region& region = reach.recent[0] = reach.region_at(address);
    require(region.holds(address, bytes), Error::illegal_address);
    return &region.data[address - region.start];
  }

  unsigned slot;
  Word offset;
  Word window;
};

Word read(const char* data, Type type) {
  Word word = 0;
  // A size that the compiler knows spares the usual case a call.
  type.bits == 32 ? std::memcpy(&word, data, 4) : std::memcpy(&word, data, type.bytes());
  return type.extended(word);
}

void transfer(Thread& thread, const std::vector<unsigned>& slots, char* data, Type type, bool stores) {
  for (const unsigned slot : slots) {
    if (stores)
      std::memcpy(data, &thread[slot], type.bytes());
    else
      thread[slot] = read(data, type);
    data += type.bytes();
  }
}

Action atomic(const Instruction& in, Type type) {
  using Update = Word (*)(Type, Word, Word, Word);
  static const std::map<std::string, Update> updates{
      {"add",
       [](Type t, Word old, Word a, Word) { return t.is_float() ? t.word(t.number(old) + t.number(a)) : old + a; }},
      {"min", [](Type t, Word old, Word a, Word) { return t.is_less(a, old) ? a : old; }},
      {"max", [](Type t, Word old, Word a, Word) { return t.is_less(old, a) ? a : old; }},
      {"inc", [](Type t, Word old, Word a, Word) { return t.is_less(old, a) ? old + 1 : 0; }},
      {"dec", [](Type t, Word old, Word a, Word) { return old == 0 || t.is_less(a, old) ? a : old - 1; }},
      {"and", [](Type, Word old, Word a, Word) { return old & a; }},
      {"or", [](Type, Word old, Word a, Word) { return old | a; }},
      {"xor", [](Type, Word old, Word a, Word) { return old ^ a; }},
      {"exch", [](Type, Word, Word a, Word) { return a; }},
      {"cas", [](Type t, Word old, Word a, Word b) { return old == t.extended(a) ? b : old; }}};
  const auto found = std::ranges::find_if(updates, [&](const auto& entry) { return in.has(entry.first); });
  const std::size_t first = in.name == "atom" ? 1 : 0;
  if (found == updates.end() || type.lanes != 1 || in.operands.at(first + 1).slots.size() != 1) return nullptr;
  return [=, update = found->second, place = Place(in, first), to = in.slot(0), a = in.slot(first + 1),
          b = in.slot(first + 2)](Thread& thread) {
    char* data = place.find(thread, type.bytes());
    const Word old = read(data, type), updated = update(type, old, thread[a], thread[b]);
    std::memcpy(data, &updated, type.bytes());
    if (first == 1) thread[to] = old;
  };
}

// The nearest pixel of an image in two dimensions.
Action texture_read(const Instruction& in) {
  enum { clamp = 1, border = 3, reads_integers = 1, normalized_coordinates = 2 };
  return [to = in.operands.at(0).slots, from = in.operands.at(1).slots, coordinate = in.types.at(1)](Thread& thread) {
    const auto [image, sampling] = thread.reach->image_of(thread[from[0]]);
    require(sampling.filter == 0, Error::not_supported);
    Word pixel = 0;
    bool is_outside = false;
    for (const int axis : {1, 0}) {
      const int mode = sampling.addressing[axis];
      const bool is_normalized = (sampling.flags & normalized_coordinates) != 0;
      require(!is_normalized || mode == clamp || mode == border, Error::not_supported);
      const Word word = thread[from.at(1 + axis)];
      const auto extent = static_cast<double>(image->extent(axis));
      const double at =
          coordinate.is_float() ? coordinate.number(word) * (is_normalized ? extent : 1) : static_cast<int>(word);
      is_outside |= mode == border && !(at >= 0 && at < extent);
      pixel = pixel * image->extent(axis) + static_cast<Word>(at > 0 ? std::min(at, extent - 1) : 0);
    }
    const Type type = image->channel;
    for (std::size_t k = 0; k < to.size(); ++k) {
      const bool is_stored = !is_outside && k < image->description.channels;
      Word value = is_stored ? read(&image->data[pixel * image->pixel_bytes() + k * type.bytes()], type) : 0;
      if (type.is_float()) {
        value = single.word(type.number(value));
      } else if ((sampling.flags & reads_integers) == 0 && type.bits < 32) {
        const int largest = (1 << (type.bits - (type.is_signed ? 1 : 0))) - 1;
        value = single.word(std::max(static_cast<int>(value) / static_cast<double>(largest), -1.0));
      }
      thread[to[k]] = value;
    }
  };
}

// The first coordinate of a surface counts bytes.
Action surface_access(const Instruction& in, Type type, bool stores) {
  return [=, slots = in.operands.at(stores ? 1 : 0).slots, at = in.operands.at(stores ? 0 : 1).slots,
          traps = in.has("trap"), clamps = in.has("clamp")](Thread& thread) {
    Image& image = *thread.reach->image_of(thread[at[0]]).first;
    const Word bytes = slots.size() * type.bytes(), pitch = image.extent(0) * image.pixel_bytes();
    const int x = static_cast<int>(thread[at.at(1)]), y = static_cast<int>(thread[at.at(2)]);
    require(x % bytes == 0 && bytes <= pitch, Error::misaligned_address);
    const int column = std::clamp(x, 0, static_cast<int>(pitch - bytes));
    const int row = std::clamp(y, 0, static_cast<int>(image.extent(1) - 1));
    const bool is_inside = clamps || (column == x && row == y);
    require(is_inside || !traps, Error::illegal_address);
    std::array<char, 32> nowhere{};
    transfer(thread, slots, is_inside ? &image.data[row * pitch + column] : nowhere.data(), type, stores);
  };
}

}  // namespace

Action decode_access(const Instruction& in) {
  const Type type = in.types.front();
  if (in.name == "atom" || in.name == "red") return atomic(in, type);
  if (in.name == "tex" && in.modifiers.front() == "2d" && type.bits == 32) return texture_read(in);
  if ((in.name == "suld" || in.name == "sust") && in.has("b") && in.has("2d"))
    return surface_access(in, type, in.name == "sust");
  if (in.name == "cvta") {
    return [to = in.slot(0), from = in.slot(1), shift = in.has("to") ? -window_of(in) : window_of(in)](Thread& thread) {
      thread[to] = thread[from] + shift;
    };
  }
  if (in.name != "ld" && in.name != "ldu" && in.name != "st") return nullptr;
  const bool stores = in.name == "st";
  return [=, place = Place(in, stores ? 0 : 1), slots = in.operands.at(stores ? 1 : 0).slots](Thread& thread) {
    transfer(thread, slots, place.find(thread, slots.size() * type.bytes()), type, stores);
  };
}

}  // namespace stand_in
