#include "base/hash.hpp"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>

#include "base/error.hpp"

namespace kf {

Hasher::Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) {
    fail_internal("OpenSSL offers no SHA-256");
  }
}

void Hasher::update(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Hasher::finish() {
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string sha256(std::string_view bytes) {
  Hasher hasher;
  hasher.update(bytes);
  return hasher.finish();
}

std::string hash_parts(std::initializer_list<std::string_view> parts) {
  Hasher hasher;
  for (const std::string_view part : parts) {
    hasher.update(fmt::format("{}:", part.size()));
    hasher.update(part);
  }
  return hasher.finish();
}

}  // namespace kf
