//! Sends requests: at the allowed pace, and again where that may help.

mod attempt;

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use millrace_connect::http::retry_after;
use millrace_connect::{Backoff, Waiter};
use millrace_record::RecordError;
use millrace_stage::{Context, SettingError, StageError};
use reqwest::header::HeaderMap;
use reqwest::{Client, StatusCode};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use url::Url;

use super::Failure;
use super::body::{Body, Trouble};
use super::connection::Server;
use super::policy::{Policy, Reaction, is_transient};
use super::request::Request;

const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);
/// How long retries go on once the run is asked to stop.
const GRACE: Duration = Duration::from_secs(5);
/// A preview does not wait for ever, whatever the actions say.
const PREVIEW_RETRIES: u32 = 2;

pub struct Caller {
    pub server: Server,
    pub policy: Policy,
    /// A status that has no action is handed to the stage, even if it is one to retry or a refusal of the login.
    hands_over_all: bool,
    context: Context,
    /// Made when it is first needed, since that reads the host's certificates.
    client: OnceLock<Result<Client, SettingError>>,
    next_turn: Mutex<Instant>,
    stopped_at: OnceLock<Instant>,
}

/// What is done with the body of a success. That of any other response is read as an excerpt.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Whole,
    Excerpt,
    Stream,
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// After redirects.
    pub url: Url,
    pub bytes: Bytes,
    pub stream: Option<Body>,
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    /// For an error record, with the start of what the server said.
    pub fn refusal(&self, code: &'static str) -> RecordError {
        let excerpt = String::from_utf8_lossy(&self.bytes[..self.bytes.len().min(1000)]);
        RecordError::new(code, format!("The server answered {}. {excerpt}", self.status).trim_end())
    }
}

impl Caller {
    pub fn new(server: Server, policy: Policy, hands_over_all: bool, context: &Context) -> Result<Self, SettingError> {
        policy.check()?;
        let (client, stopped_at) = Default::default();
        Ok(Self {
            server,
            policy,
            hands_over_all,
            context: context.clone(),
            client,
            next_turn: Instant::now().into(),
            stopped_at,
        })
    }

    /// Connects and gets a token, but sends no request, since one might change something.
    pub fn check(&self) -> Result<(), SettingError> {
        let client = self.client()?;
        let first_hop = match &self.server.proxy {
            Some((url, _)) => Some(("proxy_url", url.clone())),
            None => self.server.url.clone().map(|url| ("url", url)),
        };
        Waiter::until_stop(&self.context).wait(async {
            if let Some((field, url)) = first_hop {
                let place =
                    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(0));
                let connected = timeout(self.policy.connect_timeout(), TcpStream::connect(&place)).await;
                connected.unwrap_or_else(|elapsed| Err(elapsed.into())).map_err(|error| {
                    SettingError::new(field, format!("{place} cannot be reached: {error}.")).with_code("HTTP_32")
                })?;
            }
            let Some(tokens) = &self.server.tokens else { return Ok(()) };
            let unusable = |message: String| SettingError::new("token_url", message).with_code("HTTP_24");
            tokens.header(client, self.policy.read_timeout()).await.map(drop).map_err(|trouble| match trouble {
                Trouble::Setting(error) => error,
                Trouble::Timeout => unusable("The token URL did not answer in time.".to_owned()),
                Trouble::Outage(cause, _) => unusable(format!("No token could be fetched: {cause}.")),
                Trouble::Unusable(message) => unusable(message),
            })
        })?
    }

    /// Gives a success, or a response that neither an action nor a retry is for.
    pub async fn send(&self, request: &Request, reading: Reading) -> Result<Answer, Failure> {
        let most = if self.context.is_preview { PREVIEW_RETRIES } else { u32::MAX };
        let mut backoff =
            Backoff::new(Duration::from_millis(self.policy.first_wait_millis.into()), self.policy.retries.min(most));
        let mut retries_by_row = HashMap::<usize, u32>::new();
        loop {
            self.wait_for_turn().await;
            let attempt = timeout(self.policy.request_timeout(), self.attempt(request, reading)).await;
            let (answer, action, cause, asked) = match attempt.unwrap_or(Err(Trouble::Timeout)) {
                Ok(answer) if answer.status.is_success() => return Ok(answer),
                Ok(answer) => {
                    let action = self.policy.action(Some(answer.status));
                    if action.is_none() && (self.hands_over_all || !is_transient(answer.status)) {
                        return self.hand_over(answer);
                    }
                    let (cause, asked) =
                        (format!("the server answered {}", answer.status), retry_after(&answer.headers));
                    (Some(answer), action, cause, asked)
                }
                Err(Trouble::Timeout) => {
                    (None, self.policy.action(None), "the server did not answer in time".to_owned(), None)
                }
                Err(Trouble::Outage(cause, asked)) => (None, None, cause, asked),
                Err(Trouble::Unusable(message)) => return Err(RecordError::new("HTTP_03", message).into()),
                Err(Trouble::Setting(error)) => return Err(StageError::from(error).into()),
            };
            let fail = |code, ending: &str| {
                // A host that a record chose may be named in the cause.
                let error = match self.server.start.is_empty() {
                    true => StageError::new(code, format!("A request failed{ending}.")).with_detail(&cause),
                    false => StageError::new(code, format!("A request failed{ending}: {cause}.")),
                };
                Failure::Run(answer.iter().fold(error, |error, answer| error.with_detail(answer.refusal(code).message)))
            };
            let wait = match action {
                None => match backoff.next() {
                    Some(wait) => wait,
                    None if self.server.start.is_empty() => {
                        return Err(RecordError::new("HTTP_03", format!("The request failed: {cause}.")).into());
                    }
                    None => return Err(fail("HTTP_32", "")),
                },
                Some((_, row)) if row.action == Reaction::Fail => {
                    return Err(fail(if answer.is_some() { "HTTP_14" } else { "HTTP_18" }, ""));
                }
                Some((_, row)) if row.action == Reaction::Reject => {
                    let timed_out = || RecordError::new("HTTP_100", "The server did not answer in time.");
                    return Err(answer.map_or_else(timed_out, |answer| answer.refusal("HTTP_100")).into());
                }
                Some((at, row)) => {
                    let earlier = retries_by_row.entry(at).or_default();
                    if *earlier >= most || *earlier >= row.max_retries && row.max_retries > 0 {
                        return Err(fail("HTTP_19", &format!(", and so did {earlier} retries")));
                    }
                    *earlier += 1;
                    row.wait(*earlier - 1)
                }
            };
            if let Some(asked) = asked {
                if asked > LONGEST_RETRY_AFTER {
                    return Err(fail("HTTP_32", ", and is not to be sent again for more than an hour"));
                }
                // The requests that run beside this one are to wait too.
                self.postpone(|turn| turn.max(Instant::now() + asked));
            }
            tokio::select! {
                biased;
                () = self.out_of_grace() => return Err(fail("HTTP_32", ", and the run stopped before a retry succeeded")),
                () = sleep(wait.max(asked.unwrap_or_default())) => {}
            }
        }
    }

    /// A login that is refused is no fault of any record.
    fn hand_over(&self, answer: Answer) -> Result<Answer, Failure> {
        let is_refused = match answer.status {
            StatusCode::UNAUTHORIZED => self.server.has_secrets() && self.is_at_start(&answer.url),
            StatusCode::PROXY_AUTHENTICATION_REQUIRED => true,
            _ => false,
        };
        if is_refused && !self.hands_over_all {
            return Err(StageError::new("HTTP_21", format!("The login was refused with {}.", answer.status)).into());
        }
        Ok(answer)
    }

    async fn wait_for_turn(&self) {
        let turn = self.postpone(|turn| turn.max(Instant::now()) + self.policy.gap());
        // A timer would round even no wait up to a millisecond.
        if turn > Instant::now() {
            sleep_until(turn).await;
        }
    }

    /// Moves the next turn, and tells when it was.
    fn postpone(&self, to: impl FnOnce(Instant) -> Instant) -> Instant {
        let mut next_turn = self.next_turn.lock().unwrap_or_else(PoisonError::into_inner);
        let moved = to(*next_turn);
        std::mem::replace(&mut next_turn, moved)
    }

    async fn out_of_grace(&self) {
        self.context.stop.cancelled().await;
        sleep_until(*self.stopped_at.get_or_init(Instant::now) + GRACE).await;
    }
}
