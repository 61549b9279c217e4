//! Who logs in, where, and with what.

use std::time::Duration;

use millrace_connect::ClientTls;
use millrace_stage::{Json, Secret, SettingError, json};
use url::Url;

use super::transport::{Patience, Transport};
use super::{Error, jwt};

#[derive(Clone)]
pub struct Login {
    pub url: Url,
    /// Its identifier, without a region.
    pub account: String,
    pub user: String,
    pub credential: Credential,
    /// Each of these four is written as in SQL. Blank leaves it to the user's default.
    pub role: String,
    pub warehouse: String,
    pub database: String,
    pub schema: String,
    /// Of two with one name, the later counts.
    pub parameters: Vec<(String, String)>,
    pub tls: ClientTls,
    pub timeout: Duration,
}

#[derive(Clone)]
pub enum Credential {
    Password(Secret),
    /// An RSA key, in PEM.
    KeyPair(Secret),
    OAuth(Secret),
    /// A programmatic access token.
    AccessToken(Secret),
}

#[derive(Clone)]
pub(super) struct Tokens {
    pub session: String,
    /// It outlives the other, and renews it.
    pub master: String,
}

impl Login {
    pub(super) async fn perform(&self, transport: &Transport) -> Result<Tokens, Error> {
        let (field, authenticator, name, secret) = match &self.credential {
            Credential::Password(password) => ("password", "SNOWFLAKE", "PASSWORD", password),
            Credential::KeyPair(key) => ("private_key", "SNOWFLAKE_JWT", "TOKEN", key),
            Credential::OAuth(token) => ("token", "OAUTH", "TOKEN", token),
            Credential::AccessToken(token) => ("token", "PROGRAMMATIC_ACCESS_TOKEN", "TOKEN", token),
        };
        let blame =
            |field, message: String| Error::Setting(SettingError::new(field, message).with_code("snowflake_login"));
        let proof = match self.credential {
            _ if secret.expose().is_empty() => return Err(blame(field, "This is required to log in.".to_owned())),
            Credential::KeyPair(_) => {
                jwt::sign(&self.account, &self.user, secret.expose()).map_err(|problem| blame(field, problem))?
            }
            _ => secret.expose().to_owned(),
        };
        let parameters = self.parameters.iter().map(|(name, value)| (name.to_uppercase(), typed(value)));
        let body = json!({"data": {
            "CLIENT_APP_ID": "Millrace",
            "CLIENT_APP_VERSION": env!("CARGO_PKG_VERSION"),
            "ACCOUNT_NAME": self.account,
            "LOGIN_NAME": self.user,
            "AUTHENTICATOR": authenticator,
            name: proof,
            "SESSION_PARAMETERS": parameters.collect::<serde_json::Map<_, _>>(),
        }});
        let mut url = transport.url("/session/v1/login-request");
        let place = [
            ("roleName", &self.role),
            ("warehouse", &self.warehouse),
            ("databaseName", &self.database),
            ("schemaName", &self.schema),
        ];
        url.query_pairs_mut().extend_pairs(place.iter().filter(|(_, value)| !value.is_empty()));
        let answer = transport.json(url, None, Some(&body), Patience { timeout: self.timeout, retries: 2 }).await?;
        let Some(session) = answer["data"]["token"].as_str().filter(|_| answer["success"] == true) else {
            let field = if matches!(answer["code"].as_str(), Some("390186" | "390189")) { "role" } else { field };
            return Err(blame(
                field,
                format!("The login was refused: {}", answer["message"].as_str().unwrap_or_default()),
            ));
        };
        Ok(Tokens {
            session: session.to_owned(),
            master: answer["data"]["masterToken"].as_str().unwrap_or_default().to_owned(),
        })
    }
}

fn typed(value: &str) -> Json {
    let flag = || value.to_lowercase().parse::<bool>().map(Json::from);
    value.parse::<i64>().map(Json::from).or_else(|_| flag()).unwrap_or_else(|_| value.into())
}
