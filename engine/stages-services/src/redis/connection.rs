//! The Redis connection.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::time::Duration;

use millrace_connect::{ClientTls, Waiter};
use millrace_model::Stage;
use millrace_stage::ends::{Address, Given, Place, PlaceKind};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Connected, ConnectionType, Context, Form, Secret, SettingError};
use percent_encoding::percent_decode_str;
use redis::{RedisConnectionInfo, cmd};
use url::Url;

use super::session::{Login, Session};
use crate::socket::Endpoint;

const CODE: &str = "REDIS_01";

/// A Redis or Valkey server, and the login for it.
#[derive(Form)]
pub struct Redis {
    /// As `redis://HOST:PORT/DATABASE`, or `rediss://…` for TLS. The port is 6379 and the database 0, unless given.
    #[setting(label = "URL", required, address, example = "redis://cache.example.com:6379/0")]
    url: String,
    /// Blank for the default user.
    #[setting(address)]
    user: String,
    /// Blank if the server asks for none.
    password: Secret,
    #[setting(flatten)]
    tls: ClientTls,
    /// How long to wait for a connection, and for each answer.
    #[setting(label = "Timeout (seconds)", default = 60, min = 1, advanced)]
    timeout_seconds: u32,
}

impl Redis {
    /// `code` is the stage's own for a server that fails.
    pub fn login(&self, code: &'static str) -> Result<Login, SettingError> {
        let malformed = || SettingError::new("url", "Write it like redis://HOST:6379/0, or rediss://… for TLS.");
        let url = Url::parse(self.url.trim()).map_err(|_| malformed())?;
        let tls = match url.scheme() {
            "redis" => None,
            "rediss" => Some(&self.tls),
            _ => return Err(malformed()),
        };
        let database = match url.path().trim_matches('/') {
            "" => 0,
            number => number.parse::<u32>().map_err(|_| malformed())?,
        };
        // A parameter of an imported pipeline may hold a whole URL, with its login.
        let user = if self.user.is_empty() { decoded(url.username()) } else { self.user.as_str().into() };
        let password = match self.password.expose() {
            "" => decoded(url.password().unwrap_or_default()),
            given => given.into(),
        };
        let mut info = RedisConnectionInfo::default().set_skip_set_lib_name().set_db(database.into());
        if !user.is_empty() {
            info = info.set_username(&user);
        }
        if !(user.is_empty() && password.is_empty()) {
            info = info.set_password(password);
        }
        let endpoint = Endpoint::of(&url, 6379, tls).ok_or_else(malformed)?;
        Ok(Login { endpoint, info, timeout: Duration::from_secs(self.timeout_seconds.into()), code })
    }

    pub fn translate(from: &mut Translation) {
        from.under(&["conf.connection.", "conf."], |from| {
            Connected::<Self>::translate(from, "connectionSelection", |from| {
                // The password moves to where secrets are kept. Data Collector logs in with no name before it.
                let uri = from.get_text("uri", "");
                match uri.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?))) {
                    Some((scheme, (login, place))) => {
                        from.set("url", format!("{scheme}://{place}"));
                        from.set("password", decoded(login.split_once(':').unwrap_or_default().1));
                    }
                    None => from.set("url", uri),
                }
                from.number("timeout_seconds", "connectionTimeout", 60);
            });
        });
    }

    fn session(&self, context: &Context) -> Result<Session, SettingError> {
        Ok(Session::new(self.login(CODE)?, Waiter::until_stop(context)))
    }

    /// Keys or a channel, in the database of the stage that has these settings.
    pub(crate) fn place(given: &Given, kind: PlaceKind, name: &str) -> Place {
        let Address { server, path } = Address::of(&given.text("url"), (6379, 6379));
        let database = path.trim_matches('/').parse::<u32>().unwrap_or(0);
        Place::new(kind, "Redis", [server]).named(database.to_string()).addressed().named(name)
    }
}

impl ConnectionType for Redis {
    const TYPE: &'static str = "redis";
    const LABEL: &'static str = "Redis";
    const CONTENTS: &'static str = "Keys";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let mut session = self.session(context)?;
        session.open()?;
        // A user may be allowed its keys and not this.
        let info: String = session.ask(cmd("INFO").arg("server")).unwrap_or_default();
        let version = info.lines().find_map(|line| line.strip_prefix("redis_version:"));
        Ok(version.map_or("Redis".to_owned(), |version| format!("Redis {version}")))
    }

    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let (mut session, mut keys, mut cursor) = (self.session(context)?, BTreeSet::new(), 0);
        loop {
            let (next, page): (u64, Vec<Vec<u8>>) = session.ask(cmd("SCAN").arg(cursor).arg("COUNT").arg(1000))?;
            keys.extend(page.iter().map(|key| String::from_utf8_lossy(key).into_owned()));
            cursor = next;
            if cursor == 0 || keys.len() >= limit {
                return Ok(keys.into_iter().take(limit).map(|key| vec![key]).collect());
            }
        }
    }

    fn reader(item: &[String]) -> Stage {
        crate::text::name_only(item)
    }
}

fn decoded(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}
