//! The InfluxDB connection.

use millrace_connect::{ClientTls, Waiter};
use millrace_model::Stage;
use millrace_stage::{Choice, ConnectionType, Context, Form, Secret, SettingError};
use url::Url;

use super::client::Client;
use crate::web;

/// An InfluxDB server, and the login for it.
#[derive(Form)]
pub struct Influx {
    /// Where its HTTP API is.
    #[setting(label = "URL", required, address, example = "http://influx.example.com:8086")]
    url: String,
    /// Which of InfluxDB's two ways to write is used.
    #[setting(label = "API", default = "v1")]
    pub api: Api,
    /// Blank if the server asks for no login.
    #[setting(address, when(api = "v1"))]
    pub user: String,
    /// The user's password.
    #[setting(when(api = "v1"))]
    pub password: Secret,
    /// The name of the one that owns the bucket.
    #[setting(example = "acme", when(api = "v2"))]
    pub organization: String,
    /// An API token that may write to the bucket.
    #[setting(when(api = "v2"))]
    pub token: Secret,
    #[setting(flatten)]
    pub tls: ClientTls,
    /// How long to wait for each answer.
    #[setting(label = "Timeout (seconds)", default = 60, min = 1, advanced)]
    pub timeout_seconds: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Api {
    #[choice(value = "v1", label = "1.x: databases and users")]
    V1,
    #[choice(value = "v2", label = "2.x: buckets and tokens")]
    V2,
}

impl Influx {
    pub fn address(&self) -> Result<Url, SettingError> {
        web::base_url(&self.url, "http://HOST:8086")
    }
}

impl ConnectionType for Influx {
    const TYPE: &'static str = "influxdb";
    const LABEL: &'static str = "InfluxDB";
    const CONTENTS: &'static str = "Databases";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let (_, version) = Waiter::until_stop(context).wait(Client::new(self)?.databases())??;
        Ok(format!("InfluxDB {version}").trim_end().to_owned())
    }

    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let (mut names, _) = Waiter::until_stop(context).wait(Client::new(self)?.databases())??;
        names.sort_unstable();
        Ok(names.into_iter().take(limit).map(|name| vec![name]).collect())
    }

    fn reader(item: &[String]) -> Stage {
        crate::text::name_only(item)
    }
}
