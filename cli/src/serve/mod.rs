//! The commands that start servers.

mod agent;
mod engine;
mod history;
mod hub;
mod reach;
mod sail;
mod tls;
mod up;

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use anyhow::{Result, anyhow};
use axum::serve::Listener;
use tokio::net::TcpListener;
use url::Url;

use self::tls::Door;

pub use agent::AgentArgs;
pub use engine::{DEFAULT_ENGINE_DIR, EngineArgs, TypeArg};
pub use hub::HubArgs;
pub use reach::CredentialArgs;
pub use up::Up;

const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const DEFAULT_HUB_PORT: u16 = 7400;
pub const DEFAULT_HUB_URL: &str = "http://127.0.0.1:7400";
const DEFAULT_DATA_DIR: &str = "millrace-data";

/// `flag` is the option that chooses another port.
async fn listen(address: IpAddr, port: u16, flag: &str) -> Result<TcpListener> {
    TcpListener::bind((address, port)).await.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("port {port} is in use; stop the program that has it, or choose another with {flag}")
        }
        ErrorKind::AddrNotAvailable => {
            anyhow!("{address} is not an address of this machine; choose another with --bind")
        }
        _ => anyhow!("cannot listen on port {port}: {error}; choose another with {flag}"),
    })
}

/// Where a browser reaches a server: its public URL if it has one, and else the address that it listens on.
fn origin(public_url: Option<&Url>, listener: &Door) -> Result<String> {
    let bound = listener.local_addr()?;
    let reachable = if bound.ip().is_unspecified() { SocketAddr::new(LOOPBACK, bound.port()) } else { bound };
    let url = public_url.cloned().map_or_else(|| Url::parse(&format!("{}://{reachable}", listener.scheme())), Ok)?;
    Ok(url.origin().ascii_serialization())
}

pub fn http_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| format!("write it as a URL, such as {DEFAULT_HUB_URL}"))
}

fn public_url(text: &str) -> Result<Url, String> {
    let url = http_url(text)?;
    if url.path() == "/" {
        Ok(url)
    } else {
        Err("give only a scheme, a host and a port; a path is not supported".to_owned())
    }
}
