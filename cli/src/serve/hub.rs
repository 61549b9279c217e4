//! `millrace hub`.

mod outbound;

use std::fs::{File, TryLockError};
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use axum::middleware::map_response;
use axum::response::Response;
use axum::serve::{Listener, ListenerExt};
use clap::Args;
use millrace_server::{Hub, HubConfig};
use tokio_util::sync::CancellationToken;
use url::Url;

use self::outbound::OutboundArgs;
use super::history::HistoryArgs;
use super::tls::{Door, TlsArgs};
use super::{DEFAULT_DATA_DIR, DEFAULT_HUB_PORT, LOOPBACK, listen, origin, public_url};
use crate::built_in::BuiltIn;
use crate::{Exit, output, signals};

/// How long requests under way get to finish when the hub is asked to stop.
const GRACE: Duration = Duration::from_secs(5);

const STAY_SECURE: (&str, &str) = ("strict-transport-security", "max-age=15552000");

/// What `hub` and `up` both take.
#[derive(Args)]
pub struct Common {
    /// Where the hub keeps its keys, admin.token and SQLite database
    #[arg(long, value_name = "FOLDER", default_value = DEFAULT_DATA_DIR)]
    pub data_dir: PathBuf,
    /// The hub's port; 0 is any free one
    #[arg(long, default_value_t = DEFAULT_HUB_PORT)]
    pub port: u16,
    /// Forget the first administrator's password, and print a link for choosing a new one
    #[arg(long)]
    reset_admin_password: bool,
    /// Replace hub.key, and encrypt every secret anew; no other hub may be running on the database
    #[arg(long)]
    rotate_key: bool,
    #[command(flatten)]
    history: HistoryArgs,
    #[command(flatten)]
    outbound: OutboundArgs,
}

#[derive(Args)]
pub struct HubArgs {
    #[command(flatten)]
    common: Common,
    /// A postgres://, mysql:// or sqlite:// URL [default: SQLite in the data folder]
    #[arg(long, value_name = "URL", env = "MILLRACE_DATABASE", hide_env_values = true)]
    database: Option<String>,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value_t = LOOPBACK)]
    bind: IpAddr,
    /// Where browsers reach the hub [default: the address that it listens on]
    #[arg(long, value_name = "URL", value_parser = public_url)]
    public_url: Option<Url>,
    /// The address of a reverse proxy whose X-Forwarded-For is believed; repeat it for several
    #[arg(long = "proxy", value_name = "ADDRESS")]
    proxies: Vec<IpAddr>,
    #[command(flatten)]
    tls: TlsArgs,
}

impl HubArgs {
    pub async fn run(self) -> Result<Exit> {
        let listener = self.tls.door(listen(self.bind, self.common.port, "--port").await?)?;
        let site = Site::open(&self.common, self.database, self.public_url.as_ref(), self.proxies, &listener).await?;
        site.announce().await?;
        site.serve(listener, signals::stop_token()?).await?;
        Ok(Exit::Done)
    }
}

/// A hub together with the browser application.
pub struct Site {
    pub hub: Hub,
    pub url: String,
    data_dir: PathBuf,
    _lock: Option<File>,
}

impl Site {
    pub async fn open(
        common: &Common,
        database: Option<String>,
        public_url: Option<&Url>,
        proxies: Vec<IpAddr>,
        listener: &Door,
    ) -> Result<Self> {
        let url = origin(public_url, listener)?;
        let mut origins = vec![url.clone(), url.replace("//127.0.0.1", "//localhost")];
        origins.dedup();
        // Hubs may share a database that they were pointed at, but two on the folder's own is a mistake.
        let is_exclusive = database.is_none();
        let lock_folder = || if is_exclusive { lock(&common.data_dir) } else { Ok(None) };
        let lock = lock_folder()?;
        let (name, influx) = (common.history.hub_name(listener.local_addr()?), common.history.influx());
        let (data_dir, rotate_key, outbound) = (common.data_dir.clone(), common.rotate_key, common.outbound.config());
        let config = HubConfig { data_dir, database, origins, proxies, name, influx, rotate_key, outbound };
        let hub = Hub::open(config, Arc::new(BuiltIn::new())).await?;
        let lock = if lock.is_some() { lock } else { lock_folder()? };
        if common.reset_admin_password {
            hub.reset_admin_password().await?;
        }
        Ok(Self { hub, url, data_dir: common.data_dir.clone(), _lock: lock })
    }

    /// Prints the address, and how to sign in.
    pub async fn announce(&self) -> Result<()> {
        let sign_in = match self.hub.setup_link().await? {
            Some(link) => {
                format!("To sign in as the first administrator, open this link and choose a password:\n\n    {link}")
            }
            None => "Sign in there. If the administrator's password is lost, restart with --reset-admin-password."
                .to_owned(),
        };
        let (url, token) = (&self.url, self.data_dir.join("admin.token"));
        let token = token.display();
        Ok(output::line(format_args!(
            "\n  Millrace is running at {url}\n\n  {sign_in}\n\n  The API token for scripts is in {token}. Ctrl-C stops Millrace.\n"
        ))?)
    }

    pub async fn serve(&self, listener: Door, shutdown: CancellationToken) -> Result<()> {
        let hub = self.hub.clone();
        let pages = millrace_site::router(millrace_site::Host::Hub, move || {
            let hub = hub.clone();
            async move { hub.engine_origins().await }
        });
        let mut routes = self.hub.router().merge(pages);
        if self.hub.is_secure() {
            routes = routes.layer(map_response(async |response: Response| ([STAY_SECURE], response)));
        }
        // Only through this wrapper does axum tell handlers the peer of a listener that is not its own.
        let server = axum::serve(listener.tap_io(|_| ()), routes.into_make_service_with_connect_info::<SocketAddr>());
        let requests = async {
            tokio::select! {
                served = server.with_graceful_shutdown(shutdown.clone().cancelled_owned()) => served,
                () = async { shutdown.cancelled().await; tokio::time::sleep(GRACE).await } => Ok(()),
            }
        };
        let (served, ()) = tokio::join!(requests, self.hub.run(shutdown.clone()));
        Ok(served?)
    }
}

/// Gives nothing if the folder has yet to be made.
fn lock(data_dir: &Path) -> Result<Option<File>> {
    let Ok(file) = File::create(data_dir.join("hub.lock")) else { return Ok(None) };
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        bail!("another hub is using {}; stop it, or choose another folder with --data-dir", data_dir.display());
    }
    Ok(Some(file))
}
