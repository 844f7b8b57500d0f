#pragma once

#include <stdexcept>
#include <string>

#define REQUIRE(...) require(__VA_ARGS__, #__VA_ARGS__)

inline void require(bool holds, const std::string& condition) {
  if (!holds) throw std::logic_error(condition + " does not hold");
}

template <class Thrown, class Action>
bool throws(Action action) {
  try {
    action();
  } catch (const Thrown&) {
    return true;
  }
  return false;
}
