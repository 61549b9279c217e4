//! Serving HTTP: each request is admitted, read within the limits, and held until the run answers it.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::RETRY_AFTER;
use axum::http::request::Parts;
use axum::http::{Request, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::StreamExt;
use hyper::body::{Body as _, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use millrace_record::Source;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Context, Form, Logic, SettingError};
use percent_encoding::percent_decode_str;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::gate::{self, Gate};
use super::{METHOD, PATH};
use crate::listen::{Delivery, Door, Listen, Service, Stream};
use crate::message::{self, MEGABYTE, Unpacker};

const MAX_HEAD_BYTES: usize = 64 * 1024;
/// What the bodies of all waiting requests may take, unless one alone may take more.
const BODIES_MEGABYTES: usize = 256;

#[derive(Form)]
pub struct EndpointForm {
    /// The port to listen on.
    #[setting(tab = "Server", default = 8000, required, min = 1)]
    port: u16,
    #[setting(flatten)]
    listen: Listen,
    /// A larger body, once it is unpacked, is refused with 413.
    #[setting(label = "Max request size (MB)", default = 10, min = 1, max = 2000)]
    max_request_megabytes: usize,
    /// How many may wait for their answer. One more is refused with 503.
    #[setting(default = 100, min = 1, max = 100_000, advanced)]
    max_waiting_requests: usize,
    /// How long a sender may take over a request's headers, and again over its body.
    #[setting(label = "Read timeout (seconds)", default = 60, min = 1, advanced)]
    read_timeout_seconds: u32,
    #[setting(flatten)]
    gate: Gate,
}

/// What an origin makes of requests.
pub trait Handler: Send + Sync + 'static {
    /// The answer to a request that is not for the pipeline.
    fn answer_at_once(&self, _request: &Parts) -> Option<Response> {
        None
    }

    fn delivery(&self, body: Bytes, source: Source, sender: Waiting) -> impl Delivery + 'static;

    fn is_serial(&self) -> bool {
        false
    }
}

/// A sender that waits, and the room that its request takes.
pub struct Waiting {
    answer: oneshot::Sender<Response>,
    _room: [OwnedSemaphorePermit; 2],
}

struct Endpoint<H> {
    handler: H,
    gate: Gate,
    stage_id: String,
    max_body: usize,
    patience: Duration,
    places: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
}

enum Refusal {
    TooLarge,
    Busy,
    Slow,
    Broken,
    Encoding,
    NotStored,
}

impl EndpointForm {
    pub fn origin(self, handler: impl Handler, context: &Context) -> Result<Logic, SettingError> {
        self.gate.check()?;
        let endpoint = Endpoint {
            handler,
            gate: self.gate,
            stage_id: context.stage_id.clone(),
            max_body: self.max_request_megabytes * MEGABYTE,
            patience: Duration::from_secs(self.read_timeout_seconds.into()),
            places: Arc::new(Semaphore::new(self.max_waiting_requests)),
            bytes: Arc::new(Semaphore::new(self.max_request_megabytes.max(BODIES_MEGABYTES) * MEGABYTE)),
        };
        Ok(Logic::Origin(Box::new(self.listen.origin((vec![self.port], "port"), endpoint, context)?)))
    }

    pub fn translate(from: &mut Translation) {
        from.under(&["httpConfigs."], |from| {
            from.number("port", "port", 8000);
            Listen::translate(from, "httpConfigs.tlsConfigBean.");
            from.number("max_request_megabytes", "maxRequestSizeMB", 100);
            // Data Collector queues the requests that it has no thread for.
            from.set("max_waiting_requests", from.get_number("maxConcurrentRequests", 10).unwrap_or(0).max(100));
            Gate::translate(from);
            match (from.get_flag("useApiGateway", false), from.get_flag("needGatewayAuth", false)) {
                (false, _) => {}
                (true, true) => from.unsupported("Logging in through Data Collector's API gateway", "needGatewayAuth"),
                (true, false) => {
                    from.harmless(
                        "The API gateway: the service needs a port of its own",
                        ["useApiGateway", "serviceName"],
                    );
                    from.set("port", "");
                }
            }
        });
    }
}

impl Waiting {
    pub fn answer(self, response: impl IntoResponse) {
        // The sender may have hung up.
        _ = self.answer.send(response.into_response());
    }
}

impl<H: Handler> Service for Endpoint<H> {
    async fn serve(self: Arc<Self>, stream: Box<dyn Stream>, door: Door) {
        let (closing, patience) = (door.closing.clone(), self.patience);
        let service = service_fn(move |request| {
            let (endpoint, door) = (self.clone(), door.clone());
            async move { Ok::<_, Infallible>(endpoint.respond(request, door).await.into_response()) }
        });
        let mut builder = http1::Builder::new();
        builder
            .timer(TokioTimer::new())
            .header_read_timeout(patience)
            .max_buf_size(MAX_HEAD_BYTES)
            .title_case_headers(true);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            _ = connection.await;
        }
    }

    fn is_serial(&self) -> bool {
        self.handler.is_serial()
    }
}

impl<H: Handler> Endpoint<H> {
    async fn respond(&self, request: Request<Incoming>, door: Door) -> Result<Response, Refusal> {
        let (mut request, body) = request.into_parts();
        if let Some(answer) = self.gate.refusal(&mut request).or_else(|| self.handler.answer_at_once(&request)) {
            return Ok(answer);
        }
        let place = self.places.clone().try_acquire_owned().map_err(|_| Refusal::Busy)?;
        let reading = door.closing.run_until_cancelled(tokio::time::timeout(self.patience, self.read(&request, body)));
        let (body, bytes) = reading.await.ok_or(Refusal::NotStored)?.map_err(|_| Refusal::Slow)??;
        let (answer, answered) = oneshot::channel();
        let sender = Waiting { answer, _room: [place, bytes] };
        door.deliver(self.handler.delivery(body, self.source(&request, &door), sender)).await;
        answered.await.map_err(|_| Refusal::NotStored)
    }

    async fn read(&self, request: &Parts, body: Incoming) -> Result<(Bytes, OwnedSemaphorePermit), Refusal> {
        let unpacker = Unpacker::of(&request.headers).filter(|_| !request.headers.contains_key("x-sdc-compression"));
        let mut unpacker = unpacker.ok_or(Refusal::Encoding)?;
        if body.size_hint().lower() > self.max_body as u64 {
            return Err(Refusal::TooLarge);
        }
        let reserve = |bytes: usize| self.bytes.clone().try_acquire_many_owned(bytes as u32).map_err(|_| Refusal::Busy);
        let (mut pieces, mut whole, mut room) = (Body::new(body).into_data_stream(), Vec::new(), reserve(0)?);
        while let Some(packed) = pieces.next().await {
            unpacker.give(packed.map_err(|_| Refusal::Broken)?);
            while let Some(piece) = unpacker.take().map_err(|_| Refusal::Broken)? {
                if whole.len() + piece.len() > self.max_body {
                    return Err(Refusal::TooLarge);
                }
                room.merge(reserve(piece.len())?);
                whole.extend_from_slice(&piece);
            }
        }
        unpacker.finish().map_err(|_| Refusal::Broken)?;
        Ok((whole.into(), room))
    }

    /// Its name leads replies back to the request, so no sender can guess it.
    fn source(&self, request: &Parts, door: &Door) -> Source {
        let mut attributes = message::attributes(&request.headers);
        attributes.insert(PATH, percent_decode_str(request.uri.path()).decode_utf8_lossy().into());
        attributes.insert("queryString", gate::without_id(request.uri.query().unwrap_or_default()).into());
        attributes.insert(METHOD, request.method.as_str().into());
        attributes.insert("remoteHost", door.sender.ip().to_string().into());
        let name = format!("request-{}", uuid::Uuid::new_v4());
        Source { name, creator: self.stage_id.clone(), attributes, ..Source::default() }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, reason) = match self {
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "The body is larger than this pipeline takes.\n"),
            Self::Slow => (StatusCode::REQUEST_TIMEOUT, "The body did not arrive in time.\n"),
            Self::Broken => {
                (StatusCode::BAD_REQUEST, "The body is cut short, or is not the gzip that it claims to be.\n")
            }
            Self::Encoding => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "Send the body as it is, or with gzip.\n"),
            Self::Busy => (StatusCode::SERVICE_UNAVAILABLE, "Too many requests are waiting. Send this one again.\n"),
            Self::NotStored => (
                StatusCode::SERVICE_UNAVAILABLE,
                "The run or preview ended before this request was stored. Send it again.\n",
            ),
        };
        (status, (status == StatusCode::SERVICE_UNAVAILABLE).then_some([(RETRY_AFTER, "1")]), reason).into_response()
    }
}
