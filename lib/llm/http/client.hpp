#pragma once

#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "llm/http/address.hpp"

namespace kf {

struct HttpRequest {
  Address address;
  std::vector<std::string> headers;  ///< "Name: value"
  std::string body;
  double silence_limit_s = 0;
};

struct HttpResponse {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< The names are in lower case.
  std::string error_body;                      ///< The start of the body, if the status is not 2xx.
  std::string broken;                          ///< Why the transfer did not finish; empty if it did.

  bool is_success() const { return status >= 200 && status < 300; }
  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

struct CurlApi;

/// libcurl, loaded at run time so that hosts without a model pay nothing for it. Safe to share between
/// threads.
class HttpClient {
 public:
  /// Throws Error(missing) without libcurl.
  HttpClient();

  /// Gives the body of a 2xx response to `on_data` as it arrives, until that returns false. Follows no
  /// redirect, which would take the key elsewhere. Throws Error(cancelled) on `stop`.
  HttpResponse post(const HttpRequest& request, const std::function<bool(std::string_view)>& on_data,
                    const std::stop_token& stop) const;

  /// Seconds from now until an HTTP date; negative if it is none.
  double seconds_until_date(const std::string& date) const;

 private:
  const CurlApi& curl_;
};

}  // namespace kf
