#pragma once

#include <stdexcept>

/// Marks what the shared libraries export.
#define CLTUNE_API __attribute__((visibility("default")))

namespace cltune {

/// The base of every exception that cltune throws. what() says where, what, and how to mend it.
class CLTUNE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A space, a file that it names, or an argument is wrong.
class CLTUNE_API InputError : public Error {
 public:
  using Error::Error;
};

/// There is no such OpenCL device, or its driver does not start.
class CLTUNE_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// The database cannot be opened, read or written.
class CLTUNE_API DatabaseError : public Error {
 public:
  using Error::Error;
};

}  // namespace cltune
