//! What went wrong with one request, and what to do about it.

use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;

use super::Dialect;

const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3_600);
const MAX_CODE_BYTES: usize = 48;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Unreachable,
    TimedOut,
    /// It may pass: a rate limit, an overload, a reply that broke off.
    Busy,
    /// The user must mend something: the key, the account, the address or the model's name.
    Setup,
    /// This request was refused, and others may not be.
    Request,
    /// The model refused, or a filter stopped it.
    Declined,
    /// The provider does not serve that model.
    NoSuchModel,
    /// The offline model is still loading.
    Loading,
    OverBudget,
    Cancelled,
}

#[derive(Debug, Clone)]
pub struct Fault {
    pub cause: Cause,
    /// What happened, and how to mend it.
    pub message: String,
    pub(super) retry_after: Option<Duration>,
    /// The limit that it ran into.
    pub(super) timeout: Option<Duration>,
    /// Whether the provider may have done the work, and charged for it.
    pub(super) may_be_charged: bool,
}

impl Fault {
    pub(super) fn new(cause: Cause, message: impl Into<String>) -> Fault {
        Fault {
            cause,
            message: message.into(),
            retry_after: None,
            timeout: None,
            may_be_charged: false,
        }
    }

    pub(super) fn cancelled() -> Fault {
        Fault::new(Cause::Cancelled, "cancelled")
    }

    pub(super) fn is_silence(&self) -> bool {
        matches!(self.cause, Cause::Unreachable | Cause::TimedOut)
    }

    pub(super) fn timed_out(limit: Duration) -> Fault {
        let message = format!(
            "no answer within {} ms; if it is only slow, raise its `timeoutMs`",
            limit.as_millis()
        );
        Fault { may_be_charged: true, timeout: Some(limit), ..Fault::new(Cause::TimedOut, message) }
    }

    pub(super) fn of_transport(error: &reqwest::Error) -> Fault {
        let cause = crate::http::root_cause(error);
        if error.is_builder() {
            Fault::new(Cause::Setup, "its `apiKey` has characters that no header can hold")
        } else if error.is_connect() {
            let message = format!("cannot connect ({cause}); start it, or check its `baseUrl`");
            Fault::new(Cause::Unreachable, message)
        } else {
            Fault::broke_off()
        }
    }

    pub(super) fn broke_off() -> Fault {
        Fault { may_be_charged: true, ..Fault::new(Cause::Busy, "its reply broke off") }
    }

    #[cfg(feature = "chat-models")]
    pub(super) fn declined() -> Fault {
        let message = "the model refused, or a content filter stopped it";
        Fault { may_be_charged: true, ..Fault::new(Cause::Declined, message) }
    }

    #[cfg_attr(not(feature = "chat-models"), expect(dead_code))]
    pub(super) fn junk() -> Fault {
        let message = "its reply is no chat completion; check its `baseUrl`";
        Fault { may_be_charged: true, ..Fault::new(Cause::Setup, message) }
    }

    pub(super) fn of_status(
        status: StatusCode,
        headers: &HeaderMap,
        body: &str,
        dialect: Dialect,
        api_key: &str,
    ) -> Fault {
        let code = error_code(body).filter(|code| api_key.is_empty() || !code.contains(api_key));
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        // Bailian uses OpenAI's word for an empty account to mean a rate limit.
        let is_unpaid = match code.as_deref() {
            Some("insufficient_quota") => dialect != Dialect::Bailian,
            Some("Arrearage" | "AccountOverdueError" | "billing_error") => true,
            // Anthropic has no code for it.
            _ if body.contains("credit balance") => true,
            _ => status == StatusCode::PAYMENT_REQUIRED,
        };
        let (cause, advice) = match (status.as_u16(), header("x-should-retry")) {
            _ if is_unpaid => (Cause::Setup, "the account is out of credit; top it up"),
            (400 | 403 | 404 | 410, _) if names_no_model(body) => {
                (Cause::NoSuchModel, "it does not serve that model")
            }
            (401 | 403, _) if api_key.is_empty() => (
                Cause::Setup,
                "it needs a key; its `apiKey` is missing, or names a variable that is not set",
            ),
            (401 | 403, _) => (Cause::Setup, "the key was refused; check its `apiKey`"),
            (404 | 405, _) => (Cause::Setup, "check its `baseUrl`, and the `model`'s name"),
            _ if status.is_redirection() => {
                (Cause::Setup, "no redirect is followed; check its `baseUrl`")
            }
            (_, Some("false")) => (Cause::Request, "it refused the request"),
            (429, _) => (Cause::Busy, "it is limiting the rate; try later"),
            (408 | 409 | 500.., _) | (_, Some("true")) => (Cause::Busy, "it is failing; try later"),
            _ => (Cause::Request, "it refused the request"),
        };
        let code = code.map_or(String::new(), |code| format!(" {code}"));
        let retry_after = retry_after(header("retry-after-ms"), header(RETRY_AFTER.as_str()));
        let retry_after = retry_after.filter(|_| cause == Cause::Busy);
        let when = retry_after.map_or(String::new(), |wait| {
            format!(" (it asked for {} s)", wait.as_secs_f64().ceil())
        });
        let message = format!("HTTP {}{code}: {advice}{when}", status.as_u16());
        Fault { retry_after, ..Fault::new(cause, message) }
    }
}

/// Each provider says it in its own way.
fn names_no_model(body: &str) -> bool {
    let body = body.to_lowercase();
    let signs = [
        "not_found",
        "notfound",
        "not found",
        "not exist",
        "notopen",
        "deprecated",
        "retired",
        "no longer",
    ];
    body.contains("model") && signs.iter().any(|sign| body.contains(sign))
}

/// Only a word from the provider's own list of errors, and never free text.
fn error_code(body: &str) -> Option<String> {
    let body: Value = serde_json::from_str(body).ok()?;
    let code = ["/error/code", "/error/type", "/code"]
        .into_iter()
        .find_map(|pointer| body.pointer(pointer)?.as_str())?;
    let is_word = code.bytes().all(|c| c.is_ascii_alphabetic() || b"_.".contains(&c));
    (is_word && code.len() <= MAX_CODE_BYTES).then(|| code.to_owned())
}

pub(crate) fn retry_after(
    milliseconds: Option<&str>,
    seconds_or_date: Option<&str>,
) -> Option<Duration> {
    let number = |text: &str, unit: f64| {
        Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok()
    };
    let until =
        |text: &str| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
    let wait = milliseconds
        .and_then(|text| number(text, 0.001))
        .or_else(|| seconds_or_date.and_then(|text| number(text, 1.0).or_else(|| until(text))));
    wait.map(|wait| wait.min(LONGEST_RETRY_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_each_form() {
        let seconds = |ms, other| retry_after(ms, other).map(|wait| wait.as_secs_f64());
        assert_eq!(seconds(Some("250"), Some("9")), Some(0.25));
        assert_eq!(seconds(None, Some("1.5")), Some(1.5));
        assert_eq!(seconds(None, Some("Fri, 01 Jan 2500 00:00:00 GMT")), Some(3_600.0));
        for junk in ["-1", "NaN", "inf", "soon", "Sun, 06 Nov 1994 08:49:37 GMT"] {
            assert_eq!(seconds(None, Some(junk)), None);
        }
    }
}
