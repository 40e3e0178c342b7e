#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace kf {

/// The numbers are those of kf_status and of the command's exit status.
enum class ErrorKind : std::uint8_t {
  bad_input = 2,  ///< The message gives the file, the place and the cause.
  missing = 3,    ///< Something is missing on this machine; the message gives the remedy.
  internal = 4,
  cancelled = 5,
};

/// A failure of the request as a whole. A candidate's failure is a verdict, never an Error.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace kf
