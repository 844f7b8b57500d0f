/* Uses every function of release 0.1's C interface. `look_up_c SPACE N` prints the match, the options and the steps. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cltune/runtime.h>

#define REQUIRE(condition) require(condition, #condition)

static void require(bool holds, const char* condition) {
  if (holds) return;
  fprintf(stderr, "%s does not hold (%s)\n", condition, cltune_error_message());
  exit(1);
}

static cltune_code read_parameter(const cltune_winner* winner, const cltune_parameter* parameter) {
  bool flag = false;
  int64_t integer = 0;
  double number = 0;
  const char* text = NULL;
  switch (parameter->type) {
    case CLTUNE_TYPE_BOOL: return cltune_get_bool(winner, parameter->name, &flag);
    case CLTUNE_TYPE_INT: return cltune_get_int(winner, parameter->name, &integer);
    case CLTUNE_TYPE_DOUBLE: return cltune_get_double(winner, parameter->name, &number);
    default: return cltune_get_string(winner, parameter->name, &text);
  }
}

int main(int argc, char** argv) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cltune_database* database = NULL;
  const cltune_winner* winner = NULL;
  const cltune_winner* by_name = NULL;
  const char* absent = "absent.cl";
  bool matches = false;
  size_t bytes = 0;
  REQUIRE(argc == 3);
  const cltune_size size = {"n", strtol(argv[2], NULL, 10)};
  REQUIRE(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
  REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);

  REQUIRE(cltune_open("absent.db", &database) == CLTUNE_DATABASE_ERROR);
  REQUIRE(cltune_open(NULL, &database) == CLTUNE_OK);
  REQUIRE(cltune_ignore_imports(database) == CLTUNE_OK && cltune_refresh(database) == CLTUNE_OK);
  REQUIRE(cltune_best(database, "absent", device, NULL, 0, CLTUNE_CACHE_WARM, &winner) == CLTUNE_NO_MATCH);
  REQUIRE(cltune_best(database, argv[1], device, &size, 1, CLTUNE_CACHE_ANY, &winner) == CLTUNE_OK);
  REQUIRE(cltune_best_by_name(database, argv[1], winner->device, &size, 1, CLTUNE_CACHE_COLD, &by_name) == CLTUNE_OK);
  cltune_close(database);

  REQUIRE(by_name->match == CLTUNE_MATCH_EXACT && strcmp(by_name->options, winner->options) == 0);
  REQUIRE(winner->verified && *winner->time_ms > 0 && winner->cache == CLTUNE_CACHE_COLD && *winner->origin == '\0');
  REQUIRE(winner->size_count == 1 && winner->sizes[0].value == size.value && winner->parameter_count > 0);
  for (size_t k = 0; k < winner->parameter_count; ++k)
    REQUIRE(read_parameter(winner, &winner->parameters[k]) == CLTUNE_OK);
  REQUIRE(cltune_buffer_bytes(winner, "absent", &bytes) == CLTUNE_INPUT_ERROR);
  REQUIRE(cltune_matches_source(winner, winner->source, &matches) == CLTUNE_OK && matches);
  REQUIRE(cltune_matches_files(winner, &absent, 1, NULL, 0, &matches) == CLTUNE_INPUT_ERROR);

  printf("%s\n%s\n", cltune_match_name(winner->match), winner->options);
  for (const cltune_step* step = winner->steps; step != winner->steps + winner->step_count; ++step) {
    REQUIRE(step->dimensions > 0 && (step->local == NULL || step->global[0] % step->local[0] == 0));
    REQUIRE(step->local_argument_count == 0 || step->local_arguments[0].bytes > 0);
    printf("%s %zu\n", step->kernel, step->global[0]);
  }
  cltune_free_winner(winner);
  cltune_free_winner(by_name);
  return 0;
}
