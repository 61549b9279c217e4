//! Calling a webhook: its login, its signature, its redirects, and what its answer means.

use std::error::Error;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use millrace_protocol::{WebhookAuth, WebhookAuthKind, WebhookMethod};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, Response, StatusCode, redirect};
use ring::hmac;
use url::{Url, form_urlencoded};

use super::Setback;
use super::reach::Reach;

const MAX_REDIRECTS: usize = 3;
const MAX_TOKEN_ANSWER_BYTES: usize = 64 * 1024;
const CONNECTING: Duration = Duration::from_secs(10);

pub struct Call {
    pub method: WebhookMethod,
    pub url: Url,
    pub headers: HeaderMap,
    pub content_type: HeaderValue,
    pub body: String,
    pub auth: WebhookAuth,
    pub signing_secret: String,
}

pub struct Caller {
    reach: Arc<Reach>,
    /// Built at its first use, since a hub that calls nothing need not have certificate authorities.
    client: OnceLock<reqwest::Result<Client>>,
}

impl Caller {
    pub fn new(reach: Reach) -> Self {
        Self { reach: Arc::new(reach), client: OnceLock::new() }
    }

    pub async fn call(&self, delivery: &str, call: Call) -> Result<String, Setback> {
        let Call { url, mut headers, auth, .. } = call;
        let (method, body) = match call.method {
            WebhookMethod::Post => (Method::POST, Some(call.body)),
            WebhookMethod::Put => (Method::PUT, Some(call.body)),
            WebhookMethod::Get => (Method::GET, None),
            WebhookMethod::Delete => (Method::DELETE, None),
        };
        headers.extend(self.login(&auth).await?);
        let timestamp = jiff::Timestamp::now().as_second();
        headers.insert("x-millrace-delivery", value(delivery)?);
        headers.insert("x-millrace-timestamp", timestamp.into());
        if !call.signing_secret.is_empty() {
            let signed = format!("{delivery}.{timestamp}.{}", body.as_deref().unwrap_or_default());
            headers.insert("x-millrace-signature", value(&signature(&call.signing_secret, &signed))?);
        }
        let response = self.follow(method, url, headers, body.map(|body| (call.content_type, body))).await?;
        judge(&response, "The endpoint")
    }

    async fn login(&self, auth: &WebhookAuth) -> Result<Option<(HeaderName, HeaderValue)>, Setback> {
        let (name, text) = match auth.kind {
            WebhookAuthKind::None => return Ok(None),
            WebhookAuthKind::Basic => (header::AUTHORIZATION, basic(&auth.name, &auth.secret)),
            WebhookAuthKind::Bearer => (header::AUTHORIZATION, format!("Bearer {}", auth.secret)),
            WebhookAuthKind::Oauth2 => (header::AUTHORIZATION, format!("Bearer {}", self.token(auth).await?)),
            WebhookAuthKind::ApiKey => (auth.name.parse().map_err(|_| unfit_header())?, auth.secret.clone()),
        };
        Ok(Some((name, value(&text)?)))
    }

    /// RFC 6749, section 4.4. The secret goes in a header, which no redirect takes to another origin.
    async fn token(&self, auth: &WebhookAuth) -> Result<String, Setback> {
        let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let login = value(&basic(&encoded(&auth.name), &encoded(&auth.secret)))?;
        let scope = if auth.scope.is_empty() { String::new() } else { format!("&scope={}", encoded(&auth.scope)) };
        let form = HeaderValue::from_static("application/x-www-form-urlencoded");
        let body = Some((form, format!("grant_type=client_credentials{scope}")));
        let url = Url::parse(&auth.token_url).map_err(|_| Setback::lasting("The token URL is malformed."))?;
        let headers = HeaderMap::from_iter([(header::AUTHORIZATION, login)]);
        let mut response = self.follow(Method::POST, url, headers, body).await?;
        judge(&response, "The token URL")?;
        let mut answer = Vec::new();
        while answer.len() <= MAX_TOKEN_ANSWER_BYTES
            && let Some(chunk) = response.chunk().await.map_err(setback)?
        {
            answer.extend(chunk);
        }
        let answer: serde_json::Value = serde_json::from_slice(&answer).unwrap_or_default();
        let token = answer["access_token"].as_str().map(str::to_owned);
        token.ok_or_else(|| Setback::lasting("The token URL's answer has no access_token."))
    }

    /// Redirects are followed here, so that each address is checked and no header goes to another origin.
    async fn follow(
        &self,
        mut method: Method,
        mut url: Url,
        mut headers: HeaderMap,
        mut body: Option<(HeaderValue, String)>,
    ) -> Result<Response, Setback> {
        for _ in 0..=MAX_REDIRECTS {
            // An address is never resolved, so the resolver would not see it.
            let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
            if host.parse::<IpAddr>().is_ok_and(|address| !self.reach.admits(host, address)) {
                return Err(Setback::lasting(NotPublic(host.to_owned()).to_string()));
            }
            let mut request = self.client()?.request(method.clone(), url.clone()).headers(headers.clone());
            if let Some((content_type, text)) = body.clone() {
                request = request.header(header::CONTENT_TYPE, content_type).body(text);
            }
            let response = request.send().await.map_err(setback)?;
            let location = response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection());
            let Some(next) = location.and_then(|location| url.join(location.to_str().ok()?).ok()) else {
                return Ok(response);
            };
            if !["https", url.scheme()].contains(&next.scheme()) {
                return Err(Setback::lasting("A redirect led away from HTTPS, or to something other than HTTP."));
            }
            if next.origin() != url.origin() {
                headers.clear();
            }
            // Browsers turn a 302 into a GET too, which would lose the event.
            if response.status() == StatusCode::SEE_OTHER {
                (method, body) = (Method::GET, None);
            }
            url = next;
        }
        Err(Setback::lasting(format!("There were more than {MAX_REDIRECTS} redirects.")))
    }

    fn client(&self) -> Result<&Client, Setback> {
        let build = || {
            // A proxy would resolve names itself, unchecked.
            let builder = Client::builder().no_proxy().redirect(redirect::Policy::none()).connect_timeout(CONNECTING);
            let builder = builder.user_agent(concat!("Millrace/", env!("CARGO_PKG_VERSION")));
            builder.dns_resolver(CheckingResolver(self.reach.clone())).build()
        };
        let unusable =
            |error| Setback::passing(format!("The hub cannot set up its HTTP client: {}.", root_cause(error)));
        self.client.get_or_init(build).as_ref().map_err(unusable)
    }
}

/// The client connects only to what this gives, so a name cannot resolve one way for the check and another for use.
struct CheckingResolver(Arc<Reach>);

impl Resolve for CheckingResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (reach, host) = (self.0.clone(), name.as_str().to_owned());
        Box::pin(async move {
            let found = tokio::net::lookup_host((host.clone(), 0)).await?;
            let admitted: Vec<SocketAddr> = found.filter(|address| reach.admits(&host, address.ip())).collect();
            if admitted.is_empty() { Err(NotPublic(host).into()) } else { Ok(Box::new(admitted.into_iter()) as Addrs) }
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0} is not a public address, so nothing was sent. The hub's administrator can allow it with --webhook-allow.")]
struct NotPublic(String);

fn judge(response: &Response, who: &str) -> Result<String, Setback> {
    let status = response.status();
    let message = format!("{who} answered {status}.");
    let may_pass = status.is_server_error() || matches!(status.as_u16(), 408 | 425 | 429);
    let retry_after = response.headers().get(header::RETRY_AFTER).and_then(|asked| {
        let asked = asked.to_str().ok()?;
        let until = || httpdate::parse_http_date(asked).ok()?.duration_since(SystemTime::now()).ok();
        asked.parse().map(Duration::from_secs).ok().or_else(until)
    });
    if status.is_success() {
        Ok(message)
    } else {
        Err(Setback { is_lasting: !may_pass, retry_after, ..Setback::passing(message) })
    }
}

fn setback(error: reqwest::Error) -> Setback {
    let error = error.without_url();
    match root_cause(&error) {
        cause if cause.is::<NotPublic>() => Setback::lasting(cause.to_string()),
        cause => Setback::passing(format!("The request failed: {}.", in_plain_words(&cause.to_string()))),
    }
}

/// rustls names the variants of its errors.
fn in_plain_words(cause: &str) -> &str {
    match cause {
        _ if cause.contains("UnknownIssuer") || cause.contains("CaUsedAsEndEntity") => {
            "the hub does not trust the endpoint's certificate. Its administrator can name the authority in SSL_CERT_FILE"
        }
        _ if cause.contains("InvalidContentType") => "the endpoint does not speak HTTPS on that port",
        _ => cause,
    }
}

fn root_cause(error: &reqwest::Error) -> &(dyn Error + 'static) {
    std::iter::successors(error.source(), |&cause| cause.source()).last().unwrap_or(error)
}

fn signature(secret: &str, signed: &str) -> String {
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), signed.as_bytes());
    format!("sha256={}", tag.as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

fn value(text: &str) -> Result<HeaderValue, Setback> {
    HeaderValue::from_bytes(text.as_bytes()).map_err(|_| unfit_header())
}

fn unfit_header() -> Setback {
    Setback::lasting("The credential cannot be written in a header.")
}
