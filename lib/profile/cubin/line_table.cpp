#include "profile/cubin/bytes.hpp"
#include "profile/cubin/cubin.hpp"

namespace kf {
namespace {

/// Runs one DWARF 2 line program, and keeps the rows of one kernel.
class LineProgram {
 public:
  LineProgram(ByteReader& reader, const std::map<std::uint64_t, std::string_view>& owners,
              std::string_view symbol, std::vector<LineRow>& rows)
      : reader_(reader), owners_(owners), symbol_(symbol), rows_(rows) {}

  void run() {
    const auto length = reader_.read<std::uint32_t>();
    const std::size_t end = reader_.offset() + length;
    read_header();
    while (reader_.offset() < end) step(reader_.read<std::uint8_t>());
  }

 private:
  enum Opcode : std::uint8_t {
    extended,
    copy,
    advance,
    advance_line,
    set_file,
    constant_advance = 8,
    fixed_advance
  };
  enum Extension : std::uint8_t { end_sequence = 1, set_address, nvidia_inlined_call = 0x90 };

  void read_header() {
    if (const auto version = reader_.read<std::uint16_t>(); version > 3)
      fail_missing("the line table has DWARF version {}", version);
    const auto length = reader_.read<std::uint32_t>();
    ByteReader header(reader_.take(length));
    address_unit_ = header.read<std::uint8_t>();
    header.take(1);
    line_base_ = header.read<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse): it is signed.
    line_range_ = std::max<int>(1, header.read<std::uint8_t>());
    operand_counts_ = header.take(header.read<std::uint8_t>() - 1);
    while (!header.text().empty()) {
    }
    for (std::string_view name; !(name = header.text()).empty();) {
      files_.push_back(name.substr(name.rfind('/') + 1));
      for (int field = 0; field < 3; ++field) header.leb128();
    }
  }

  void step(int opcode) {
    const int first_special = static_cast<int>(operand_counts_.size()) + 1;
    if (opcode >= first_special) {
      state_.address += (opcode - first_special) / line_range_ * address_unit_;
      state_.line += line_base_ + ((opcode - first_special) % line_range_);
      return emit();
    }
    switch (opcode) {
      case extended:
        return extend();
      case copy:
        return emit();
      case advance:
        state_.address += static_cast<std::uint64_t>(reader_.leb128()) * address_unit_;
        return;
      case advance_line:
        state_.line += static_cast<std::int32_t>(reader_.leb128(true));
        return;
      case set_file:
        file_ = reader_.leb128();
        return;
      case constant_advance:
        state_.address += (255 - first_special) / line_range_ * address_unit_;
        return;
      case fixed_advance:
        state_.address += reader_.read<std::uint16_t>();
        return;
      default:
        for (int operand = 0; operand < operand_counts_[opcode - 1]; ++operand) reader_.leb128();
    }
  }

  void extend() {
    const std::int64_t length = reader_.leb128();
    const auto owner = owners_.find(reader_.offset() + 1);
    ByteReader body(reader_.take(length));
    const auto kind = body.read<std::uint8_t>();
    if (kind == set_address) is_wanted_ = owner != owners_.end() && owner->second == symbol_;
    if (kind == nvidia_inlined_call) state_.caller = body.leb128();
    if (kind != end_sequence) return;
    state_ = {.line = 1};
    file_ = 1;
  }

  void emit() {
    if (!is_wanted_) return;
    LineRow row = state_;
    if (file_ - 1 < files_.size()) row.file = files_[file_ - 1];
    if (row.caller > rows_.size()) row.caller = 0;
    rows_.push_back(row);
  }

  ByteReader& reader_;
  const std::map<std::uint64_t, std::string_view>& owners_;
  std::string_view symbol_;
  std::vector<LineRow>& rows_;
  int address_unit_ = 1;
  int line_base_ = 0;
  int line_range_ = 1;
  std::string_view operand_counts_;
  std::vector<std::string_view> files_;
  LineRow state_{.line = 1};
  std::size_t file_ = 1;
  bool is_wanted_ = false;
};

}  // namespace

std::vector<LineRow> read_line_table(const Cubin& cubin, std::string_view symbol) {
  const auto owners = cubin.relocations(".debug_line");
  std::vector<LineRow> rows;
  for (ByteReader reader(cubin.section(".debug_line")); !reader.is_done();)
    LineProgram(reader, owners, symbol, rows).run();
  return rows;
}

}  // namespace kf
