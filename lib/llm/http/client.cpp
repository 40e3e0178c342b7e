#include "llm/http/client.hpp"

#include <curl/curl.h>

#include <array>
#include <ctime>
#include <exception>
#include <memory>

#include "base/clock.hpp"
#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"

// These are also macros that check their arguments, and would rewrite the calls below.
#undef curl_easy_setopt
#undef curl_easy_getinfo

namespace kf {

struct CurlApi {
  CurlApi() {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) fail_missing("libcurl cannot start");
  }

  SharedLibrary library{
      "libcurl.so.4", {}, "openai: and anthropic: models need libcurl 7.68 or later (libcurl4)"};
  KF_IMPORT(curl_global_init);
  KF_IMPORT(curl_getdate);
  KF_IMPORT(curl_easy_init);
  KF_IMPORT(curl_easy_cleanup);
  KF_IMPORT(curl_easy_setopt);
  KF_IMPORT(curl_easy_getinfo);
  KF_IMPORT(curl_easy_strerror);
  KF_IMPORT(curl_slist_append);
  KF_IMPORT(curl_slist_free_all);
  KF_IMPORT(curl_multi_init);
  KF_IMPORT(curl_multi_cleanup);
  KF_IMPORT(curl_multi_add_handle);
  KF_IMPORT(curl_multi_remove_handle);
  KF_IMPORT(curl_multi_perform);
  KF_IMPORT(curl_multi_poll);
  KF_IMPORT(curl_multi_wakeup);
  KF_IMPORT(curl_multi_info_read);
};

namespace {

const CurlApi& load_curl() {
  static const CurlApi curl;
  return curl;
}

/// One request. It runs through a multi handle, since only that can be woken from another thread.
class Transfer {
 public:
  Transfer(const CurlApi& curl, const std::function<bool(std::string_view)>& on_data)
      : curl_(curl),
        on_data_(on_data),
        headers_(nullptr, curl.curl_slist_free_all),
        multi_(curl.curl_multi_init(), curl.curl_multi_cleanup),
        easy_(curl.curl_easy_init(), curl.curl_easy_cleanup) {
    if (!multi_ || !easy_) throw std::bad_alloc();
  }
  ~Transfer() { curl_.curl_multi_remove_handle(multi_.get(), easy_.get()); }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  HttpResponse run(const HttpRequest& request, const std::stop_token& stop) {
    configure(request);
    curl_.curl_multi_add_handle(multi_.get(), easy_.get());
    const std::stop_callback wake(stop, [&] { curl_.curl_multi_wakeup(multi_.get()); });
    for (int running = 1; curl_.curl_multi_perform(multi_.get(), &running) == CURLM_OK && running > 0;) {
      const double left_s = request.silence_limit_s - seconds_since(last_heard_);
      if (left_s <= 0) {
        response_.broken =
            fmt::format("the server was silent for {:g} s (--model-timeout)", request.silence_limit_s);
        return response_;
      }
      curl_.curl_multi_poll(multi_.get(), nullptr, 0, 1 + static_cast<int>(1000 * std::min(left_s, 1.0)),
                            nullptr);
      if (stop.stop_requested()) fail_cancelled();
    }
    if (exception_) std::rethrow_exception(exception_);
    int queued = 0;
    const CURLMsg* message = curl_.curl_multi_info_read(multi_.get(), &queued);
    const CURLcode code = message != nullptr ? message->data.result : CURLE_FAILED_INIT;
    if (code != CURLE_OK && !has_enough_)
      response_.broken = error_[0] != '\0' ? error_.data() : curl_.curl_easy_strerror(code);
    return response_;
  }

 private:
  void configure(const HttpRequest& request) {
    const auto set = [&](CURLoption option, auto value) {
      curl_.curl_easy_setopt(easy_.get(), option, value);
    };
    const auto add_header = [&](const char* line) {
      headers_.reset(curl_.curl_slist_append(headers_.release(), line));
    };
    for (const std::string& header : request.headers) add_header(header.c_str());
    add_header("Expect:");  // Or a large prompt waits a second for a go-ahead that small servers never send.
    set(CURLOPT_URL, request.address.url().c_str());
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_USERAGENT, "kf/" KF_VERSION);
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    set(CURLOPT_POSTFIELDS, request.body.data());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 10L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);  // A model may think for minutes, and routers drop idle connections.
    if (request.address.is_loopback()) set(CURLOPT_PROXY, "");
    // libcurl leaves this variable to its callers.
    if (const auto authorities = environment_value("SSL_CERT_FILE"))
      set(CURLOPT_CAINFO, authorities->c_str());
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_HEADERFUNCTION, &receive<&Transfer::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &receive<&Transfer::take_body>);
    set(CURLOPT_WRITEDATA, this);
  }

  /// No exception may pass through libcurl.
  template <void (Transfer::*take)(std::string_view)>
  static std::size_t receive(char* data, std::size_t /*size*/, std::size_t count, void* self) noexcept {
    auto& transfer = *static_cast<Transfer*>(self);
    transfer.last_heard_ = Clock::now();
    try {
      (transfer.*take)({data, count});
    } catch (...) {
      transfer.exception_ = std::current_exception();
    }
    return transfer.has_enough_ || transfer.exception_ ? 0 : count;
  }

  void take_header(std::string_view line) {
    curl_.curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &response_.status);
    if (const std::size_t colon = line.find(':');
        colon != std::string_view::npos && response_.headers.size() < 200)
      response_.headers[to_lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }

  void take_body(std::string_view piece) {
    constexpr std::size_t longest_error = std::size_t{64} << 10;
    if (response_.is_success()) {
      has_enough_ = !on_data_(piece);
    } else {
      has_enough_ = (response_.error_body += piece).size() > longest_error;
    }
  }

  const CurlApi& curl_;
  const std::function<bool(std::string_view)>& on_data_;
  HttpResponse response_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  Clock::time_point last_heard_ = Clock::now();
  bool has_enough_ = false;
  std::exception_ptr exception_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_;
  std::unique_ptr<CURL, void (*)(CURL*)> easy_;
};

}  // namespace

HttpClient::HttpClient() : curl_(load_curl()) {}

HttpResponse HttpClient::post(const HttpRequest& request,
                              const std::function<bool(std::string_view)>& on_data,
                              const std::stop_token& stop) const {
  if (stop.stop_requested()) fail_cancelled();
  return Transfer(curl_, on_data).run(request, stop);
}

double HttpClient::seconds_until_date(const std::string& date) const {
  const std::time_t time = curl_.curl_getdate(date.c_str(), nullptr);
  return time < 0 ? -1 : std::max(std::difftime(time, std::time(nullptr)), 0.0);
}

}  // namespace kf
