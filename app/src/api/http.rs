//! One request and its answer, whoever is asked.

use std::time::Duration;

use futures_util::FutureExt;
use gloo_net::http::{Method, RequestBuilder, Response};
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use millrace_protocol::{API, ApiError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use wasm_bindgen::JsValue;
use web_sys::{AbortSignal, Blob};

use super::{Call, Error, Result};

const HUB_TIMEOUT: Duration = Duration::from_secs(120);

thread_local! {
    static SESSION_ENDED: ArcRwSignal<bool> = ArcRwSignal::new(false);
}

/// Set when the hub answers 401, and cleared by whoever signs the user in again.
pub fn session_ended() -> ArcRwSignal<bool> {
    SESSION_ENDED.with(Clone::clone)
}

pub struct Request {
    builder: RequestBuilder,
    body: JsValue,
}

impl Request {
    pub fn new(method: Method, url: &str) -> Self {
        Self { builder: RequestBuilder::new(url).method(method), body: JsValue::NULL }
    }

    pub fn hub(method: Method, path: &[&str]) -> Self {
        Self::new(method, &api_path(path))
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { builder: self.builder.header(name, value), ..self }
    }

    pub fn query(self, name: &str, value: Option<impl ToString>) -> Self {
        Self { builder: self.builder.query(value.map(|value| (name, value.to_string()))), ..self }
    }

    /// Adds the members of an object that are set.
    pub fn queries(self, members: &Value) -> Self {
        members.as_object().into_iter().flatten().fold(self, |request, (name, value)| match value {
            Value::Null => request,
            Value::String(text) => request.query(name, Some(text)),
            other => request.query(name, Some(other)),
        })
    }

    pub fn body(self, content_type: &str, body: JsValue) -> Self {
        Self { body, ..self.header("content-type", content_type) }
    }

    pub fn json(self, body: &impl Serialize) -> Self {
        self.body("application/json", json(body))
    }

    pub fn call<T: DeserializeOwned + 'static>(self) -> Call<T> {
        async move { parse(&self.ask_hub().await?.text().await.map_err(silence(no_answer()))?) }.boxed_local()
    }

    /// The name and the content of a file that the hub offers.
    pub fn file(self) -> Call<(String, Blob)> {
        async move {
            let response = self.ask_hub().await?;
            let bytes = response.binary().await.map_err(silence(no_answer()))?;
            let unreadable = |what: &str| Error::Malformed(what.to_owned());
            let name = file_name(&response).ok_or_else(|| unreadable("the file has no name"))?;
            let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes.as_slice())));
            Ok((name, blob.map_err(|_| unreadable("the file is too large"))?))
        }
        .boxed_local()
    }

    /// The text of a successful answer. `unreachable` is the message for when there is no answer.
    pub async fn send(self, timeout: Duration, unreachable: &str) -> Result<String> {
        self.response(timeout, unreachable).await?.text().await.map_err(silence(unreachable))
    }

    async fn ask_hub(self) -> Result<Response> {
        let answer = self.response(HUB_TIMEOUT, no_answer()).await;
        if answer.as_ref().is_err_and(|error| error.status() == Some(401)) {
            session_ended().set(true);
        }
        answer
    }

    async fn response(self, timeout: Duration, unreachable: &str) -> Result<Response> {
        let deadline = AbortSignal::timeout_with_f64(timeout.as_secs_f64() * 1000.0);
        let request = self.builder.abort_signal(Some(&deadline)).body(self.body).map_err(silence(unreachable))?;
        let response = request.send().await.map_err(silence(unreachable))?;
        if response.ok() {
            return Ok(response);
        }
        let (status, text) = (response.status(), response.text().await.map_err(silence(unreachable))?);
        Err(match serde_json::from_str(&text) {
            Ok(body) => Error::Refused { status, body },
            // A proxy is speaking for a server that it cannot reach.
            Err(_) if (502..=504).contains(&status) => Error::Unreachable(unreachable.to_owned()),
            Err(_) => {
                Error::Refused { status, body: ApiError::new("http", format!("The server answered HTTP {status}.")) }
            }
        })
    }
}

/// Of the server that this page came from.
pub fn no_answer() -> &'static str {
    crate::local::hub_or_engine(
        "The hub does not answer. Check that it is running and that you are online.",
        "The engine does not answer. Check that it is running and that you are online.",
    )
}

fn silence(message: &str) -> impl Fn(gloo_net::Error) -> Error {
    |_| Error::Unreachable(message.to_owned())
}

fn file_name(response: &Response) -> Option<String> {
    let disposition = response.headers().get("content-disposition")?;
    let (_, encoded) = disposition.split_once("filename*=UTF-8''")?;
    js_sys::decode_uri_component(encoded).ok().map(String::from)
}

/// Ids may come from the address bar, so each segment is escaped.
pub fn api_path(segments: &[&str]) -> String {
    segments.iter().fold(API.to_owned(), |path, segment| format!("{path}/{}", js_sys::encode_uri_component(segment)))
}

pub fn json(body: &impl Serialize) -> JsValue {
    serde_json::to_string(body).expect("the API's types have only text keys").into()
}

/// An empty answer reads as `()`.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let text = if text.is_empty() { "null" } else { text };
    serde_json::from_str(text).map_err(|error| Error::Malformed(error.to_string()))
}
