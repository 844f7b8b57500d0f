#include "cli/display.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "core/outcome.hpp"
#include "core/values.hpp"
#include "db/database_file.hpp"
#include "platform/files.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

std::string four_digits(double number) {
  return fmt::format("{:.{}f}", number, number >= 1000 ? 0 : number >= 100 ? 1 : number >= 10 ? 2 : 3);
}

Json argument_json(const Argument& argument, const LaunchPlan& plan) {
  if (const auto* local = std::get_if<LocalArgument>(&argument)) return Json().add("local", local->bytes);
  if (const auto* named = std::get_if<BufferArgument>(&argument)) {
    const BufferPlan& buffer = plan.buffers[named->buffer];
    Json json = Json().add("buffer", buffer.name).add("type", buffer.type_name()).add("size", buffer.elements());
    if (const auto& part = named->part) {
      const std::uint64_t stride = buffer.element_layout().bytes;
      json.add("part", Json::Object{{"offset", part->offset / stride}, {"size", part->bytes / stride}});
    }
    return buffer.image ? json.add("image", buffer.image->extents).add("normalized", buffer.image->normalized) : json;
  }
  if (const auto* sampler = std::get_if<SamplerArgument>(&argument)) {
    return Json().add("sampler", Json::Object{{"address", keyword(sampler->address)},
                                              {"filter", keyword(sampler->filter)},
                                              {"normalized", sampler->normalized}});
  }
  if (const auto* fields = std::get_if<StructArgument>(&argument)) {
    std::string hex;
    for (const char byte : fields->bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return Json().add("struct_bytes", hex);
  }
  const auto& value = std::get<ValueArgument>(argument);
  Json::Array components;
  for (std::size_t k = 0; k < value.type.width; ++k) {
    const std::string text = format_scalar({value.type.scalar, value.bytes.data(), value.type.width}, k);
    components.push_back(text.find('n') != std::string::npos ? Json(text) : Json::parse(text, text));  // nan, inf
  }
  return Json().add(name_of(value.type), components.size() == 1 ? components.front() : Json(components));
}

}  // namespace

void say(const std::string& line) {
  const std::string shown = printable(line, /*keep_lines=*/true) + '\n';
  std::fwrite(shown.data(), 1, shown.size(), stdout);
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw InputError("cannot write the output: " + system_message());
}

void say_json(const Json& json) { say(json.dump(2)); }

void deliver(const std::string& bytes, const std::string& file, Readers readers, bool as_json, Json facts,
             const std::string& contents) {
  const bool print = file == "-";
  if (!print) db::write_over_database(file, bytes, readers);
  if (as_json) {
    say_json(facts.add("bytes", bytes.size()).add(print ? "text" : "file", print ? bytes : file));
  } else if (!print) {
    say(fmt::format("Wrote {}: {}, {}", file, contents, format_bytes(static_cast<double>(bytes.size()))));
  } else if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) {
    throw InputError("cannot write the output: " + system_message());
  }
}

std::string counts_text(const std::map<Status, std::size_t>& counts) {
  std::string text;
  for (const auto& [status, count] : counts)
    text += (text.empty() ? "" : ", ") + with_commas(count) + " " + keyword(status);
  return text;
}

std::string heading(const std::string& space, const std::string& device, const Problem& problem, CacheMode cache) {
  return fmt::format("{} on {}{}, {} cache", space, device, problem.empty() ? "" : ", " + to_text(problem),
                     keyword(cache));
}

std::string format_time(double ms) {
  if (ms < 1) return four_digits(ms * 1000) + " us";
  return ms < 1000 ? four_digits(ms) + " ms" : four_digits(ms / 1000) + " s";
}

std::string format_rate(std::optional<double> rate) { return rate ? four_digits(*rate) : ""; }

std::string format_figure(std::optional<double> figure) { return figure ? fmt::format("{:.4g}", *figure) : ""; }

std::string format_energy(std::optional<double> energy_mj) {
  if (!energy_mj) return "";
  std::string text = format_time(*energy_mj);
  text.back() = 'J';
  return text;
}

Json with_coverage(Json json, std::optional<Coverage> coverage) {
  json.add("coverage",
           coverage ? Json(Json::Object{{"measured", coverage->measured}, {"valid", coverage->valid}}) : Json());
  return json;
}

std::string indented(const std::string& text, const std::string& prefix, std::size_t most_lines) {
  std::vector<std::string> lines = split(text.substr(0, text.find_last_not_of('\n') + 1), '\n');
  if (lines.size() > most_lines + 1) {
    const std::string rest = fmt::format("... and {} more lines", lines.size() - most_lines);
    lines.resize(most_lines);
    lines.push_back(rest);
  }
  return prefix + join(lines, "\n" + prefix);
}

std::string describe(const StepPlan& step) {
  std::string text = step.kernel;
  if (step.kind == StepKind::kernel) {
    text += fmt::format("  global {}  local {}", format_sizes(step.global),
                        step.local.empty() ? "(the driver's choice)" : format_sizes(step.local));
  }
  if (step.passes != 1)
    text += step.passes ? fmt::format("  in a loop of {:.0f} passes", *step.passes) : "  in a loop that the data ends";
  return step.timed ? text : text + "  not timed";
}

Json launch_json(const LaunchPlan& plan) {
  Json::Array steps;
  for (const auto& step : plan.chunks.front().steps) {
    Json::Array arguments;
    for (const auto& argument : step.arguments) arguments.push_back(argument_json(argument, plan));
    steps.emplace_back(Json::Object{{"kernel", step.kernel},
                                    {"global", step.global},
                                    {"local", step.local.empty() ? Json() : Json(step.local)},
                                    {"args", arguments}});
    if (step.kind != StepKind::kernel)
      steps.back() = Json().add(step.kind == StepKind::fill ? "fill" : "copy", arguments);
    if (step.passes != 1) steps.back().add("passes", step.passes);
    if (!step.timed) steps.back().add("timed", false);
  }
  return steps;
}

}  // namespace cltune::cli
