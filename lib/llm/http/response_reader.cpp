#include "llm/http/response_reader.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "llm/answer_text.hpp"
#include "task/reading/json_field.hpp"

namespace kf {
namespace {

/// Null if it is none. The parser of users' files is the one that limits depth and keys.
Json parse_object_or_null(std::string_view text) {
  try {
    Json json = parse_user_json(text, "");
    return json.is_object() ? std::move(json) : Json();
  } catch (const Error&) {
    return {};
  }
}

std::string unusable_because(const ChatProgress& progress) {
  const std::string& reason = progress.stop_reason;
  if (reason == "length" || reason == "max_tokens")
    return "the answer was truncated at the token limit; raise the model's max-tokens, or the server's "
           "context";
  if (reason == "model_context_window_exceeded")
    return "the answer was truncated at the end of the model's context";
  if (reason == "refusal" || reason == "content_filter" || !progress.refusal.empty())
    return "the model refused to answer: " + (progress.refusal.empty() ? reason : progress.refusal);
  if (reason == "tool_calls" || reason == "function_call" || reason == "tool_use" || reason == "pause_turn")
    return fmt::format("the model stopped for a tool ({}), and none is offered", reason);
  return "";
}

}  // namespace

std::string server_message(std::string_view body) {
  const Json json = parse_object_or_null(body);
  const Json& error = member_of(json, "error");
  std::string message;
  for (const Json* place :
       {&member_of(error, "message"), &error, &member_of(json, "message"), &member_of(json, "detail")}) {
    if (message.empty()) message = text_in(*place);
  }
  if (message.empty()) message = trim(body);
  std::ranges::replace_if(message, [](unsigned char letter) { return letter < ' '; }, ' ');
  return message;
}

bool ResponseReader::feed(std::string_view piece) {
  if (!wants_more()) return false;
  unread_ += piece;
  if (format_ == Format::unknown) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (unread_.starts_with(byte_order_mark)) unread_.erase(0, byte_order_mark.size());
    unread_.erase(0, unread_.find_first_not_of(" \t\r\n"));
    if (byte_order_mark.starts_with(unread_)) return true;
    format_ = unread_.front() == '{' ? Format::document : Format::events;
  }
  if (format_ == Format::events) read_lines();
  if (unread_.size() + data_.size() + progress_.text.size() + progress_.refusal.size() > largest_answer)
    error_ = fmt::format("the response is larger than the limit of {} bytes", largest_answer);
  return wants_more();
}

void ResponseReader::read_lines() {
  std::size_t start = 0;
  for (std::size_t end = scanned_;
       wants_more() && (end = unread_.find_first_of("\r\n", end)) != std::string::npos; start = ++end) {
    // A line ends with CR, LF or both, and the two may arrive apart.
    if (!(follows_return_ && end == start && unread_[end] == '\n'))
      read_line(std::string_view(unread_).substr(start, end - start));
    follows_return_ = unread_[end] == '\r';
  }
  unread_.erase(0, start);
  scanned_ = unread_.size();
}

void ResponseReader::read_line(std::string_view line) {
  if (line.empty()) {
    read_event();
  } else if (line.starts_with("data:")) {
    data_ += line.substr(5);
    data_ += '\n';
  } else if (line.starts_with("error:")) {  // As older llama.cpp servers write it.
    error_ = "the server reported an error: " + server_message(line.substr(6));
  } else if (stray_.empty() && !line.starts_with(':')) {
    stray_ = line;
  }
}

void ResponseReader::read_event() {
  const std::string data(trim(std::exchange(data_, {})));
  if (data.empty()) return;
  has_events_ = true;
  if (data == "[DONE]") {
    progress_.has_ended = true;
    return;
  }
  const Json event = parse_object_or_null(data);
  if (event.is_null()) {
    // Skipping it could drop a line from the middle of a kernel.
    error_ = "the response is malformed: this is not a JSON object: " + server_message(data);
  } else if (!member_of(event, "error").is_null()) {
    error_ = "the server reported an error: " + server_message(data);
  } else {
    protocol_.read(event, progress_);
  }
}

LlmReply ResponseReader::finish(const std::string& broken) {
  if (wants_more() && format_ == Format::document && broken.empty()) {
    data_ = unread_;
    read_event();
    if (progress_.stop_reason.empty() && !progress_.text.empty()) progress_.stop_reason = "stop";
  } else if (wants_more() && format_ == Format::events) {
    // The last event may lack its blank line; one that is cut off is dropped.
    if (!unread_.empty()) read_line(unread_);
    if (!parse_object_or_null(data_).is_null()) read_event();
  }

  LlmReply reply{.outcome = LlmOutcome::failed, .usage = progress_.usage};
  if (reply.usage.output_tokens <= 1) reply.usage.output_tokens = estimate_tokens(progress_.text);
  const std::string& stop_reason = progress_.stop_reason;
  if (!error_.empty()) {
    reply.reason = error_;
  } else if (stop_reason == "error" || stop_reason == "abort") {
    reply.reason = "the server gave up in the middle of the answer";
  } else if (!stop_reason.empty()) {
    reply.text = progress_.text;
    reply.reason = unusable_because(progress_);
    reply.outcome = reply.reason.empty() ? LlmOutcome::answered : LlmOutcome::unusable;
  } else if (!broken.empty()) {
    reply.reason = "the response broke off: " + broken;
  } else if (format_ == Format::events && has_events_) {
    reply.reason = "the stream ended before the answer did";
  } else {
    const std::string& body = format_ == Format::document ? unread_ : stray_;
    reply.reason =
        body.empty() ? "the response is empty" : "the response holds no answer: " + server_message(body);
  }
  return reply;
}

}  // namespace kf
