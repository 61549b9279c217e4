//! Talking to an identity provider.

use std::io;
use std::time::Duration;

use axum::http::StatusCode;
use futures_util::future::BoxFuture;
use millrace_protocol::SsoSettings;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim, CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope, TokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::settings::redirect_uri;
use crate::error::{Error, Result};
use crate::{Hub, keys};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = 1 << 20;

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

pub struct Provider {
    client: Client,
    http: Http,
}

/// What ties the end of a sign-in to its beginning.
#[derive(Serialize, Deserialize)]
pub struct Challenge {
    pub state: String,
    nonce: String,
    verifier: String,
}

/// All that the provider says of a user, by name.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Claims(pub Map<String, Value>);

impl AdditionalClaims for Claims {}

impl Provider {
    pub async fn discover(hub: &Hub, settings: &SsoSettings, secret: Option<String>) -> Result<Self> {
        let http = Http::new(hub)?;
        let issuer = IssuerUrl::new(settings.issuer.clone());
        let issuer =
            issuer.map_err(|_| Error::bad_request("Write the issuer as a URL, such as https://id.example.com."))?;
        let metadata = CoreProviderMetadata::discover_async(issuer, &http).await.map_err(|error| failed(&error))?;
        http.check(metadata.authorization_endpoint().url().scheme()).map_err(|error| failed(&error))?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic = methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let client = CoreClient::from_provider_metadata(
            metadata,
            ClientId::new(settings.client_id.clone()),
            secret.map(ClientSecret::new),
        )
        .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
        .set_redirect_uri(RedirectUrl::new(redirect_uri(hub)).map_err(Error::internal)?);
        Ok(Self { client, http })
    }

    /// The address to send the browser to.
    pub fn authorize(&self, scopes: &[String], email: &str) -> (String, Challenge) {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state, nonce) = (self.client)
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
            .add_scopes(scopes.iter().filter(|scope| *scope != "openid").cloned().map(Scope::new))
            .add_extra_param("login_hint", email)
            .set_pkce_challenge(challenge)
            .url();
        (
            url.into(),
            Challenge { state: state.into_secret(), nonce: nonce.secret().clone(), verifier: verifier.into_secret() },
        )
    }

    /// Exchanges the code, and checks the ID token. If that lacks any `wanted` claim, the user info is asked for too.
    pub async fn claims(&self, code: &str, challenge: Challenge, wanted: &[&str]) -> Result<Claims> {
        let exchange =
            self.client.exchange_code(AuthorizationCode::new(code.to_owned())).map_err(|error| failed(&error))?;
        let exchange = exchange.set_pkce_verifier(PkceCodeVerifier::new(challenge.verifier));
        let tokens = exchange.request_async(&self.http).await.map_err(|error| match error {
            RequestTokenError::ServerResponse(refusal) => untrusted(format_args!("it answered {}", refusal.error())),
            error => failed(&error),
        })?;
        let token = tokens.id_token().ok_or_else(|| untrusted("it gave no ID token"))?;
        let verified = token.claims(&self.client.id_token_verifier(), &Nonce::new(challenge.nonce));
        let subject = verified.map_err(untrusted)?.subject().clone();
        // The library keeps only the standard claims.
        let payload = token.to_string().split('.').nth(1).and_then(keys::decode_base64);
        let mut claims: Claims = serde_json::from_slice(&payload.unwrap_or_default()).map_err(untrusted)?;
        if !wanted.iter().all(|name| claims.0.contains_key(*name))
            && let Ok(request) = self.client.user_info(tokens.access_token().clone(), Some(subject))
        {
            let info: UserInfoClaims<Claims, CoreGenderClaim> =
                request.request_async(&self.http).await.map_err(|error| failed(&error))?;
            let Value::Object(mut more) = json!(info) else { return Ok(claims) };
            more.extend(claims.0);
            claims.0 = more;
        }
        Ok(claims)
    }
}

/// It follows no redirect, and a hub that is served over HTTPS uses nothing else.
struct Http {
    client: reqwest::Client,
    allows_plain: bool,
}

impl Http {
    fn new(hub: &Hub) -> Result<Self> {
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT).build();
        Ok(Self { client: client.map_err(Error::internal)?, allows_plain: !hub.is_secure() })
    }

    fn check(&self, scheme: &str) -> io::Result<()> {
        let is_allowed = scheme == "https" || (scheme == "http" && self.allows_plain);
        is_allowed.then_some(()).ok_or_else(|| io::Error::other("its addresses must start with https://"))
    }

    async fn send(&self, request: HttpRequest) -> io::Result<HttpResponse> {
        self.check(request.uri().scheme_str().unwrap_or_default())?;
        let request = request.try_into().map_err(io::Error::other)?;
        let mut answer = self.client.execute(request).await.map_err(io::Error::other)?;
        let mut response = HttpResponse::new(Vec::new());
        (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
        while let Some(chunk) = answer.chunk().await.map_err(io::Error::other)? {
            response.body_mut().extend(chunk);
            if response.body().len() > MAX_ANSWER_BYTES {
                return Err(io::Error::other("its answer is over 1 MiB"));
            }
        }
        Ok(response)
    }
}

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = io::Error;
    type Future = BoxFuture<'c, io::Result<HttpResponse>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(self.send(request))
    }
}

fn failed(error: &(dyn std::error::Error + 'static)) -> Error {
    let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    Error::refused(
        StatusCode::FAILED_DEPENDENCY,
        "provider_failed",
        format!("The identity provider cannot be used: {cause}."),
    )
}

fn untrusted(cause: impl std::fmt::Display) -> Error {
    Error::unauthorized(format!("The identity provider did not confirm the sign-in: {cause}. Try again."))
}
