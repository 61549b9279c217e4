//! The database connection.

use std::time::Duration;

use millrace_model::{Stage, codes, secrets};
use millrace_stage::ends::{Address, Given, Namespace, UNKNOWN_SERVER};
use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{Choice, Connected, ConnectionType, Context, Form, Json, LongText, Secret, SettingError};
use url::form_urlencoded::byte_serialize;

use crate::login::{foreign_dialect, knows_option};
use crate::sql::confine;
use crate::tables::DatabaseTables;
use crate::{Dialect, Listed, Login, Session};

/// A PostgreSQL, MySQL, MariaDB or SQLite database, and the login for it.
#[derive(Form)]
pub struct Database {
    /// As `postgresql://HOST:PORT/DATABASE`, `mysql://…`, `mariadb://…` or `sqlite:PATH`, with or without `jdbc:`
    /// before it. Add `?sslmode=verify-full` to insist on TLS and check the server's certificate, and
    /// `currentSchema=NAME` for where PostgreSQL looks for tables.
    #[setting(label = "URL", required, address, example = "postgresql://loader@db.example.com/sales")]
    url: String,
    /// The role to log in as, unless the URL names one.
    #[setting(address, example = "loader")]
    user: String,
    /// The role's password. `${credential:get('', '', 'NAME')}` takes one that the engine's operator has listed.
    password: Secret,
    /// In PEM, for a server whose certificate is from an authority that is not a public one.
    #[setting(label = "CA certificate", address, advanced)]
    ca_certificate: LongText,
    /// How long to wait for the server to accept the login.
    #[setting(label = "Login timeout (seconds)", default = 15, min = 1, advanced)]
    login_seconds: u32,
    /// That of each transaction. SQLite's are always serializable.
    #[setting(label = "Transaction isolation", default = "default", advanced)]
    isolation: Isolation,
    /// SQL to run after each login, also in validation and preview.
    #[setting(advanced, example = "SET ROLE loader")]
    init_query: String,
}

#[derive(Clone, Copy, Choice)]
enum Isolation {
    #[choice(label = "The database's own")]
    Default,
    ReadUncommitted,
    ReadCommitted,
    RepeatableRead,
    Serializable,
}

impl Database {
    /// Touches neither disk nor network.
    pub fn login(&self, context: &Context) -> Result<Login, SettingError> {
        if let Some(feature) = foreign_dialect(&self.url) {
            return Err(SettingError::new("url", feature).with_code(codes::UNSUPPORTED));
        }
        let url = Login::of_url(&self.url).map_err(|problem| SettingError::new("url", problem))?;
        let or_url = |given: &str, in_url: &str| if given.is_empty() { in_url } else { given }.to_owned();
        let user = or_url(&self.user, &url.user);
        if user.is_empty() && url.dialect != Dialect::Sqlite {
            return Err(SettingError::new("user", "User is required.").with_code(codes::REQUIRED));
        }
        confine(&self.init_query, url.dialect)
            .map_err(|reason| SettingError::new("init_query", format!("It cannot be run: {reason}.")))?;
        let init_query = Some(self.init_query.clone()).filter(|query| !query.trim().is_empty());
        Ok(Login {
            password: or_url(self.password.expose(), &url.password),
            database: or_url(&url.database, if url.dialect == Dialect::Postgres { &user } else { "" }),
            user,
            ca_certificate: self.ca_certificate.0.clone(),
            patience: Duration::from_secs(self.login_seconds.into()),
            preamble: self.isolation.statement(url.dialect).into_iter().chain(init_query).collect(),
            base_dir: context.base_dir.clone(),
            bounds: context.bounds.clone(),
            ..url
        })
    }

    /// Maps the pool's settings, which are the same in all of Data Collector's JDBC stages.
    pub fn translate(from: &mut Translation) {
        from.under(&["hikariConfigBean.connection.", "hikariConfigBean."], |from| {
            Connected::<Self>::translate(from, "connectionSelection", |from| {
                translate_url(from);
                if from.get_flag("useCredentials", true) {
                    from.text("user", "username", "");
                    from.text("password", "password", "");
                    // An export leaves it blank, which would pass for a login that needs none.
                    let is_file = from.get_text("connectionString", "").starts_with("jdbc:sqlite:");
                    if from.has("connectionString") && !from.has("password") && !is_file {
                        from.set("password", secrets::LEFT_OUT);
                    }
                }
                from.text("init_query", "initialQuery", "");
                let level = from.get_text("transactionIsolation", "DEFAULT");
                from.set("isolation", level.trim_start_matches("TRANSACTION_").to_lowercase());
            });
            let has_own = from.has("initialQuery") || from.get_text("transactionIsolation", "DEFAULT") != "DEFAULT";
            if has_own && !["", "MANUAL"].contains(&from.get_text("connectionSelection", "").as_str()) {
                let feature = "An init query or a transaction isolation beside a shared connection";
                from.unsupported(feature, ["initialQuery", "transactionIsolation"]);
            }
            if from.get_flag("useSSHTunneling", false) {
                from.unsupported("JDBC through an SSH tunnel", "useSSHTunneling");
            }
        });
    }

    /// Where the stage that has these settings finds its tables.
    pub fn namespace(given: &Given) -> Namespace {
        let Ok(Login { dialect, host, port, database, search_path, .. }) = Login::of_url(&given.text("url")) else {
            return Namespace {
                product: "Database",
                server: UNKNOWN_SERVER.to_owned(),
                defaults: Vec::new(),
                addressed: 0,
            };
        };
        let schema = search_path.as_deref().and_then(|path| path.split(',').next()).unwrap_or("public").to_owned();
        let (product, server, defaults) = match dialect {
            Dialect::Postgres => ("PostgreSQL", Address::server(&host, port), vec![database, schema]),
            Dialect::MySql => ("MySQL", Address::server(&host, port), vec![database]),
            Dialect::Sqlite => ("SQLite", database, Vec::new()),
        };
        Namespace { product, server, defaults, addressed: 1 + usize::from(search_path.is_some()) }
    }
}

/// The driver's properties become options of the URL.
fn translate_url(from: &mut Translation) {
    let mut url = from.get_text("connectionString", "");
    if let Some(feature) = foreign_dialect(&url) {
        from.unsupported(&feature, []);
        return from.set("url", url);
    }
    let options = url.split_once('?').map_or("", |(_, options)| options).split('&');
    if options.filter_map(|option| option.split_once('=')).any(|(name, _)| !knows_option(name)) {
        from.unsupported("An option of a JDBC URL that Millrace does not know", []);
    }
    for property in from.get("driverProperties").and_then(Json::as_array).cloned().unwrap_or_default() {
        let [name, value] = ["key", "value"].map(|part| as_text(&property[part]).unwrap_or_default());
        if knows_option(&name) && !name.eq_ignore_ascii_case("password") && !value.contains("${") {
            let separator = if url.contains('?') { '&' } else { '?' };
            url = format!("{url}{separator}{name}={}", byte_serialize(value.as_bytes()).collect::<String>());
        } else if !name.is_empty() {
            from.unsupported("Additional JDBC properties", "driverProperties");
        }
    }
    from.set("url", url);
}

impl Isolation {
    fn statement(self, dialect: Dialect) -> Option<String> {
        let level = match self {
            Self::Default => return None,
            Self::ReadUncommitted => "READ UNCOMMITTED",
            Self::ReadCommitted => "READ COMMITTED",
            Self::RepeatableRead => "REPEATABLE READ",
            Self::Serializable => "SERIALIZABLE",
        };
        match dialect {
            Dialect::Postgres => Some(format!("SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL {level}")),
            Dialect::MySql => Some(format!("SET SESSION TRANSACTION ISOLATION LEVEL {level}")),
            Dialect::Sqlite => None,
        }
    }
}

impl ConnectionType for Database {
    const TYPE: &'static str = "database";
    const LABEL: &'static str = "Database";
    const CONTENTS: &'static str = "Tables";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        Session::checked(&self.login(context)?, context)?.version().map_err(|failure| failure.at("url"))
    }

    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let tables = Session::checked(&self.login(context)?, context)?.tables(limit).map_err(|it| it.at("url"))?;
        let path = |Listed { schema, name, .. }| [schema, name].into_iter().filter(|part| !part.is_empty()).collect();
        Ok(tables.into_iter().map(path).collect())
    }

    fn reader(item: &[String]) -> Stage {
        DatabaseTables::reader(item)
    }
}
