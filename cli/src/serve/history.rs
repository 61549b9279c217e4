//! The hub's options for its metrics.

use std::net::SocketAddr;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use millrace_server::{InfluxConfig, InfluxLogin};
use url::Url;

#[derive(Args)]
pub struct HistoryArgs {
    /// What this hub is called in its own metrics [default: the host's name and the port]
    #[arg(long, value_name = "NAME", env = "MILLRACE_HUB_NAME")]
    hub_name: Option<String>,
    /// Keep history in the InfluxDB at this address [default: in the hub's database]
    #[arg(long, value_name = "URL", env = "MILLRACE_INFLUXDB", hide_env_values = true, value_parser = address)]
    influxdb: Option<Url>,
    /// Its database, which is created if it is missing; with InfluxDB 2, a bucket
    #[arg(long, value_name = "NAME", env = "MILLRACE_INFLUXDB_DATABASE", default_value = "millrace")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    influxdb_database: String,
    /// The user to log in to InfluxDB as
    #[arg(long, value_name = "USER", env = "MILLRACE_INFLUXDB_USER", requires_all = ["influxdb", "influxdb_password"])]
    influxdb_user: Option<String>,
    /// That user's password
    #[arg(long, value_name = "PASSWORD", env = "MILLRACE_INFLUXDB_PASSWORD", hide_env_values = true)]
    #[arg(requires = "influxdb_user")]
    influxdb_password: Option<String>,
    /// An API token of InfluxDB 2, in place of a user
    #[arg(long, value_name = "TOKEN", env = "MILLRACE_INFLUXDB_TOKEN", hide_env_values = true)]
    #[arg(requires = "influxdb", conflicts_with = "influxdb_user")]
    influxdb_token: Option<String>,
}

impl HistoryArgs {
    pub fn hub_name(&self, bound: SocketAddr) -> String {
        self.hub_name.clone().unwrap_or_else(|| format!("{}:{}", gethostname::gethostname().display(), bound.port()))
    }

    pub fn influx(&self) -> Option<InfluxConfig> {
        let password = self.influxdb_user.clone().zip(self.influxdb_password.clone());
        let password = password.map(|(user, password)| InfluxLogin::Password { user, password });
        let token = self.influxdb_token.as_ref().map(|token| InfluxLogin::Token(token.trim().to_owned()));
        Some(InfluxConfig {
            url: self.influxdb.clone()?,
            database: self.influxdb_database.clone(),
            login: password.or(token),
        })
    }
}

fn address(text: &str) -> Result<Url, &'static str> {
    let url = super::http_url(text).ok().filter(|url| url.query().is_none() && url.fragment().is_none());
    url.ok_or("write it as a URL with no query, such as http://127.0.0.1:8086")
}
