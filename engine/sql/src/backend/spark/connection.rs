//! The Spark connection.

use std::net::IpAddr;
use std::time::Duration;

use millrace_connect::pem_with_line_breaks;
use millrace_model::Stage;
use millrace_stage::{ConnectionType, Context, Form, LongText, Secret, SettingError};
use percent_encoding::percent_decode_str;
use tonic::metadata::{AsciiMetadataKey, MetadataMap};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use url::Url;

use super::Spark;
use crate::backend::Backend;
use crate::dialect::Dialect;
use crate::fault::{Fault, Result};

const PORT: u16 = 15002;

/// A Spark Connect server, such as that of a Spark 4 cluster, or Sail.
#[derive(Form)]
pub struct SparkConnect {
    /// As `sc://HOST:PORT`. Add `/;use_ssl=true` for TLS. Other `;NAME=VALUE`s are sent as headers.
    #[setting(label = "URL", required, address, example = "sc://spark.example.com:15002/;use_ssl=true")]
    url: String,
    /// Sent as a bearer token, if the server asks for one. It needs TLS, except on the engine's own host.
    token: Secret,
    /// In PEM, for a server whose certificate is from an authority that the engine's host does not trust.
    #[setting(label = "CA certificate", address, advanced)]
    ca_certificate: LongText,
}

/// Where and how to call.
#[derive(Clone)]
pub struct Address {
    pub endpoint: Endpoint,
    pub headers: MetadataMap,
    pub user: String,
}

impl SparkConnect {
    /// Touches no network.
    pub fn address(&self) -> Result<Address> {
        let bad = || Fault::at("url", "Write it as sc://HOST:PORT, and then perhaps /;NAME=VALUE;NAME=VALUE.");
        let mut parts = self.url.trim().split(';');
        let is_plain = |url: &Url| url.scheme() == "sc" && url.username().is_empty() && url.path().len() <= 1;
        let url = parts.next().and_then(|it| Url::parse(it).ok()).filter(is_plain).ok_or_else(bad)?;
        let (mut headers, mut user) = (MetadataMap::new(), "millrace".to_owned());
        let (mut has_tls, mut token) = (false, self.token.expose().trim().to_owned());
        for part in parts.filter(|part| !part.is_empty()) {
            let (name, value) = part.split_once('=').ok_or_else(bad)?;
            let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
            match name {
                "use_ssl" => has_tls = value.eq_ignore_ascii_case("true"),
                "token" => token = value,
                "user_id" => user = value,
                _ => {
                    let name: AsciiMetadataKey = name.to_lowercase().parse().map_err(|_| bad())?;
                    headers.insert(name, value.parse().map_err(|_| bad())?);
                }
            }
        }
        let (host, port) = (url.host_str().ok_or_else(bad)?, url.port().unwrap_or(PORT));
        if !token.is_empty() {
            let is_local =
                host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|it: IpAddr| it.is_loopback());
            if !has_tls && !is_local {
                return Err(Fault::at("url", "The token would travel in the clear. Add /;use_ssl=true to the URL."));
            }
            let bearer =
                format!("Bearer {token}").parse().map_err(|_| Fault::at("token", "A token is one line of ASCII."))?;
            headers.insert("authorization", bearer);
        }
        let endpoint = Endpoint::from_shared(format!("{}://{host}:{port}", if has_tls { "https" } else { "http" }));
        let endpoint = endpoint.map_err(|_| bad())?.connect_timeout(Duration::from_secs(15));
        let endpoint = endpoint.tcp_keepalive(Some(Duration::from_mins(1)));
        Ok(Address { endpoint: if has_tls { self.with_tls(endpoint)? } else { endpoint }, headers, user })
    }

    fn with_tls(&self, endpoint: Endpoint) -> Result<Endpoint> {
        let config = match self.ca_certificate.0.trim() {
            "" => ClientTlsConfig::new().with_native_roots(),
            pem => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem_with_line_breaks(pem))),
        };
        endpoint.tls_config(config).map_err(|_| Fault::at("ca_certificate", "This is no certificate in PEM."))
    }

    fn ask<T>(
        &self,
        context: &Context,
        question: impl FnOnce(&mut Spark) -> Result<T>,
    ) -> std::result::Result<T, SettingError> {
        let mut spark = Spark::open(&self.address()?, Vec::new(), context)?;
        let answer = question(&mut spark);
        spark.close();
        Ok(answer?)
    }
}

impl ConnectionType for SparkConnect {
    const TYPE: &'static str = "spark";
    const LABEL: &'static str = "Spark Connect";
    const CONTENTS: &'static str = "Tables";

    fn test(&self, context: &Context) -> std::result::Result<String, SettingError> {
        self.ask(context, Spark::system)
    }

    fn contents(&self, limit: usize, context: &Context) -> std::result::Result<Vec<Vec<String>>, SettingError> {
        self.ask(context, |spark| {
            let mut tables = Vec::new();
            for schema in spark.shown("SHOW DATABASES", 0)? {
                if tables.len() < limit {
                    let names = spark.shown(&format!("SHOW TABLES IN {}", Dialect::Spark.name(&schema)), 1)?;
                    tables.extend(names.into_iter().map(|name| vec![schema.clone(), name]));
                }
            }
            tables.sort_unstable();
            tables.truncate(limit);
            Ok(tables)
        })
    }

    fn reader(item: &[String]) -> Stage {
        crate::stages::table_reader(item)
    }
}
