#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace kf {

/// Keeps keys in the order written, for people who read the output.
using Json = nlohmann::ordered_json;

/// Never fails: bytes that are not UTF-8, as in a compiler's log, become U+FFFD.
std::string dump(const Json& json, int indent = -1);

}  // namespace kf

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(kf::Json& json, const std::optional<T>& value) {
    json = value ? kf::Json(*value) : kf::Json();
  }
  static void from_json(const kf::Json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.get<T>());
  }
};

#define KF_JSON_WRITE_FIELD(field) json[#field] = value.field;
#define KF_JSON_READ_FIELD(field) json.at(#field).get_to(value.field);

/// For kf's own messages, never for users' files. Declare in the header, define in one .cpp file.
#define KF_DECLARE_JSON(Type)                  \
  void to_json(Json& json, const Type& value); \
  void from_json(const Json& json, Type& value)
#define KF_DEFINE_JSON(Type, ...)                                               \
  void to_json(Json& json, const Type& value) {                                 \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(KF_JSON_WRITE_FIELD, __VA_ARGS__)) \
  }                                                                             \
  void from_json(const Json& json, Type& value) {                               \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(KF_JSON_READ_FIELD, __VA_ARGS__))  \
  }                                                                             \
  static_assert(true)
