//! Reading a response's body, and what can go wrong before it is all there.

use std::time::Duration;

use bytes::Bytes;
use millrace_connect::http::cause;
use millrace_stage::SettingError;
use reqwest::Response;

use crate::message::{MEGABYTE, Unpacker};

pub enum Trouble {
    Timeout,
    /// The cause, as a clause, and how long the server asked to be left alone.
    Outage(String, Option<Duration>),
    /// The response is of no use, and asking again would bring the same.
    Unusable(String),
    Setting(SettingError),
}

impl From<reqwest::Error> for Trouble {
    fn from(error: reqwest::Error) -> Self {
        Self::Outage(cause(error), None)
    }
}

pub struct Body {
    response: Response,
    unpacker: Unpacker,
}

impl Body {
    pub fn of(response: Response) -> Result<Self, Trouble> {
        let unknown = || Trouble::Unusable("The response is compressed, and not with gzip.".to_owned());
        Ok(Self { unpacker: Unpacker::of(response.headers()).ok_or_else(unknown)?, response })
    }

    /// None at the end. Nothing is lost if the wait is given up.
    pub async fn piece(&mut self) -> Result<Option<Bytes>, Trouble> {
        let damaged = |error| Trouble::Unusable(format!("The response is not valid gzip: {error}."));
        loop {
            if let Some(piece) = self.unpacker.take().map_err(damaged)? {
                return Ok(Some(piece));
            }
            match self.response.chunk().await? {
                Some(packed) => self.unpacker.give(packed),
                None => return self.unpacker.finish().map(|()| None).map_err(damaged),
            }
        }
    }

    /// Stops once it has more than `limit` bytes. `patience` is for each piece.
    pub async fn start(mut self, limit: usize, patience: Duration) -> Result<Bytes, Trouble> {
        let mut bytes = Vec::new();
        while bytes.len() <= limit
            && let Some(piece) = tokio::time::timeout(patience, self.piece()).await.map_err(|_| Trouble::Timeout)??
        {
            bytes.extend_from_slice(&piece);
        }
        Ok(bytes.into())
    }

    pub async fn whole(self, limit: usize, patience: Duration) -> Result<Bytes, Trouble> {
        let bytes = self.start(limit, patience).await?;
        if bytes.len() > limit { Err(Trouble::Unusable(too_large(limit))) } else { Ok(bytes) }
    }
}

pub fn too_large(limit: usize) -> String {
    format!("The response is larger than {} MB. Ask for less at a time, or raise the limit.", limit / MEGABYTE)
}
