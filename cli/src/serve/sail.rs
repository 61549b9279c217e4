//! Sail as a child of a Transformer engine, so that a laptop needs no cluster.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use super::{LOOPBACK, listen};

const INSTALL: &str = "install it with `pip install pysail pyspark-client`, or name its program in MILLRACE_SAIL";

/// Returns once it listens. It ends when the child is dropped.
pub async fn start(port: u16, data_dir: &Path) -> Result<Child> {
    drop(listen(LOOPBACK, port, "--with-sail").await?);
    // Its tables go in the folder that it starts in.
    let folder = data_dir.join("sail");
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let mut sail = Command::new(std::env::var_os("MILLRACE_SAIL").unwrap_or_else(|| "sail".into()))
        .args(["spark", "server", "--ip", &LOOPBACK.to_string(), "--port", &port.to_string()])
        .current_dir(folder)
        .env_clear()
        .envs(std::env::vars_os().filter(|(name, _)| !name.to_string_lossy().starts_with("MILLRACE_")))
        .env("RUST_LOG", "error")
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("cannot start Sail; {INSTALL}"))?;
    while TcpStream::connect((LOOPBACK, port)).await.is_err() {
        if let Some(status) = sail.try_wait()? {
            bail!("Sail ended with {status}; {INSTALL}");
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    tracing::info!("Sail is listening; give pipelines the URL sc://{LOOPBACK}:{port}");
    Ok(sail)
}
