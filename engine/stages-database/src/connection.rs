//! The database connection.

use std::time::Duration;

use millrace_model::{Stage, codes, secrets};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Connected, ConnectionType, Context, Form, LongText, Secret, SettingError, StageType};

use crate::postgres::{self, Address, Login, Session, quoted_name};
use crate::query::DatabaseQuery;

/// A PostgreSQL database, and the login for it.
#[derive(Form)]
pub struct Database {
    /// As `postgresql://HOST:PORT/DATABASE`, with or without `jdbc:` before it. Add `?sslmode=verify-full` to insist
    /// on TLS and check the server's certificate, and `currentSchema=NAME` for where tables are looked for.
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
}

impl Database {
    pub fn login(&self) -> Result<Login, SettingError> {
        if let Some(feature) = foreign_dialect(&self.url) {
            return Err(SettingError::new("url", feature).with_code(codes::UNSUPPORTED));
        }
        let address = Address::parse(&self.url).map_err(|problem| SettingError::new("url", problem))?;
        let patience = Duration::from_secs(self.login_seconds.into());
        let login = address.login(&self.user, self.password.expose(), &self.ca_certificate.0, patience);
        login.ok_or_else(|| SettingError::new("user", "User is required.").with_code(codes::REQUIRED))
    }

    pub fn translate(from: &mut Translation) {
        from.under(&["hikariConfigBean.connection.", "hikariConfigBean."], |from| {
            Connected::<Self>::translate(from, "connectionSelection", |from| {
                from.text("url", "connectionString", "");
                if let Some(feature) = foreign_dialect(&from.get_text("connectionString", "")) {
                    from.unsupported(&feature, []);
                }
                if from.get_flag("useCredentials", true) {
                    from.text("user", "username", "");
                    from.text("password", "password", "");
                    // An export leaves it blank, which would pass for a login that needs none.
                    if from.has("connectionString") && !from.has("password") {
                        from.set("password", secrets::LEFT_OUT);
                    }
                }
            });
            for (feature, name) in
                [("Additional JDBC properties", "driverProperties"), ("The init query of a JDBC stage", "initialQuery")]
            {
                if from.has(name) {
                    from.unsupported(feature, name);
                }
            }
            if from.get_text("transactionIsolation", "DEFAULT") != "DEFAULT" {
                from.unsupported("A transaction isolation other than the database's own", "transactionIsolation");
            }
            if from.get_flag("useSSHTunneling", false) {
                from.unsupported("JDBC through an SSH tunnel", "useSSHTunneling");
            }
        });
    }
}

impl ConnectionType for Database {
    const TYPE: &'static str = "database";
    const LABEL: &'static str = "Database";
    const CONTENTS: &'static str = "Tables";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let mut session = Session::checked(&self.login()?, context)?;
        session.version().map_err(|failure| failure.at("url"))
    }

    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let mut session = Session::checked(&self.login()?, context)?;
        postgres::readable_tables(&mut session, limit).map_err(|failure| failure.at("url"))
    }

    fn reader(item: &[String]) -> Stage {
        let table: Vec<_> = item.iter().map(|name| quoted_name(name)).collect();
        // A name may hold what would start an expression.
        let query = format!("SELECT * FROM {}", table.join(".")).replace("${", "${'$'}{");
        let settings = [("query".to_owned(), query.into()), ("batch_size".to_owned(), 10.into())].into_iter().collect();
        Stage { settings, ..Stage::new("table", DatabaseQuery::ABOUT.stage_type) }
    }
}

/// Worded as `millrace check` reports it.
fn foreign_dialect(url: &str) -> Option<String> {
    let url = url.trim().to_lowercase();
    let (dialect, rest) = url.strip_prefix("jdbc:").unwrap_or(&url).split_once(':')?;
    let is_scheme = dialect.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
        && (url.starts_with("jdbc:") || rest.starts_with("//"));
    (is_scheme && !postgres::SCHEMES.contains(&dialect)).then(|| format!("The JDBC dialect {dialect}"))
}
