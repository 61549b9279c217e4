//! One try at a request: its redirects, and which of them get to see the secrets.

use std::io::Write;

use bytes::Bytes;
use flate2::write::GzEncoder;
use millrace_connect::http::{cause, client_builder};
use millrace_stage::SettingError;
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, LOCATION};
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Client, Method, Response, StatusCode};
use tokio::time::timeout;
use url::Url;

use super::{Answer, Caller, Reading};
use crate::client::address;
use crate::client::body::{Body, Trouble};
use crate::client::request::Request;
use crate::message::MEGABYTE;

const MAX_REDIRECTS: usize = 10;

impl Caller {
    pub(super) async fn attempt(&self, request: &Request, reading: Reading) -> Result<Answer, Trouble> {
        let response = self.follow(request).await?;
        let (status, headers, url) = (response.status(), response.headers().clone(), response.url().clone());
        let mut answer = Answer { status, headers, url, bytes: Bytes::new(), stream: None };
        let (body, patience) = (Body::of(response), self.policy.read_timeout());
        match reading {
            Reading::Whole if status.is_success() => {
                answer.bytes = body?.whole(self.policy.max_response(), patience).await?
            }
            Reading::Stream if status.is_success() => answer.stream = Some(body?),
            // The status says all that matters, so nothing that is wrong with the body counts.
            _ => {
                if let Ok(body) = body {
                    answer.bytes = body.start(MEGABYTE, patience).await.unwrap_or_default();
                }
            }
        }
        Ok(answer)
    }

    async fn follow(&self, request: &Request) -> Result<Response, Trouble> {
        let (mut hop, mut is_home) = (request.clone(), true);
        for _ in 0..=MAX_REDIRECTS {
            is_home &= address::is_at(&hop.home, &hop.url);
            if !is_home && hop.body.is_some() {
                let message = "A redirect or a link leads to another server, and the request's body is not sent there.";
                return Err(Trouble::Unusable(message.to_owned()));
            }
            let response = self.exchange(&hop, is_home).await?;
            let location = response.headers().get(LOCATION).and_then(|it| hop.url.join(it.to_str().ok()?).ok());
            let Some(url) = location.filter(|url| address::parse(url.as_str()).is_ok()) else { return Ok(response) };
            match response.status().as_u16() {
                303 if hop.method != Method::HEAD => {
                    (hop.method, hop.body) = (Method::GET, None);
                    hop.headers.remove(CONTENT_TYPE);
                }
                // Browsers follow these with GET, which here would pass for success and lose what was to be sent.
                301 | 302 if !hop.method.is_safe() => return Ok(response),
                301..=303 | 307 | 308 => {}
                _ => return Ok(response),
            }
            hop.url = url;
        }
        Err(Trouble::Unusable(format!("The request was redirected more than {MAX_REDIRECTS} times.")))
    }

    /// One request, or two if the token of the first turns out to have ended.
    async fn exchange(&self, hop: &Request, is_home: bool) -> Result<Response, Trouble> {
        let (client, patience) = (self.client().map_err(Trouble::Setting)?, self.policy.read_timeout());
        let mut headers = match is_home {
            true => hop.headers.clone(),
            false => hop.headers.get(ACCEPT).map(|value| (ACCEPT, value.clone())).into_iter().collect(),
        };
        let gets_secrets = is_home && self.is_at_start(&hop.url);
        if gets_secrets {
            headers.extend(self.server.secret_headers.clone());
        }
        let mut body = hop.body.clone();
        if self.policy.compress {
            headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
            headers.extend(body.as_ref().map(|_| (CONTENT_ENCODING, HeaderValue::from_static("gzip"))));
            body = body.map(|body| gzip(&body));
        }
        let send = async |headers: &HeaderMap| {
            let mut request = reqwest::Request::new(hop.method.clone(), hop.url.clone());
            (*request.headers_mut(), *request.body_mut()) = (headers.clone(), body.clone().map(Into::into));
            timeout(patience, client.execute(request)).await.map_err(|_| Trouble::Timeout)?.map_err(Trouble::from)
        };
        let Some(tokens) = self.server.tokens.as_ref().filter(|_| gets_secrets) else { return send(&headers).await };
        let (token, is_new) = tokens.header(client, patience).await?;
        headers.insert(AUTHORIZATION, token.clone());
        let response = send(&headers).await?;
        if is_new || !matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return Ok(response);
        }
        tokens.forget(&token).await;
        headers.insert(AUTHORIZATION, tokens.header(client, patience).await?.0);
        send(&headers).await
    }

    pub(super) fn is_at_start(&self, url: &Url) -> bool {
        self.server.url.as_ref().is_some_and(|start| address::is_at(start, url))
    }

    pub(super) fn client(&self) -> Result<&Client, SettingError> {
        let make = || {
            let builder = client_builder(&self.server.tls)?.no_proxy().http1_title_case_headers();
            let builder = self.server.proxy.iter().fold(builder, |builder, (_, proxy)| builder.proxy(proxy.clone()));
            let built = builder.connect_timeout(self.policy.connect_timeout()).build();
            built.map_err(|error| SettingError::new("url", cause(error)))
        };
        self.client.get_or_init(make).as_ref().map_err(Clone::clone)
    }
}

fn gzip(bytes: &[u8]) -> Bytes {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory takes any write").into()
}
