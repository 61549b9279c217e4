//! HTTP clients.

use std::error::Error;
use std::time::{Duration, SystemTime};

use millrace_stage::SettingError;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder};

use crate::ClientTls;

/// It follows no redirect, which could take a secret header to another host.
pub fn client_builder(tls: &ClientTls) -> Result<ClientBuilder, SettingError> {
    let agent = concat!("millrace/", env!("CARGO_PKG_VERSION"));
    let builder = Client::builder().use_preconfigured_tls(tls.config()?).user_agent(agent);
    Ok(builder.redirect(Policy::none()).connect_timeout(Duration::from_secs(15)))
}

/// The wait that a response asks for, in seconds or until a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date =
        || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    text.parse().map(Duration::from_secs).ok().or_else(until_date)
}

/// Why a request failed, without its URL, which may hold a key or a record's value.
pub fn cause(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "it did not answer in time".to_owned();
    }
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let asked = |text: &str| retry_after(&HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]));
        assert_eq!(asked("120"), Some(Duration::from_mins(2)));
        assert_eq!(asked("Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_hours(24));
        assert!(asked(&tomorrow).unwrap() > Duration::from_hours(23));
        assert_eq!((asked("-1"), asked("soon")), (None, None));
    }
}
