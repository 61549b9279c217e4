//! How often and how patiently a stage asks, and what it does about each status.

use std::time::Duration;

use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, Json, SettingError, json};
use reqwest::StatusCode;

use crate::message::MEGABYTE;

const TIMEOUT: &str = "timeout";
/// Where waits that double stop growing.
const LONGEST_BACKOFF: Duration = Duration::from_mins(10);

#[derive(Form)]
pub struct Policy {
    /// How often a request is sent again after a lost connection, a timeout, or the status 408, 429, 502, 503 or 504.
    /// Then the run fails. The waits double, and are never shorter than `Retry-After` asks.
    #[setting(tab = "Retries", default = 3)]
    pub retries: u32,
    /// The wait before the first of those retries.
    #[setting(label = "First wait (ms)", default = 1000, advanced)]
    pub first_wait_millis: u32,
    /// What to do instead about particular statuses. The first row that matches counts.
    actions: Vec<Action>,
    /// How long the server may take to answer, and to send each further part of its response.
    #[setting(label = "Read timeout (ms)", default = 30_000, min = 1)]
    read_timeout_millis: u32,
    /// How long connecting may take.
    #[setting(label = "Connect timeout (ms)", default = 15_000, min = 1, advanced)]
    connect_timeout_millis: u32,
    /// How long one request may take in all, unless its response is read as it comes. 0 is no limit.
    #[setting(label = "Request timeout (seconds)", default = 0, advanced)]
    request_timeout_seconds: u32,
    /// The most requests in each period. They are spread evenly over it. 0 is no limit.
    #[setting(default = 0)]
    rate_limit: u32,
    /// The period of the rate limit.
    #[setting(label = "Rate period (ms)", default = 1000, advanced)]
    rate_period_millis: u32,
    /// The most of a response that is held in memory, once it is unpacked.
    #[setting(label = "Max response size (MB)", default = 100, min = 1, max = 2000, advanced)]
    max_response_megabytes: usize,
    /// Sends bodies with gzip, and asks for responses with it.
    #[setting(advanced)]
    pub compress: bool,
}

#[derive(Form)]
pub struct Action {
    /// Such as `404`, `5xx` or `timeout`.
    #[setting(required, example = "500")]
    status: String,
    /// What is done about it.
    #[setting(default = "retry_exponential")]
    pub action: Reaction,
    /// The wait before the first retry.
    #[setting(label = "Wait (ms)", default = 1000, min = 1, when(action = ["retry_exponential", "retry_linear"]))]
    wait_millis: u32,
    /// After so many, the run fails. 0 is no limit.
    #[setting(default = 10, when(action = ["retry_exponential", "retry_linear", "retry_now"]))]
    pub max_retries: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Reaction {
    #[choice(label = "Retry, with waits that double")]
    RetryExponential,
    #[choice(label = "Retry, with waits that grow evenly")]
    RetryLinear,
    #[choice(label = "Retry at once")]
    RetryNow,
    #[choice(label = "Fail the run")]
    Fail,
    #[choice(label = "Make an error record")]
    Reject,
}

/// Whether the status speaks of the server's state, and not of the request.
pub fn is_transient(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 502 | 503 | 504)
}

impl Policy {
    pub fn check(&self) -> Result<(), SettingError> {
        for (at, Action { status, .. }) in self.actions.iter().enumerate() {
            let fault =
                |code, message| Err(SettingError::new(format!("actions[{at}].status"), message).with_code(code));
            let is_status =
                matches!(status.as_bytes(), [b'3'..=b'9', b'0'..=b'9', b'0'..=b'9'] | [b'3'..=b'9', b'x', b'x']);
            if !is_status && status != TIMEOUT {
                return fault("HTTP_16", "Give a status from 300 up, a class such as 5xx, or `timeout`.");
            }
            if self.actions[..at].iter().any(|earlier| earlier.status == *status) {
                return fault("HTTP_17", "An earlier row has this status. Remove one of them.");
            }
        }
        Ok(())
    }

    /// The row for a status or, without one, for a timeout; and its place.
    pub fn action(&self, status: Option<StatusCode>) -> Option<(usize, &Action)> {
        self.actions.iter().enumerate().find(|(_, row)| match status {
            Some(status) => status.as_str().starts_with(row.status.trim_end_matches('x')),
            None => row.status == TIMEOUT,
        })
    }

    pub fn read_timeout(&self) -> Duration {
        Duration::from_millis(self.read_timeout_millis.into())
    }

    pub fn connect_timeout(&self) -> Duration {
        Duration::from_millis(self.connect_timeout_millis.into())
    }

    pub fn request_timeout(&self) -> Duration {
        if self.request_timeout_seconds == 0 {
            Duration::MAX
        } else {
            Duration::from_secs(self.request_timeout_seconds.into())
        }
    }

    /// The least time from one request to the next.
    pub fn gap(&self) -> Duration {
        Duration::from_millis(self.rate_period_millis.into()).checked_div(self.rate_limit).unwrap_or_default()
    }

    pub fn max_response(&self) -> usize {
        self.max_response_megabytes * MEGABYTE
    }

    /// Call it under `conf.`.
    pub fn translate(from: &mut Translation) {
        for (ours, theirs, default) in [
            ("read_timeout_millis", "client.readTimeoutMillis", 30_000),
            ("connect_timeout_millis", "client.connectTimeoutMillis", 250_000),
        ] {
            // Data Collector's upgrader replaces 0, which was no limit.
            if from.get_number(theirs, 0) == Some(0) {
                from.set(ours, default)
            } else {
                from.number(ours, theirs, default)
            }
        }
        from.number("request_timeout_seconds", "maxRequestCompletionSecs", 0);
        match from.get_text("client.httpCompression", "NONE").as_str() {
            "NONE" => {}
            "GZIP" => from.set("compress", true),
            other => from.unsupported(&format!("HTTP compression of the type {other}"), "client.httpCompression"),
        }
        let mut rows: Vec<_> =
            from.get("responseStatusActionConfigs").and_then(Json::as_array).cloned().unwrap_or_default();
        rows.retain(|row| !row["statusCode"].is_null());
        if from.has("responseTimeoutActionConfig.action") {
            let mut row = json!({"statusCode": TIMEOUT});
            for name in ["action", "backoffInterval", "maxNumRetries", "passRecord"] {
                row[name] = json!(from.get(format!("responseTimeoutActionConfig.{name}").as_str()));
            }
            rows.push(row);
        }
        if rows.iter().any(|row| row["passRecord"] == true) {
            let settings = ["responseStatusActionConfigs", "responseTimeoutActionConfig.passRecord"];
            from.unsupported("Passing a record on after its request has failed", settings);
        }
        from.set("actions", rows.iter().map(Action::translate).collect::<Json>());
    }
}

impl Action {
    /// `earlier` counts the retries that this row has made of the request.
    pub fn wait(&self, earlier: u32) -> Duration {
        let first = Duration::from_millis(self.wait_millis.into());
        match self.action {
            Reaction::RetryExponential => {
                first.saturating_mul(2_u32.saturating_pow(earlier)).min(LONGEST_BACKOFF.max(first))
            }
            Reaction::RetryLinear => first.saturating_mul(earlier.saturating_add(1)),
            Reaction::RetryNow | Reaction::Fail | Reaction::Reject => Duration::ZERO,
        }
    }

    fn translate(row: &Json) -> Json {
        let mut from = Translation::new(1, row.as_object().cloned().unwrap_or_default(), Vec::new());
        let reactions = [
            ("RETRY_EXPONENTIAL_BACKOFF", "retry_exponential"),
            ("RETRY_LINEAR_BACKOFF", "retry_linear"),
            ("RETRY_IMMEDIATELY", "retry_now"),
            ("STAGE_ERROR", "fail"),
            ("ERROR_RECORD", "reject"),
        ];
        from.text("status", "statusCode", "500");
        from.choice("action", "action", "RETRY_EXPONENTIAL_BACKOFF", &reactions);
        from.number("wait_millis", "backoffInterval", 1000);
        match from.get_number("maxNumRetries", 10) {
            Some(retries) => from.set("max_retries", retries.max(0)),
            None => from.number("max_retries", "maxNumRetries", 10),
        }
        Json::Object(from.finish().settings)
    }
}
