//! A server that answers as a test tells it to, for the parts of the protocol that fakesnow lacks.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use millrace_connect::{Waiter, reactor};
use millrace_stage::{Context, Json, json};
use millrace_stages_snowflake::client::{Error, Session};

use crate::account::{connection, login, merged};

#[derive(Clone)]
pub struct Request {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub type Answer = (StatusCode, Vec<u8>);

pub struct StandIn {
    port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

pub fn answer(json: Json) -> Answer {
    (StatusCode::OK, json.to_string().into_bytes())
}

pub fn success(data: Json) -> Answer {
    answer(json!({"success": true, "data": data}))
}

impl Request {
    pub fn json(&self) -> Json {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl StandIn {
    /// `script` is also told how many requests have had that path before. If it gives nothing, the answer is a login's.
    pub fn with(script: impl Fn(&Request, usize) -> Option<Answer> + Clone + Send + Sync + 'static) -> Self {
        let listener = reactor().block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let it = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = it.requests.clone();
        let serve = move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let (request, mut requests) = (Request { uri, headers, body }, requests.lock().unwrap());
            let earlier = requests.iter().filter(|it| it.uri.path() == request.uri.path()).count();
            requests.push(request.clone());
            std::future::ready(
                script(&request, earlier)
                    .unwrap_or_else(|| success(json!({"token": "first", "masterToken": "master"}))),
            )
        };
        reactor().spawn(axum::serve(listener, Router::new().fallback(serve)).into_future());
        it
    }

    pub fn open(&self, settings: Json, context: &Context) -> Result<Session, Error> {
        let settings = merged(connection(&format!("http://127.0.0.1:{}", self.port)), settings);
        Session::open(login(&settings), Waiter::until_stop(context))
    }

    pub fn session(&self) -> Session {
        self.open(json!({}), &Context::default()).unwrap()
    }

    pub fn requests(&self, path: &str) -> Vec<Request> {
        self.requests.lock().unwrap().iter().filter(|it| it.uri.path() == path).cloned().collect()
    }
}
