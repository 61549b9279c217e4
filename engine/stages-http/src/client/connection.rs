//! The HTTP connection.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use millrace_connect::{ClientTls, Waiter};
use millrace_model::Stage;
use millrace_stage::ends::{ANY, Address, Given, Place, PlaceKind};
use millrace_stage::{Choice, ConnectionType, Context, Form, Json, Secret, SettingError, StageType, json};
use percent_encoding::percent_decode_str;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, SERVER};
use reqwest::{Proxy, StatusCode};
use url::Url;

use super::caller::{Answer, Caller, Reading};
use super::oauth::{OAuth, Tokens};
use super::policy::Policy;
use super::request::Request;
use super::{Failure, HttpOrigin, address};
use crate::message::{header_name, header_value};

/// An HTTP server, and the login for it.
#[derive(Form)]
pub struct Http {
    /// Where requests go. The login and the secret headers are sent to this host and no other. Without them it may be
    /// blank, and the stage's path is then the whole URL.
    #[setting(label = "URL", address, example = "https://api.example.com/v1")]
    url: String,
    /// How the stage proves who it is.
    #[setting(default = "none")]
    authentication: Authentication,
    /// The name to log in with.
    #[setting(address, when(authentication = "basic"))]
    user: String,
    /// The user's password.
    #[setting(when(authentication = "basic"))]
    password: Secret,
    /// Sent as `Authorization: Bearer TOKEN`.
    #[setting(when(authentication = "bearer"))]
    token: Secret,
    #[setting(flatten, when(authentication = "oauth2"))]
    oauth: OAuth,
    /// Such as an API key. One whose value is blank is not sent.
    secret_headers: Vec<SecretPair>,
    /// Blank connects directly.
    #[setting(label = "Proxy URL", address, advanced, example = "http://proxy.example.com:3128")]
    proxy_url: String,
    /// For a proxy that asks for a login.
    #[setting(address, advanced)]
    proxy_user: String,
    /// The proxy user's password.
    #[setting(advanced)]
    proxy_password: Secret,
    #[setting(flatten)]
    tls: ClientTls,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Authentication {
    None,
    Basic,
    #[choice(label = "Bearer token")]
    Bearer,
    #[choice(value = "oauth2", label = "OAuth 2")]
    OAuth2,
}

#[derive(Form)]
pub struct SecretPair {
    /// What it is sent as.
    #[setting(required, example = "api-key")]
    pub name: String,
    /// It is kept as a secret.
    pub value: Secret,
}

/// A connection whose settings have been checked.
pub struct Server {
    /// As it was written, less any login.
    pub start: String,
    /// The same, unless it is blank.
    pub url: Option<Url>,
    pub secret_headers: HeaderMap,
    pub tokens: Option<Tokens>,
    pub proxy: Option<(Url, Proxy)>,
    pub tls: ClientTls,
}

impl Server {
    pub fn has_secrets(&self) -> bool {
        self.tokens.is_some() || !self.secret_headers.is_empty()
    }
}

impl Http {
    pub fn server(&self) -> Result<Server, SettingError> {
        let (mut start, mut headers) = (self.url.trim().to_owned(), HeaderMap::new());
        let mut login = match self.authentication {
            Authentication::Basic => Some(basic(&self.user, self.password.expose())),
            Authentication::Bearer if self.token.expose().trim().is_empty() => {
                return Err(SettingError::new("token", "Give the token."));
            }
            Authentication::Bearer => Some(format!("Bearer {}", self.token.expose().trim())),
            Authentication::None | Authentication::OAuth2 => None,
        };
        if !start.is_empty() {
            let mut url = address::parse_setting("url", &start)?;
            if !url.username().is_empty() || url.password().is_some() {
                let plain = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
                login.get_or_insert_with(|| basic(&plain(url.username()), &plain(url.password().unwrap_or_default())));
                _ = url.set_username("").and(url.set_password(None));
                start = url.into();
            }
        }
        if let Some(login) = login {
            headers
                .insert(AUTHORIZATION, sensitive(&login).map_err(|error| SettingError::new("token", error.message))?);
        }
        for (at, pair) in self.secret_headers.iter().enumerate().filter(|(_, pair)| !pair.value.expose().is_empty()) {
            let within = |error: SettingError| error.within(&format!("secret_headers[{at}]"));
            headers.insert(header_name(&pair.name).map_err(within)?, sensitive(pair.value.expose()).map_err(within)?);
        }
        let tokens = (self.authentication == Authentication::OAuth2).then(|| self.oauth.tokens()).transpose()?;
        Ok(Server {
            url: Url::parse(&start).ok(),
            start,
            secret_headers: headers,
            tokens,
            proxy: self.proxy()?,
            tls: self.tls.clone(),
        })
    }

    fn proxy(&self) -> Result<Option<(Url, Proxy)>, SettingError> {
        if self.proxy_url.trim().is_empty() {
            return Ok(None);
        }
        let url = address::parse_setting("proxy_url", &self.proxy_url)?;
        let mut proxy =
            Proxy::all(url.clone()).map_err(|_| SettingError::new("proxy_url", "This is not a proxy's URL."))?;
        if !self.proxy_user.is_empty() {
            proxy = proxy.basic_auth(&self.proxy_user, self.proxy_password.expose());
        }
        Ok(Some((url, proxy)))
    }

    /// Asks once, with no retries, for what `path` leads to from the URL.
    fn get(&self, path: &str, context: &Context) -> Result<Answer, SettingError> {
        let settings = json!({"retries": 0, "max_response_megabytes": 20});
        let policy = Policy::from_settings(settings.as_object().expect("it is an object"), context)?;
        let caller = Caller::new(self.server()?, policy, true, context)?;
        let mut url = address::parse_setting("url", &caller.server.start)?;
        if !path.is_empty() {
            url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
        }
        caller.check()?;
        let reading = if path.is_empty() { Reading::Stream } else { Reading::Whole };
        Waiter::until_stop(context).wait(caller.send(&Request::get(url), reading))?.map_err(|failure| match failure {
            Failure::Record(error) => SettingError::new("url", error.message).with_code(error.code),
            Failure::Run(error) => SettingError::new("url", error.message).with_code(error.code),
        })
    }

    /// What the stage that has these settings calls. A webhook's path is its key, so only plain words of it are kept.
    pub(crate) fn endpoint(given: &Given) -> Place {
        let is_word = |word: &str| {
            let letters = word.trim_end_matches(|last: char| last.is_ascii_digit());
            word.len() <= 16 && word.len() - letters.len() <= 2 && letters.chars().all(|it| it.is_ascii_lowercase())
        };
        let plain = |path: &str| {
            let names = path.split(['?', '#']).next().unwrap_or_default().split('/');
            names
                .map(|name| if name.split(['-', '_', '.']).all(is_word) { name } else { ANY })
                .collect::<Vec<_>>()
                .join("/")
        };
        let (url, rest) = (given.text("url"), given.text("path"));
        let (url, rest) = if url.is_empty() { (rest, url) } else { (url, rest) };
        let Address { server, path } = Address::of(&url, (80, 443));
        Place::new(PlaceKind::Endpoint, "HTTP", [server]).within(&plain(&path)).addressed().within(&plain(&rest))
    }
}

impl ConnectionType for Http {
    const TYPE: &'static str = "http";
    const LABEL: &'static str = "HTTP";
    const CONTENTS: &'static str = "Resources";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let Answer { status, headers, .. } = self.get("", context)?;
        let field = match (status, self.authentication) {
            (StatusCode::PROXY_AUTHENTICATION_REQUIRED, _) => "proxy_password",
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, Authentication::Basic) => "password",
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, Authentication::Bearer) => "token",
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => "authentication",
            _ if status.is_server_error() => "url",
            _ => {
                let server = headers.get(SERVER).and_then(|name| name.to_str().ok()).unwrap_or("the server");
                return Ok(format!("{server}, which answered {status}"));
            }
        };
        Err(SettingError::new(field, format!("The server answered {status}.")).with_code("HTTP_01"))
    }

    /// The paths without parameters that `openapi.json` offers to GET, or else just the URL itself.
    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let description: Json = serde_json::from_slice(&self.get("/openapi.json", context)?.bytes).unwrap_or_default();
        let paths = description["paths"].as_object().into_iter().flatten();
        let readable = paths.filter(|(path, methods)| methods.get("get").is_some() && !path.contains('{'));
        let mut paths: Vec<_> = readable.map(|(path, _)| vec![path.clone()]).collect();
        paths.sort();
        paths.truncate(limit);
        Ok(if paths.is_empty() { vec![vec!["/".to_owned()]] } else { paths })
    }

    fn reader(item: &[String]) -> Stage {
        let path = item.first().filter(|path| *path != "/").map_or(String::new(), |path| path.replace("${", "$%7B"));
        let settings = [("path".to_owned(), path.into()), ("mode".to_owned(), "batch".into())].into_iter().collect();
        Stage { settings, ..Stage::new("resource", HttpOrigin::ABOUT.stage_type) }
    }
}

pub fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))
}

pub fn sensitive(value: &str) -> Result<HeaderValue, SettingError> {
    let mut value = header_value(value)?;
    value.set_sensitive(true);
    Ok(value)
}
