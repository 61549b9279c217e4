//! What S3 answers.

use std::fmt;

use bytes::Bytes;
use millrace_connect::http;
use millrace_stage::{SettingError, StageError};
use reqwest::Response;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// No request asks for nearly as much.
const MAX_BODY_BYTES: usize = 32 << 20;

pub struct Reply {
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Debug)]
pub enum Failure {
    Unreachable(String),
    /// There are no keys to sign with, by the fault of this setting.
    Login(&'static str, String),
    Unaddressable,
    Disk(std::io::Error),
    /// The message may quote a key. `region` is the bucket's, if the answer tells it.
    Refused {
        status: u16,
        code: String,
        message: String,
        region: Option<String>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Complaint {
    code: String,
    message: String,
    /// The token service wraps it once more.
    error: Option<Box<Complaint>>,
}

impl Reply {
    /// A request that takes long, such as a copy, `may_fail_late`: after the status 200 has been sent.
    pub async fn of(mut response: Response, may_fail_late: bool) -> Result<Self, Failure> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| Failure::Unreachable(http::cause(error)))? {
            if body.len() + chunk.len() > MAX_BODY_BYTES {
                return Err(Failure::Unreachable("it sends more than was asked for".to_owned()));
            }
            body.extend_from_slice(&chunk);
        }
        let (status, reply) = (response.status(), Self { headers: response.headers().clone(), body: body.into() });
        if status.is_success() && !may_fail_late {
            return Ok(reply);
        }
        let mut complaint = reply.xml::<Complaint>().unwrap_or_default();
        let Complaint { code, message, .. } = complaint.error.take().map_or(complaint, |inner| *inner);
        if status.is_success() && code.is_empty() {
            return Ok(reply);
        }
        let region = reply.header("x-amz-bucket-region").map(str::to_owned);
        Err(Failure::Refused { status: status.as_u16(), code, message, region })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn xml<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        quick_xml::de::from_reader(&self.body[..])
            .map_err(|_| Failure::Unreachable("what answers does not speak its protocol".to_owned()))
    }
}

impl Failure {
    pub fn status(&self) -> u16 {
        if let Self::Refused { status, .. } = self { *status } else { 0 }
    }

    /// Empty in the answer to a HEAD.
    pub fn code(&self) -> &str {
        if let Self::Refused { code, .. } = self { code } else { "" }
    }

    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Unreachable(_))
            || matches!(self.status(), 200 | 429 | 500..)
            || self.code() == "RequestTimeout"
    }

    /// Against the connection's setting that is at fault, or else against `field`.
    pub fn blaming(&self, field: &str) -> SettingError {
        let field = match (self, self.code()) {
            (Self::Login(field, _), _) => field,
            (Self::Unreachable(_), _) => "endpoint",
            (_, "InvalidAccessKeyId") => "access_key_id",
            (_, "SignatureDoesNotMatch") => "secret_access_key",
            (_, "ExpiredToken" | "InvalidToken" | "InvalidTokenId") => "session_token",
            (_, "AuthorizationHeaderMalformed" | "PermanentRedirect") => "region",
            _ => field,
        };
        let said = if let Self::Refused { message, .. } = self { message } else { "" };
        SettingError::new(field, format!("{self}. {said}").trim_end())
    }

    /// `what` could not be done.
    pub fn ending_run(&self, code: &'static str, what: &str) -> StageError {
        let error = StageError::new(code, format!("{what}. {self}."));
        if let Self::Refused { message, .. } = self { error.with_detail(message) } else { error }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable(cause) => write!(f, "S3 cannot be reached: {cause}"),
            Self::Login(_, cause) => f.write_str(cause),
            Self::Disk(error) => {
                write!(f, "A file on the engine cannot be used: {error}. Check that its disk has room")
            }
            Self::Unaddressable => f.write_str("A key with `.` or `..` as a part cannot be put in a URL"),
            Self::Refused { status, code, .. } => f.write_str(format!("S3 answers {status} {code}").trim_end()),
        }
    }
}
