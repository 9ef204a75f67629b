use std::sync::Arc;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// A client that trusts the system's certificates, and leaves statuses to its caller.
#[expect(deprecated, reason = "ring builds with a C compiler alone, in seconds")]
pub(crate) fn client() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    ureq::Agent::config_builder().tls_config(tls.build()).http_status_as_error(false)
}
