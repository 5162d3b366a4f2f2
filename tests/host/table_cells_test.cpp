#include "advgpu/table_cells.hpp"

#include <gtest/gtest.h>

#include <string>

namespace advgpu {
namespace {

std::string cell_of(std::string_view text, char separator = '\t') {
  std::string row;
  append_cell(row, text, separator);
  return row;
}

TEST(TableCells, AFormulaGetsAnApostropheThatReadersTakeOff) {
  for (const std::string text :
       {"=1+1", "=", "=A1", "+1+1", "-2+3", "-2-3", "--1", "+A1", "-xfd99", "+1-555-0100",
        "-SUM(A1)", "@SUM(A1)", "+cmd|x!A0", " =1", "\t=1", "\r\n=1"}) {
    EXPECT_TRUE(is_formula(text)) << text;
    for (const std::string& name : {text, "'" + text, "''" + text}) {
      EXPECT_EQ(cell_of(name), "\"'" + name + '"');
      EXPECT_EQ(without_formula_guard("'" + name), name);
    }
  }
}

TEST(TableCells, OrdinaryNamesAreWrittenAsTheyAre) {
  for (const std::string text : {"a=b", "-1", "+4412", "-1.5e-3", "-", "+", "-ing", "-dQw4_w9",
                                 "@alice", "@angular/core", "C++", "'tis", "'", "1+1"}) {
    EXPECT_FALSE(is_formula(text)) << text;
    EXPECT_EQ(cell_of(text), text);
    EXPECT_EQ(without_formula_guard("'" + text), "'" + text);
  }
}

TEST(TableCells, WhatAReaderCouldMistakeIsQuoted) {
  EXPECT_EQ(cell_of(""), R"("")");
  EXPECT_EQ(cell_of("#1"), R"("#1")");
  EXPECT_EQ(cell_of("a,b"), "a,b");
  EXPECT_EQ(cell_of("a;=1+1"), R"("a;=1+1")");
  EXPECT_EQ(cell_of("a,b", ','), R"("a,b")");
  EXPECT_EQ(cell_of(R"(="x")"), R"("'=""x""")");
}

}  // namespace
}  // namespace advgpu
