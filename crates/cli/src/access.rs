//! Who may ask over HTTP.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use graphflow_error::{Result, UsageError, ensure};

const TOKEN_VARIABLE: &str = "GRAPHFLOW_TOKEN";

pub struct AccessGuard {
    token: Option<String>,
    address: IpAddr,
    names: Vec<String>,
}

impl AccessGuard {
    pub fn new(address: SocketAddr, names: &[String]) -> Result<AccessGuard> {
        let token = std::env::var(TOKEN_VARIABLE)
            .ok()
            .map(|token| token.trim().to_owned())
            .filter(|token| !token.is_empty());
        ensure!(
            token.is_some() || address.ip().is_loopback(),
            UsageError(format!(
                "{address} is open to the network, so callers need a token; set {TOKEN_VARIABLE}"
            ))
        );
        Ok(AccessGuard {
            token,
            address: address.ip(),
            names: names
                .iter()
                .map(|name| name.to_lowercase())
                .chain(["localhost".to_owned()])
                .collect(),
        })
    }

    pub fn on_loopback(token: String) -> AccessGuard {
        AccessGuard {
            token: Some(token),
            address: Ipv4Addr::LOCALHOST.into(),
            names: vec!["localhost".to_owned()],
        }
    }

    /// A stranger's name can be pointed at this address, and a stranger's page can post to it.
    pub fn is_own_site(&self, headers: &HeaderMap) -> bool {
        let text =
            |name| headers.get(name).map(|value| value.to_str().unwrap_or_default().to_lowercase());
        let Some(host) = text(header::HOST).and_then(|host| host.parse::<Authority>().ok()) else {
            return false;
        };
        let is_own = match host.host().trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address)
                if address.is_loopback()
                    || address == self.address
                    || self.address.is_unspecified() =>
            {
                true
            }
            _ => self.names.iter().any(|name| name == host.host()),
        };
        is_own
            && text(header::ORIGIN).is_none_or(|origin| {
                ["http", "https"].iter().any(|scheme| origin == format!("{scheme}://{host}"))
            })
    }

    pub fn has_token(&self, headers: &HeaderMap) -> bool {
        let given = headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        let given = given
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map_or("", |(_, token)| token.trim());
        self.token.as_ref().is_none_or(|token| {
            constant_time_eq::constant_time_eq(given.as_bytes(), token.as_bytes())
        })
    }
}
