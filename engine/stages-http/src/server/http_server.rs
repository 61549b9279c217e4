//! The HTTP Server origin.

use axum::http::header::ALLOW;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use millrace_record::Source;
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Output, ParseRaw, Role, SettingError, StageType, json};
use millrace_stages_basic::formats::{BadInputCodes, Opener, ReadFormat, Records};

use super::endpoint::{EndpointForm, Handler, Waiting};
use crate::listen::{Delivery, Listen};
use crate::message::{self, translate_read_format};

/// Takes records that are sent to it with POST or PUT.
///
/// A sender gets its 200 once the records are safe in every destination or stored as errors, and should send again
/// after any 5xx or a lost connection. The answer counts the records and the errors in the body; if there were only
/// errors, its status is 400. GET answers 200, for health checks.
///
/// Each record has the request's headers as attributes, and `method`, `path`, `queryString` and `remoteHost`.
#[derive(Form)]
pub struct HttpServer {
    #[setting(flatten)]
    endpoint: EndpointForm,
    #[setting(flatten, default_of = ("format", "json"))]
    format: ReadFormat,
}

struct Receiver(Opener);

struct Upload {
    unread: Records,
    records: usize,
    errors: usize,
    sender: Waiting,
}

impl StageType for HttpServer {
    const ABOUT: About = About {
        stage_type: "http_server",
        label: "HTTP Server",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuServer,
        streamsets: &["com_streamsets_pipeline_stage_origin_httpserver_HttpServerDPushSource"],
    };

    const PARSE_RAW: Option<ParseRaw> =
        Some(|raw, settings, context, output| BadInputCodes::Unchanged.parse(raw, settings, context, output));

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Take readings that are posted as JSON",
        settings: "port: 8000",
        input: r#"
{"sensor": "a", "value": 20}
{"sensor": "b", "value": 21}"#,
        outputs: &[r#"
{"sensor": "a", "value": 20}
{"sensor": "b", "value": 21}"#],
    }];

    fn translate(from: &mut Translation) {
        EndpointForm::translate(from);
        translate_read_format(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        self.endpoint.origin(Receiver(self.format.opener(context)?), context)
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![Listen::end(given, "HTTP", &given.text("port"))]
    }
}

impl Handler for Receiver {
    fn answer_at_once(&self, request: &Parts) -> Option<Response> {
        match request.method {
            Method::POST | Method::PUT => None,
            Method::GET | Method::HEAD => Some([("x-sdc-ping", "ping")].into_response()),
            _ => Some((StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "GET, HEAD, POST, PUT")]).into_response()),
        }
    }

    fn delivery(&self, body: Bytes, source: Source, sender: Waiting) -> impl Delivery + 'static {
        Upload { unread: message::parse(&self.0, body, source), records: 0, errors: 0, sender }
    }
}

impl Delivery for Upload {
    fn give(&mut self, output: &mut Output) -> bool {
        while !output.is_full() {
            match self.unread.next() {
                Some(Ok(record)) => {
                    self.records += 1;
                    output.emit(record);
                }
                Some(Err(bad)) => {
                    self.errors += 1;
                    output.reject(bad.record, bad.error);
                }
                None => return true,
            }
        }
        false
    }

    fn acknowledge(self: Box<Self>) {
        let Self { records, errors, sender, .. } = *self;
        let status = if records == 0 && errors > 0 { StatusCode::BAD_REQUEST } else { StatusCode::OK };
        sender.answer((status, axum::Json(json!({"records": records, "errors": errors}))));
    }
}
