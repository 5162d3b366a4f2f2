#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace advgpu::cli {

/// Breaks a flag's description into lines, which CLI11 then indents, so the help fits 100 columns.
class WrappedHelp : public CLI::Formatter {
 public:
  std::string make_option_desc(const CLI::Option* option) const override {
    const std::size_t width = 100 - get_column_width();
    std::string text = option->get_description();
    for (std::size_t line = 0; text.size() - line > width;) {
      std::size_t end = text.find('\n', line);
      if (end > line + width) end = text.rfind(' ', line + width);
      if (end == text.npos || end < line) break;
      text[end] = '\n';
      line = end + 1;
    }
    return text;
  }
};

}  // namespace advgpu::cli
