//! The Snowflake connection.

use std::time::Duration;

use millrace_connect::{ClientTls, Waiter};
use millrace_model::{Stage, secrets};
use millrace_stage::ends::{ANY, Given, Namespace, UNKNOWN_SERVER};
use millrace_stage::streamsets::{Names, Translation};
use millrace_stage::{Choice, Connected, ConnectionType, Context, Form, LongText, Secret, SettingError, StageType};
use url::Url;

use crate::client::{Credential, Login, Session, sql};
use crate::origin::SnowflakeTable;

const DOMAIN: &str = ".snowflakecomputing.com";

/// A Snowflake account, and the login for it.
#[derive(Form)]
pub struct Snowflake {
    /// As `ORGANIZATION-ACCOUNT`, or a locator with its region, such as `xy12345.eu-west-1`, or the account's URL.
    #[setting(required, address, example = "acme-analytics")]
    account: String,
    /// The name to log in with.
    #[setting(required, address, example = "loader")]
    user: String,
    /// How the user proves who it is.
    #[setting(default = "password")]
    authentication: Authentication,
    /// The user's password.
    #[setting(when(authentication = "password"))]
    password: Secret,
    /// In PEM, without a passphrase. Its public key must be set on the user.
    #[setting(when(authentication = "key_pair"))]
    private_key: Secret,
    /// It must still be valid at each login.
    #[setting(when(authentication = ["access_token", "oauth"]))]
    token: Secret,
    /// Blank is the user's default.
    #[setting(example = "LOADER")]
    role: String,
    /// Such as `QUERY_TAG` and `STATEMENT_TIMEOUT_IN_SECONDS`.
    #[setting(advanced)]
    session_parameters: Vec<Parameter>,
    /// Where the account is, if not at its own name under `snowflakecomputing.com`.
    #[setting(label = "URL", address, advanced, example = "https://acme-analytics.snowflakecomputing.cn")]
    url: String,
    /// In PEM, for a proxy whose certificates are from an authority that the engine's host does not trust.
    #[setting(label = "CA certificate", address, advanced)]
    ca_certificate: LongText,
    /// How long to wait for each try at logging in.
    #[setting(label = "Login timeout (seconds)", default = 30, min = 1, advanced)]
    login_seconds: u32,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Authentication {
    Password,
    KeyPair,
    #[choice(label = "Programmatic access token")]
    AccessToken,
    #[choice(value = "oauth", label = "OAuth token")]
    OAuth,
}

#[derive(Form)]
struct Parameter {
    /// As ALTER SESSION takes it.
    #[setting(required, example = "QUERY_TAG")]
    name: String,
    /// What it is set to.
    #[setting(example = "orders")]
    value: String,
}

impl Snowflake {
    /// It names no warehouse, database or schema.
    pub fn login(&self) -> Result<Login, SettingError> {
        let given = self.account.trim();
        let host = given.split_once("://").and_then(|(_, rest)| rest.split([':', '/']).next());
        let account = host.unwrap_or(given).trim_end_matches('/').trim_end_matches(DOMAIN);
        if account.is_empty()
            || !account.bytes().all(|letter| letter.is_ascii_alphanumeric() || b"._-".contains(&letter))
        {
            return Err(SettingError::new(
                "account",
                "An account's identifier has only letters, digits, dots, - and _.",
            ));
        }
        let (field, url) = match self.url.trim() {
            "" if host.is_some() => ("account", given.replace("jdbc:snowflake://", "https://")),
            "" => ("account", format!("https://{}{DOMAIN}", account.replace('_', "-"))),
            url => (
                "url",
                format!(
                    "{}{}",
                    if url.contains("://") { "" } else { "https://" },
                    url.replace("jdbc:snowflake://", "https://")
                ),
            ),
        };
        let is_plain =
            |url: &Url| matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.query().is_none();
        let url = Url::parse(&url).ok().filter(is_plain);
        Ok(Login {
            url: url
                .ok_or_else(|| SettingError::new(field, "Give a URL with nothing but a host and perhaps a port."))?,
            account: account.split('.').next().unwrap_or(account).to_owned(),
            user: self.user.clone(),
            credential: match self.authentication {
                Authentication::Password => Credential::Password(self.password.clone()),
                Authentication::KeyPair => Credential::KeyPair(self.private_key.clone()),
                Authentication::AccessToken => Credential::AccessToken(self.token.clone()),
                Authentication::OAuth => Credential::OAuth(self.token.clone()),
            },
            role: self.role.clone(),
            warehouse: String::new(),
            database: String::new(),
            schema: String::new(),
            parameters: self.session_parameters.iter().map(|it| (it.name.clone(), it.value.clone())).collect(),
            tls: ClientTls { ca_certificate: self.ca_certificate.clone(), ..ClientTls::default() },
            timeout: Duration::from_secs(self.login_seconds.into()),
        })
    }

    /// Call it under the prefix of the bean that holds the connection, or in early versions its settings.
    pub fn translate(from: &mut Translation) {
        Connected::<Self>::translate(from, "snowflakeConnectionSelection", |from| {
            from.under(&["config.snowflake.snowflakeConnection.", "config.snowflakeConnection."], |from| {
                translate_address(from);
                from.text("user", "user", "");
                translate_credential(from);
                if from.get_flag("useSnowflakeRole", false) {
                    from.text("role", "customSnowflakeRole", "");
                }
                translate_properties(from);
            });
        });
    }

    /// Where the stage or the pipeline that has these settings, with a database and a schema, finds its tables.
    pub fn namespace(given: &Given) -> Namespace {
        let or =
            |name, default: &str| Some(given.text(name)).filter(|text| !text.is_empty()).unwrap_or(default.to_owned());
        let account = or("account", ANY).to_lowercase();
        let server = if account.contains(ANY) { UNKNOWN_SERVER.to_owned() } else { account };
        Namespace {
            product: "Snowflake",
            server,
            defaults: vec![or("database", ANY), or("schema", "PUBLIC")],
            addressed: 0,
        }
    }
}

impl ConnectionType for Snowflake {
    const TYPE: &'static str = "snowflake";
    const LABEL: &'static str = "Snowflake";
    const CONTENTS: &'static str = "Tables";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let version = checked(&self.login()?, context)?.execute("SELECT CURRENT_VERSION() AS VERSION");
        let version = version.and_then(|rows| rows.texts(["version"])).map_err(|error| error.at("account"))?;
        Ok(format!("Snowflake {}", version.concat().concat()))
    }

    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        let tables = checked(&self.login()?, context)?.execute("SHOW TERSE TABLES IN ACCOUNT LIMIT 10000");
        let tables = tables.and_then(|rows| rows.texts(["database_name", "schema_name", "name"]));
        let mut tables = tables.map_err(|error| error.at("role"))?;
        tables.sort_unstable();
        Ok(tables.into_iter().take(limit).map(Vec::from).collect())
    }

    fn reader(item: &[String]) -> Stage {
        // A name may hold what would start an expression.
        let names = item.iter().map(|name| sql::quoted_name(name).replace("${", "${'$'}{").into());
        let settings = ["database", "schema", "table"].map(str::to_owned).into_iter().zip(names).collect();
        Stage { settings, ..Stage::new("table", SnowflakeTable::ABOUT.stage_type) }
    }
}

/// A session for validation. A login takes a warehouse that does not exist without a word, so that is tried too.
pub fn checked(login: &Login, context: &Context) -> Result<Session, SettingError> {
    let mut session = Session::open(login.clone(), Waiter::until_stop(context)).map_err(|error| error.at("account"))?;
    if !login.warehouse.is_empty() {
        let name = sql::quoted_name(&sql::stored_name(&login.warehouse, true));
        session.execute(&format!("USE WAREHOUSE {name}")).map_err(|error| error.at("warehouse"))?;
    }
    Ok(session)
}

fn translate_address(from: &mut Translation) {
    let (account, region) = (from.get_text("account", ""), from.get_text("snowflakeRegion", "US_WEST_2"));
    let organization = from.get_text("organization", "");
    let is_private = from.get_flag("usePrivateLinkURL", false);
    let mut parts = vec![account.clone()];
    if region == "CUSTOM_URL" || from.get_flag("useCustomUrl", false) {
        from.text("url", "customUrl", "");
    } else if from.get_flag("useSnowflakeOrganizationURL", false) && !organization.is_empty() {
        parts = vec![format!("{organization}-{account}")];
    } else {
        parts.push(if region == "OTHER" {
            from.get_text("customSnowflakeRegion", "")
        } else {
            region_id(&region, is_private)
        });
    }
    parts.extend(is_private.then(|| "privatelink".to_owned()));
    parts.retain(|part| !part.is_empty());
    from.set("account", if account.is_empty() { account } else { parts.join(".") });
}

/// Early versions write `EAST_US_2__AZURE`, and later ones `AZURE_EAST_US_2`.
fn region_id(constant: &str, is_private: bool) -> String {
    /// Those of AWS's regions whose hosts do not name the cloud.
    const OLDEST: [&str; 7] =
        ["us-west-2", "us-east-1", "ca-central-1", "eu-west-1", "eu-central-1", "ap-southeast-1", "ap-southeast-2"];
    let id = constant.to_lowercase().replace("__", ".").replace('_', "-");
    let (cloud, region) =
        id.split_once('-').filter(|(cloud, _)| ["aws", "azure", "gcp"].contains(cloud)).unwrap_or(("", &id));
    match cloud {
        _ if region == "us-west-2" && !is_private => String::new(),
        "azure" | "gcp" => format!("{region}.{cloud}"),
        "aws" if !OLDEST.contains(&region) => format!("{region}.aws"),
        _ => region.to_owned(),
    }
}

fn translate_credential(from: &mut Translation) {
    fn secret(from: &mut Translation, ours: &str, names: impl Names + Copy) {
        match from.has(names) || !from.has("account") {
            true => from.text(ours, names, ""),
            false => from.set(ours, secrets::LEFT_OUT),
        }
    }
    match from.get_text("snowflakeAuthenticationMethod", "CREDENTIALS").as_str() {
        "CREDENTIALS" => secret(from, "password", "password"),
        method if method.contains("KEY") => {
            from.set("authentication", "key_pair");
            from.set("private_key", secrets::LEFT_OUT);
        }
        method if method.contains("OAUTH") && !from.has("oauthClientId") => {
            from.set("authentication", "oauth");
            secret(from, "token", "oauthToken");
        }
        method => from.unsupported(&format!("Logging in to Snowflake by {method}"), "snowflakeAuthenticationMethod"),
    }
}

/// Those of the JDBC driver, whose own are in camel case, and which takes the others as session parameters.
fn translate_properties(from: &mut Translation) {
    let mut role = None;
    from.table("session_parameters", "connectionProperties", |row| {
        let name = row.get_text(["key", "name"], "");
        let feature = format!("The Snowflake connection property {name}");
        match name.to_lowercase().as_str() {
            "" => {}
            "role" => role = Some(row.get_text("value", "")),
            "application" | "logintimeout" | "networktimeout" | "tracing" => row.harmless(&feature, []),
            lower if lower == "timezone" || (lower.contains('_') && !lower.starts_with("private_key")) => {
                row.set("name", name);
                row.text("value", "value", "");
            }
            _ => row.unsupported(&feature, []),
        }
    });
    if let Some(role) = role {
        from.set("role", role);
    }
}
