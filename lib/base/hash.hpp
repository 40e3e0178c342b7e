#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace kf {

/// SHA-256 of data that arrives in pieces.
class Hasher {
 public:
  Hasher();
  void update(std::string_view bytes);
  /// 64 hexadecimal digits. Call once.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view bytes);

/// A key over several parts; moving a boundary between parts changes it.
std::string hash_parts(std::initializer_list<std::string_view> parts);

}  // namespace kf
