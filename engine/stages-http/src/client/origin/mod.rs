//! The HTTP Client origin: its settings, and their StreamSets mapping.

mod cutter;
mod offset;
mod reader;
mod response;

use std::time::Duration;

use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Json, Logic, Role, SettingError, Settings,
    StageType, Upload, json,
};
use millrace_stages_basic::formats::{Opener, ReadFormat};

use self::offset::Offset;
use self::reader::Reader;
use super::caller::Caller;
use super::connection::Http;
use super::paging::Paging;
use super::policy::Policy;
use super::request::{BodyForm, RequestForm, Requests};
use crate::message::translate_read_format;

/// Reads from an HTTP API: once, at intervals, or as a stream.
///
/// With paging, the offset holds the page, so that a restart or the next poll carries on from there. Without it, each
/// request brings all its records anew. JSON objects and lines of text are passed on as they arrive, so their response
/// may be of any size; a page, or a response in another format, is read whole first.
///
/// Each record has the response's headers and `HTTP-Status` as attributes. A status that is not a success, and is not
/// retried, makes an error record (HTTP_01).
#[derive(Form)]
pub struct HttpOrigin {
    #[setting(flatten, tab = "Server")]
    http: Connected<Http>,
    #[setting(flatten)]
    request: RequestForm,
    #[setting(flatten)]
    body: BodyForm,
    /// What follows once a response, or the last page, has been read.
    #[setting(default = "polling")]
    mode: Mode,
    /// The wait from the end of one poll to the next.
    #[setting(label = "Polling interval (ms)", default = 5000, when(mode = "polling"))]
    interval_millis: u32,
    /// The most records in a batch.
    #[setting(default = 1000, min = 1, advanced)]
    batch_size: usize,
    /// If given, a response that is not a success becomes an ordinary record, with its body in a field of this name.
    #[setting(advanced, example = "error")]
    error_field: String,
    #[setting(flatten)]
    paging: Paging,
    #[setting(flatten)]
    policy: Policy,
    #[setting(flatten, default_of = ("format", "json"))]
    format: ReadFormat,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Mode {
    #[choice(label = "Polling: ask again after an interval")]
    Polling,
    #[choice(label = "Streaming: reconnect")]
    Streaming,
    #[choice(label = "Batch: finish")]
    Batch,
}

/// The settings, ready for use.
struct Plan {
    caller: Caller,
    requests: Requests,
    paging: Paging,
    opener: Opener,
    mode: Mode,
    interval: Duration,
    batch_size: usize,
    error_field: String,
    context: Context,
}

impl StageType for HttpOrigin {
    const ABOUT: About = About {
        stage_type: "http_client",
        label: "HTTP Client",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuGlobe,
        streamsets: &["com_streamsets_pipeline_stage_origin_http_HttpClientDSource"],
    };

    const EVENTS: &'static [&'static str] = &[reader::NO_MORE_DATA];

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read each order of an API that links to its next page",
        settings: "
url: https://api.example.com/v1
path: /orders
mode: batch
paging: link_field
link_field: /next
results_field: /orders",
        input: r#"{"orders": [{"id": 1}, {"id": 2}], "next": null}"#,
        outputs: &[r#"
{"id": 1}
{"id": 2}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Http>())
    }

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        Offset::of_upload(upload).map(|offset| json!(offset))
    }

    fn translate(from: &mut Translation) {
        from.under(&["conf."], |from| {
            Http::translate(from);
            RequestForm::translate(from, "GET");
            BodyForm::translate(from);
            from.same_choice("mode", "httpMode", "STREAMING");
            from.number("interval_millis", "pollingInterval", 5000);
            from.number("batch_size", "basic.maxBatchSize", 1000);
            if from.get_flag("propagateAllHttpResponses", false) {
                from.text("error_field", "errorResponseField", "outErrorBody");
            }
            Paging::translate(from);
            Policy::translate(from);
            translate_read_format(from);
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let server = self.http.0.server()?;
        if server.url.is_none() {
            return Err(SettingError::new("url", "Give the URL, as in https://api.example.com."));
        }
        let requests = self.request.requests(self.body, &server)?;
        if let Some(field) = requests.reads_record() {
            return Err(
                SettingError::new(field, "An origin has no record to make its request from.").with_code("HTTP_06")
            );
        }
        self.paging.check(&requests)?;
        Ok(Logic::Origin(Box::new(Reader::new(Plan {
            caller: Caller::new(server, self.policy, !self.error_field.is_empty(), context)?,
            requests,
            paging: self.paging,
            opener: self.format.opener(context)?,
            mode: self.mode,
            interval: Duration::from_millis(self.interval_millis.into()),
            batch_size: self.batch_size,
            error_field: self.error_field,
            context: context.clone(),
        }))))
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![Http::endpoint(given).read()]
    }
}
