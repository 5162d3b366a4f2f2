// The exceptions that the library throws.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "advgpu/export.hpp"

namespace advgpu {

/// An option that an error's message names.
struct Mention {
  std::string_view name;  ///< The member's name in C++, such as "clean_epochs".
  /// The value that the message advises, as C++ source: true, 0, ',', "2" or GraphFormat::matrix.
  /// It is empty if the message only names the option.
  std::string_view value;
};

/// Returns a marked option, to be put into the message of an Error. The marks are zero bytes, which
/// no file name or quoted text holds, so nothing else in a message is ever taken for an option.
inline std::string mention(std::string_view name, std::string_view value = {}) {
  return std::string(1, '\0').append(name).append(1, '=').append(value).append(1, '\0');
}

/// The base of every exception that the library throws itself. what() names the cause, and spells
/// options as C++ does.
class ADVGPU_API Error : public std::runtime_error {
 public:
  explicit Error(std::string_view marked)
      : std::runtime_error(respell(marked, in_cpp)), marked_(marked) {}

  /// The message for a program that has its own names for the options. `spell` takes a Mention and
  /// returns the std::string that stands for it.
  template <typename Spell>
  std::string message(Spell spell) const {
    return respell(marked_, spell);
  }

  /// The C++ names of the options in the message, in the order in which it names them.
  std::vector<std::string> options() const {
    std::vector<std::string> names;
    message([&](Mention option) { return names.emplace_back(option.name); });
    return names;
  }

  /// The message with its marks, for use within another Error's message.
  const std::string& marked() const { return marked_; }

 private:
  static std::string in_cpp(Mention option) {
    return std::string(option.name).append(option.value.empty() ? "" : " = ").append(option.value);
  }

  template <typename Spell>
  static std::string respell(std::string_view rest, Spell spell) {
    std::string text;
    for (;;) {
      const std::size_t start = rest.find('\0');
      const std::size_t equals = rest.find('=', start);
      const std::size_t end = rest.find('\0', equals);
      if (end == rest.npos) return text.append(rest);
      text.append(rest.substr(0, start));
      text.append(spell(Mention{rest.substr(start + 1, equals - start - 1),
                                rest.substr(equals + 1, end - equals - 1)}));
      rest.remove_prefix(end + 1);
    }
  }

  std::string marked_;
};

/// A file, graph or view cannot be used as it is.
class ADVGPU_API InputError : public Error {
 public:
  using Error::Error;
};

/// An option is out of range, or the chosen method would ignore it.
class ADVGPU_API OptionError : public InputError {
 public:
  using InputError::InputError;
};

/// A file cannot be written.
class ADVGPU_API OutputError : public Error {
 public:
  using Error::Error;
};

/// A CUDA call failed.
class ADVGPU_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// The context's device has too little memory.
class ADVGPU_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// Training diverged or collapsed. The message names the option to change.
class ADVGPU_API TrainingError : public Error {
 public:
  using Error::Error;
};

/// The progress callback asked to stop.
class ADVGPU_API Cancelled : public Error {
 public:
  using Error::Error;
};

}  // namespace advgpu
