//! `--wait`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Args;
use serde::de::DeserializeOwned;

use super::Client;
use super::client::Unreachable;
use crate::output;

const POLL: Duration = Duration::from_millis(250);
/// A wait that is longer than this says what it is for.
const SILENCE: Duration = Duration::from_secs(3);
const LONGEST_OUTAGE: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Waiting {
    /// Return only once it has come true
    #[arg(long)]
    pub wait: bool,
    /// Fail after waiting this long; what was asked for still stands
    #[arg(long, value_name = "SECONDS", requires = "wait")]
    pub timeout: Option<u64>,
}

/// Reads `path` until `awaited` names nothing more to wait for.
pub async fn until<T: DeserializeOwned>(
    hub: &Client,
    path: &[&str],
    seconds: Option<u64>,
    awaited: impl Fn(&T) -> Option<String>,
) -> Result<T> {
    let (began, mut outage, mut told) = (Instant::now(), Outage::default(), String::new());
    let mut latest = Some(hub.get(path).await?);
    loop {
        let state = match latest.map(|latest| (awaited(&latest), latest)) {
            Some((None, settled)) => return Ok(settled),
            Some((Some(state), _)) => state,
            None => "the hub does not answer".to_owned(),
        };
        if let Some(seconds) = seconds.filter(|seconds| began.elapsed().as_secs() >= *seconds) {
            bail!("gave up waiting after {seconds} s: {state}");
        }
        if began.elapsed() > SILENCE && state != told {
            output::note(format_args!("Waiting: {}", state.trim_end()));
            told = state;
        }
        tokio::time::sleep(POLL).await;
        latest = outage.bear(hub.get(path).await)?;
    }
}

/// Lets a command that polls outlast a restart of the hub.
#[derive(Default)]
pub struct Outage {
    since: Option<Instant>,
}

impl Outage {
    /// Gives none if the hub is away, and has not been for long.
    pub fn bear<T>(&mut self, answer: Result<T>) -> Result<Option<T>> {
        match answer {
            Err(error) if error.is::<Unreachable>() => {
                let is_brief = self.since.get_or_insert_with(Instant::now).elapsed() < LONGEST_OUTAGE;
                if is_brief { Ok(None) } else { Err(error) }
            }
            answer => {
                self.since = None;
                answer.map(Some)
            }
        }
    }
}
