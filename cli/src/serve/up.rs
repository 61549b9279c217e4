//! `millrace up`: a hub, and one engine as its child process.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::serve::Listener;
use clap::Args;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::engine::TOKEN_VARIABLE;
use super::hub::{Common, Site};
use super::reach::ReachArgs;
use super::tls::TlsArgs;
use super::{LOOPBACK, listen};
use crate::{Exit, LOG_VARIABLE, signals};

/// An engine that ends sooner than this has failed to start, and starting it again would not help.
const SETTLED: Duration = Duration::from_secs(2);
const REGISTRATION: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Up {
    #[command(flatten)]
    hub: Common,
    /// The engine's port [default: the one after the hub's if it is free, or else any]
    #[arg(long, value_name = "PORT")]
    engine_port: Option<u16>,
    /// What `runtime:conf` and `runtime:loadResource` read [default: `engine/resources` in the data folder]
    #[arg(long, value_name = "FOLDER")]
    resources_dir: Option<PathBuf>,
    #[command(flatten)]
    reach: ReachArgs,
}

impl Up {
    pub async fn run(self) -> Result<Exit> {
        let listener = TlsArgs::default().door(listen(LOOPBACK, self.hub.port, "--port").await?)?;
        let engine_port = self.free_engine_port(listener.local_addr()?.port()).await?;
        let site = Site::open(&self.hub, None, None, Vec::new(), &listener).await?;
        let (stop, engine_gone) = (signals::stop_token()?, CancellationToken::new());
        // The hub stops after the engine, so that it stores the engine's last report.
        let engine = async {
            let _then_the_hub = engine_gone.drop_guard_ref();
            self.keep_engine(&site, engine_port, &stop).await
        };
        let announce = async {
            // A page may call only the engines that were registered when it was loaded.
            let _ = timeout(REGISTRATION, registered(&site, engine_port)).await;
            site.announce().await
        };
        let announce = async { engine_gone.run_until_cancelled(announce).await.unwrap_or(Ok(())) };
        let (engine, served, announced) = tokio::join!(engine, site.serve(listener, engine_gone.clone()), announce);
        engine.and(served).and(announced).map(|()| Exit::Done)
    }

    async fn free_engine_port(&self, hub_port: u16) -> Result<u16> {
        let wanted = self.engine_port.unwrap_or(hub_port.wrapping_add(1));
        let probe = match listen(LOOPBACK, wanted, "--engine-port").await {
            Err(_) if self.engine_port.is_none() => listen(LOOPBACK, 0, "--engine-port").await,
            probe => probe,
        };
        Ok(probe?.local_addr()?.port())
    }

    /// Keeps an engine running until `stop`.
    async fn keep_engine(&self, site: &Site, port: u16, stop: &CancellationToken) -> Result<()> {
        loop {
            let (started, mut engine) = (Instant::now(), self.spawn_engine(site, port).await?);
            let lifeline = engine.stdin.take();
            match stop.run_until_cancelled(engine.wait()).await {
                Some(status) if !stop.is_cancelled() => {
                    let status = status?;
                    if status.code().is_some() && started.elapsed() < SETTLED {
                        bail!("the engine could not start; its reason is above");
                    }
                    tracing::warn!(%status, "the engine ended; starting it again");
                    stop.run_until_cancelled(sleep(Duration::from_secs(1))).await;
                }
                _ => {
                    drop(lifeline);
                    engine.wait().await?;
                }
            }
            if stop.is_cancelled() {
                return Ok(());
            }
        }
    }

    async fn spawn_engine(&self, site: &Site, port: u16) -> Result<Child> {
        Command::new(std::env::current_exe()?)
            .args(["engine", "--stop-with-stdin", "--name", "local", "--hub", &site.url, "--port", &port.to_string()])
            .arg("--data-dir")
            .arg(self.hub.data_dir.join("engine"))
            .args(self.resources_dir.iter().flat_map(|folder| ["--resources-dir".as_ref(), folder.as_os_str()]))
            .args(self.reach.arguments())
            // Arguments can be read by every user of the machine.
            .env(TOKEN_VARIABLE, site.hub.local_engine_token().await?)
            .env_remove("MILLRACE_SMTP_URL")
            .env(LOG_VARIABLE, std::env::var_os(LOG_VARIABLE).unwrap_or_else(|| "warn".into()))
            .stdin(Stdio::piped())
            .spawn()
            .context("cannot start the engine")
    }
}

async fn registered(site: &Site, port: u16) {
    let origin = format!("http://{LOOPBACK}:{port}");
    while !site.hub.engine_origins().await.contains(&origin) {
        sleep(Duration::from_millis(25)).await;
    }
}
