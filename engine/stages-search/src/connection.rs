//! The Elasticsearch connection.

use std::sync::Arc;
use std::time::Duration;

use millrace_connect::{ClientTls, Waiter, http};
use millrace_model::Stage;
use millrace_record::java::encode_base64;
use millrace_stage::ends::{Address, Given, Place, PlaceKind};
use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{Choice, Connected, ConnectionType, Context, Form, Json, Secret, SettingError, StageType};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use url::Url;

use crate::client::{Client, Request, parse};
use crate::origin::SearchOrigin;

/// An Elasticsearch or OpenSearch cluster, and the login for it.
#[derive(Form)]
pub struct Cluster {
    /// A node's address, or those of several with commas between. When one does not answer, the next is asked.
    #[setting(label = "URL", required, address, example = "https://search.example.com:9200")]
    url: String,
    /// How to log in.
    #[setting(default = "none")]
    authentication: Authentication,
    /// The user's name.
    #[setting(required, address, example = "loader", when(authentication = "basic"))]
    user: String,
    /// The user's password.
    #[setting(required, example = "secret", when(authentication = "basic"))]
    password: Secret,
    /// In its encoded form, or as `ID:KEY`.
    #[setting(label = "API key", required, example = "aWQ6a2V5", when(authentication = "api_key"))]
    api_key: Secret,
    #[setting(flatten)]
    tls: ClientTls,
    /// How long one request may take.
    #[setting(label = "Request timeout (seconds)", default = 120, min = 1, advanced)]
    timeout_seconds: u32,
    /// How often to try again, each time after a longer wait, when the cluster is busy or does not answer. Then the
    /// run fails.
    #[setting(default = 8, max = 100, advanced)]
    retries: u32,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Authentication {
    None,
    #[choice(label = "User and password")]
    Basic,
    #[choice(label = "API key")]
    ApiKey,
}

#[derive(Form)]
pub struct Parameter {
    /// Its name.
    #[setting(required, example = "routing")]
    name: String,
    /// Its value.
    #[setting(example = "eu")]
    value: String,
}

impl Parameter {
    pub fn pairs(all: Vec<Self>) -> Vec<(String, String)> {
        all.into_iter().map(|Self { name, value }| (name, value)).collect()
    }

    pub fn translate(from: &mut Translation) {
        from.table("parameters", "params", |row| {
            row.text("name", "key", "");
            row.text("value", "value", "");
        });
    }
}

impl Cluster {
    pub fn client(&self) -> Result<Client, SettingError> {
        let base64 = |text: &str| encode_base64(text.as_bytes(), false);
        let (login_field, login) = match (self.authentication, self.api_key.expose().trim()) {
            (Authentication::None, _) => ("authentication", None),
            (Authentication::Basic, _) => {
                ("password", Some(format!("Basic {}", base64(&format!("{}:{}", self.user, self.password.expose())))))
            }
            (Authentication::ApiKey, key) if key.contains(':') => ("api_key", Some(format!("ApiKey {}", base64(key)))),
            (Authentication::ApiKey, key) => ("api_key", Some(format!("ApiKey {key}"))),
        };
        let mut headers = HeaderMap::new();
        if let Some(login) = login {
            let unfit = |_| SettingError::new(login_field, "It holds characters that no key has.");
            let mut value = HeaderValue::from_str(&login).map_err(unfit)?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        let builder = http::client_builder(&self.tls)?.default_headers(headers);
        let http = builder.timeout(Duration::from_secs(self.timeout_seconds.into())).build();
        Ok(Client {
            http: http.map_err(|error| SettingError::new("url", http::cause(error)))?,
            nodes: self.url.split(',').map(node).collect::<Result<_, _>>()?,
            node: Arc::default(),
            retries: self.retries,
            login_field,
        })
    }

    /// Call it under the prefixes of the stage's bean and of its `connection`.
    pub fn translate(from: &mut Translation) {
        Connected::<Self>::translate(from, "connectionSelection", |from| {
            let is_secured = from.get_flag(["useSecurity", "useShield"], false);
            let stores = ["securityConfig.sslTrustStorePath", "securityConfigBean.sslTruststorePath"];
            let has_tls = is_secured && from.get_flag("securityConfig.enableSSL", from.has(stores));
            from.set("url", urls(from, has_tls));
            if has_tls && from.has(stores) {
                from.unsupported("A Java keystore or truststore", stores);
            }
            if !is_secured {
                return;
            }
            if from.get_text("securityConfig.securityMode", "BASIC") != "BASIC" {
                return from.unsupported("Signing Elasticsearch requests for AWS", "securityConfig.securityMode");
            }
            let users =
                ["securityConfig.securityUser", "securityConfigBean.securityUser", "shieldConfigBean.shieldUser"];
            let (user, password) = (from.get_text(users, ""), from.get_text("securityConfig.securityPassword", ""));
            // Older versions have both in one setting.
            let both = user.split_once(':').filter(|(name, _)| password.is_empty() && !name.contains("${"));
            let (user, password) = both.unwrap_or((&user, &password));
            from.set("authentication", "basic");
            from.set("user", user);
            from.set("password", password);
        });
    }

    fn ask(&self, path: &str, context: &Context) -> Result<Json, SettingError> {
        let client = self.client()?;
        let answer = Waiter::until_stop(context).wait(client.ask_any_node(&Request::get(path)))?;
        answer.and_then(|body| parse(&body)).map_err(|failure| client.blame(&failure, "url"))
    }

    /// In the cluster of the stage that has these settings.
    pub(crate) fn index(given: &Given, name: &str) -> Place {
        let servers = given.listed("url").into_iter().map(|url| Address::of(&url, (80, 443)).server);
        Place::new(PlaceKind::Index, "Elasticsearch", servers).named(name)
    }
}

impl ConnectionType for Cluster {
    const TYPE: &'static str = "elasticsearch";
    const LABEL: &'static str = "Elasticsearch";
    const CONTENTS: &'static str = "Indices";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let about = self.ask("", context)?;
        let product = if about["version"]["distribution"] == "opensearch" { "OpenSearch" } else { "Elasticsearch" };
        let version = about["version"]["number"].as_str().map(|number| format!("{product} {number}"));
        version.ok_or_else(|| SettingError::new("url", "What answers there is not a cluster."))
    }

    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let found = self.ask("_resolve/index/*", context)?;
        let all =
            ["indices", "aliases", "data_streams"].into_iter().filter_map(|kind| found[kind].as_array()).flatten();
        let mut names: Vec<_> =
            all.filter_map(|it| it["name"].as_str()).filter(|name| !name.starts_with('.')).collect();
        names.sort_unstable();
        Ok(names.into_iter().take(limit).map(|name| vec![name.to_owned()]).collect())
    }

    fn reader(item: &[String]) -> Stage {
        // A name may hold what would start an expression.
        let index = item.concat().replace("${", "${'$'}{");
        let settings = [("index".to_owned(), index.into()), ("batch_size".to_owned(), 10.into())].into_iter().collect();
        Stage { settings, ..Stage::new("index", SearchOrigin::ABOUT.stage_type) }
    }
}

/// A host without a scheme is taken as Data Collector takes it.
fn node(text: &str) -> Result<String, SettingError> {
    let text = text.trim();
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) };
    let is_plain =
        |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@') && url.query().is_none();
    let message = "Write each as https://HOST:PORT, with no login in it.";
    let url =
        url.ok().filter(is_plain).ok_or_else(|| SettingError::new("url", message).with_code("ELASTICSEARCH_07"))?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

/// The oldest versions name only the transport protocol's port, which is 9300 where that of HTTP is 9200.
fn urls(from: &Translation, has_tls: bool) -> String {
    let texts = |name: &str| {
        let value = from.get(name).map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        let texts = value.into_iter().flatten().filter_map(as_text);
        texts.filter(|text| !text.is_empty() && text != "hostname").collect::<Vec<_>>()
    };
    let old = texts("uris").into_iter().map(|host| host.replace(":9300", ":9200")).collect();
    let lists = [texts("serverUrl"), texts("httpUris"), texts("httpUri"), old];
    let given = lists.into_iter().find(|list| !list.is_empty()).unwrap_or_default().join(",");
    let port = from.get_text("port", "");
    if given.is_empty() || (given.contains("${") && given.contains(',')) {
        return given;
    }
    let complete = |host: &str| {
        let scheme = if has_tls && !host.contains("://") && !host.starts_with("${") { "https://" } else { "" };
        let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        if has_port || matches!(port.as_str(), "" | "0") {
            format!("{scheme}{host}")
        } else {
            format!("{scheme}{host}:{port}")
        }
    };
    given.split(',').map(complete).collect::<Vec<_>>().join(",")
}
