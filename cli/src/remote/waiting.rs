//! `--wait`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Args;
use serde::de::DeserializeOwned;

use super::Client;

const POLL: Duration = Duration::from_millis(250);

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
    let began = Instant::now();
    loop {
        let latest = hub.get(path).await?;
        match (awaited(&latest), seconds) {
            (None, _) => return Ok(latest),
            (Some(state), Some(seconds)) if began.elapsed().as_secs() >= seconds => {
                bail!("gave up waiting after {seconds} s: {state}")
            }
            _ => tokio::time::sleep(POLL).await,
        }
    }
}
