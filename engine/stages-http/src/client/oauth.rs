//! OAuth 2 access tokens, fetched when they are first needed and again when they run out.

use std::time::{Duration, Instant};

use millrace_connect::http::retry_after;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, Json, Secret, SettingError};
use reqwest::Client;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderValue};
use tokio::sync::Mutex;
use url::{Url, form_urlencoded};

use super::address;
use super::body::{Body, Trouble};
use super::connection::{SecretPair, basic, sensitive};
use super::jwt::{Assertion, JwtForm};
use super::policy::is_transient;
use super::streamsets::{pairs, rows, translate_secret};
use crate::message::MEGABYTE;

/// The second is Salesforce's, and the third Google's.
const TOKEN_NAMES: [&str; 3] = ["access_token", "accessToken", "id_token"];
/// The only words of a refusal that are passed on, since others may repeat what was sent.
const REFUSALS: [&str; 6] = [
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "unauthorized_client",
    "unsupported_grant_type",
    "invalid_scope",
];

#[derive(Form)]
pub struct OAuth {
    /// What is exchanged for an access token.
    #[setting(default = "client_credentials")]
    grant: Grant,
    /// Where access tokens come from.
    #[setting(label = "Token URL", required, address, example = "https://login.example.com/oauth/token")]
    token_url: String,
    /// As the provider issued it.
    #[setting(label = "Client ID", address)]
    client_id: String,
    /// As the provider issued it.
    client_secret: Secret,
    /// Sends the client's ID and secret as a basic login, and not in the form.
    #[setting(label = "Client login in a header")]
    client_in_header: bool,
    /// The name of the resource's owner.
    #[setting(address, when(grant = "password"))]
    owner: String,
    /// The password of the resource's owner.
    #[setting(when(grant = "password"))]
    owner_password: Secret,
    #[setting(flatten, when(grant = "jwt"))]
    jwt: JwtForm,
    /// What the token is to allow, separated by spaces.
    scope: String,
    /// More to send for a token, such as `audience`.
    #[setting(advanced)]
    token_parameters: Vec<SecretPair>,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Grant {
    ClientCredentials,
    #[choice(label = "The owner's password")]
    Password,
    #[choice(label = "A JSON Web Token")]
    Jwt,
}

pub struct Tokens {
    url: Url,
    login: Option<HeaderValue>,
    form: Vec<(String, String)>,
    assertion: Option<Assertion>,
    /// Locked while one is fetched, so that parallel requests share it.
    current: Mutex<Option<Token>>,
}

struct Token {
    header: HeaderValue,
    renew_at: Option<Instant>,
}

impl OAuth {
    pub fn tokens(&self) -> Result<Tokens, SettingError> {
        let grant = match self.grant {
            Grant::ClientCredentials => "client_credentials",
            Grant::Password => "password",
            Grant::Jwt => "urn:ietf:params:oauth:grant-type:jwt-bearer",
        };
        let mut form = vec![("grant_type", grant), ("scope", &self.scope)];
        form.extend([("username", self.owner.as_str()), ("password", self.owner_password.expose())]);
        let (id, secret) = (self.client_id.as_str(), self.client_secret.expose());
        let login = if self.client_in_header {
            let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
            Some(sensitive(&basic(&encoded(id), &encoded(secret)))?)
        } else {
            form.extend([("client_id", id), ("client_secret", secret)]);
            None
        };
        form.retain(|(name, value)| !value.is_empty() && self.token_parameters.iter().all(|more| more.name != *name));
        form.extend(self.token_parameters.iter().map(|more| (more.name.as_str(), more.value.expose())));
        Ok(Tokens {
            url: address::parse_setting("token_url", &self.token_url)?,
            login,
            form: form.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            assertion: (self.grant == Grant::Jwt).then(|| self.jwt.assertion()).transpose()?,
            current: Mutex::default(),
        })
    }

    pub fn translate(from: &mut Translation, has_basic_login: bool) {
        let grants = [("CLIENT_CREDENTIALS", "client_credentials"), ("RESOURCE_OWNER", "password"), ("JWT", "jwt")];
        from.text("token_url", "tokenUrl", "");
        match from.choice("grant", "credentialsGrantType", "CLIENT_CREDENTIALS", &grants).as_str() {
            "RESOURCE_OWNER" => {
                from.text("owner", "username", "");
                translate_secret(from, "owner_password", "password");
                from.text("client_id", "resourceOwnerClientId", "");
                from.text("client_secret", "resourceOwnerClientSecret", "");
            }
            "JWT" => JwtForm::translate(from),
            "CLIENT_CREDENTIALS" => {
                from.text("client_id", "clientId", "");
                translate_secret(from, "client_secret", "clientSecret");
            }
            other => {
                from.set("grant", "client_credentials");
                from.unsupported(&format!("The OAuth 2 grant {other}"), "credentialsGrantType");
            }
        }
        if has_basic_login {
            from.set("client_in_header", true);
            from.text("client_id", "basicAuth.username", "");
            translate_secret(from, "client_secret", "basicAuth.password");
        }
        from.set("token_parameters", rows(pairs(from, "additionalValues")));
    }
}

impl Tokens {
    /// The value for `Authorization`, and whether it is new.
    pub async fn header(&self, client: &Client, patience: Duration) -> Result<(HeaderValue, bool), Trouble> {
        let mut current = self.current.lock().await;
        if let Some(token) = current.as_ref().filter(|token| token.renew_at.is_none_or(|at| at > Instant::now())) {
            return Ok((token.header.clone(), false));
        }
        let token =
            tokio::time::timeout(patience, self.fetch(client, patience)).await.map_err(|_| Trouble::Timeout)??;
        Ok((current.insert(token).header.clone(), true))
    }

    /// The server has refused this one.
    pub async fn forget(&self, header: &HeaderValue) {
        self.current.lock().await.take_if(|token| token.header == header);
    }

    async fn fetch(&self, client: &Client, patience: Duration) -> Result<Token, Trouble> {
        let mut form = self.form.clone();
        if let Some(assertion) = &self.assertion {
            form.push(("assertion".to_owned(), assertion.sign().map_err(Trouble::Setting)?));
        }
        let mut request = client.post(self.url.clone()).header(ACCEPT, "application/json").form(&form);
        if let Some(login) = &self.login {
            request = request.header(AUTHORIZATION, login);
        }
        let (asked_at, response) = (Instant::now(), request.send().await?);
        let status = response.status();
        if is_transient(status) || status.is_server_error() {
            return Err(Trouble::Outage(format!("the token URL answered {status}"), retry_after(response.headers())));
        }
        let answer: Json =
            serde_json::from_slice(&Body::of(response)?.whole(MEGABYTE, patience).await?).unwrap_or_default();
        let fault = |field, code, message: String| Trouble::Setting(SettingError::new(field, message).with_code(code));
        if matches!(status.as_u16(), 300..=399 | 404 | 405) {
            return Err(fault("token_url", "HTTP_24", format!("The token URL answered {status}. Check it.")));
        }
        if !status.is_success() {
            let reason = REFUSALS.iter().find(|known| answer["error"] == **known);
            let reason = reason.map_or(String::new(), |reason| format!(", {reason}"));
            return Err(fault(
                "authentication",
                "HTTP_21",
                format!("No token was granted ({status}{reason}). Check the login."),
            ));
        }
        let token = TOKEN_NAMES.iter().find_map(|name| answer[name].as_str());
        let header = token.and_then(|token| sensitive(&format!("Bearer {token}")).ok());
        let header =
            header.ok_or_else(|| fault("token_url", "HTTP_22", "The answer holds no access token.".to_owned()))?;
        let seconds = answer["expires_in"].as_u64().or_else(|| answer["expires_in"].as_str()?.parse().ok());
        let renew_at = seconds.and_then(|seconds| asked_at.checked_add(Duration::from_secs(seconds) / 10 * 9));
        Ok(Token { header, renew_at })
    }
}
