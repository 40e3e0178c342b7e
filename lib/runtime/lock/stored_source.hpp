#pragma once

#include <map>
#include <string>

#include "task/candidate.hpp"
#include "task/reading/json_field.hpp"

namespace kf {

/// A candidate's text with every header of the user's that it reaches, so that it needs no other file.
struct StoredSource {
  std::string name;
  std::string text;
  /// By file name. Each #include of one is spelled as that name in quotes.
  std::map<std::string, std::string> headers;

  /// The name and a hash of the contents, such as "softmax.cu@3f9a01c2".
  std::string id() const;
  bool operator==(const StoredSource&) const = default;
};

StoredSource store_source(const SourceText& source, const Task& task);
/// Throws bad_input as Candidate::parse does.
Candidate revive(const StoredSource& stored, const Task& task, Language language);

/// Texts become lists of lines, so that a change to one line is a change to one line of the file.
Json source_to_json(const StoredSource& source);
StoredSource source_from_json(const JsonField& field);

}  // namespace kf
