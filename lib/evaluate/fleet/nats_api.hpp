#pragma once

#include <nats/nats.h>

#include <csignal>

#include "base/shared_library.hpp"

namespace kf::fleet {

/// Finds nats.c, whose file name changes with each minor version. Throws Error(missing).
SharedLibrary load_nats_library();

/// Only functions on opaque handles, so that any nats.c from 3.4 on will do: its structs differ by version.
struct NatsApi {
  SharedLibrary library = load_nats_library();
  KF_IMPORT(nats_Open);
  KF_IMPORT(nats_GetLastError);
  KF_IMPORT(natsStatus_GetText);
  KF_IMPORT(natsOptions_Create);
  KF_IMPORT(natsOptions_Destroy);
  KF_IMPORT(natsOptions_SetServers);
  KF_IMPORT(natsOptions_SetName);
  KF_IMPORT(natsOptions_SetUserInfo);
  KF_IMPORT(natsOptions_SetToken);
  KF_IMPORT(natsOptions_SetUserCredentialsFromFiles);
  KF_IMPORT(natsOptions_SetSecure);
  KF_IMPORT(natsOptions_LoadCATrustedCertificates);
  KF_IMPORT(natsOptions_LoadCertificatesChain);
  KF_IMPORT(natsOptions_SetTimeout);
  KF_IMPORT(natsOptions_SetMaxReconnect);
  KF_IMPORT(natsOptions_SetReconnectWait);
  KF_IMPORT(natsOptions_SetPingInterval);
  KF_IMPORT(natsOptions_SetMaxPingsOut);
  KF_IMPORT(natsOptions_SetWriteDeadline);
  KF_IMPORT(natsOptions_SetSendAsap);
  KF_IMPORT(natsOptions_SetFailRequestsOnDisconnect);
  KF_IMPORT(natsOptions_SetErrorHandler);
  KF_IMPORT(natsConnection_Connect);
  KF_IMPORT(natsConnection_Destroy);
  KF_IMPORT(natsConnection_Status);
  KF_IMPORT(natsConnection_GetStats);
  KF_IMPORT(natsConnection_GetLastError);
  KF_IMPORT(natsConnection_GetMaxPayload);
  KF_IMPORT(natsConnection_FlushTimeout);
  KF_IMPORT(natsConnection_Publish);
  KF_IMPORT(natsConnection_PublishRequest);
  KF_IMPORT(natsConnection_Request);
  KF_IMPORT(natsConnection_SubscribeSync);
  KF_IMPORT(natsConnection_QueueSubscribeSync);
  KF_IMPORT(natsSubscription_NextMsg);
  KF_IMPORT(natsSubscription_Unsubscribe);
  KF_IMPORT(natsSubscription_Destroy);
  KF_IMPORT(natsStatistics_Create);
  KF_IMPORT(natsStatistics_GetCounts);
  KF_IMPORT(natsStatistics_Destroy);
  KF_IMPORT(natsMsg_GetSubject);
  KF_IMPORT(natsMsg_GetReply);
  KF_IMPORT(natsMsg_GetData);
  KF_IMPORT(natsMsg_GetDataLength);
  KF_IMPORT(natsMsgHeader_Get);
  KF_IMPORT(natsMsg_Destroy);
};

/// Loads and starts the library, once for the process.
const NatsApi& nats();

/// Goes around each call that may write to the socket or start a thread. A write to a closed TLS connection
/// raises SIGPIPE, which would end the host, and the host's own signals are not for the library's threads.
class SignalShield {
 public:
  SignalShield();
  ~SignalShield();
  SignalShield(const SignalShield&) = delete;
  SignalShield& operator=(const SignalShield&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace kf::fleet
