//! The REST Service origin.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use millrace_record::{Header, Map, Record, RecordError, Source, Value};
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Context, Example, Form, Logic, Output, ParseRaw, Role, SettingError, StageType, json,
};
use millrace_stages_basic::formats::{BadInputCodes, Maker, Opener, ReadFormat, WriteFormat};

use super::endpoint::{EndpointForm, Handler, Waiting};
use super::replies::{HEADER_PREFIX, Replies, STATUS};
use crate::listen::{Delivery, Listen};
use crate::message::{self, header_name, header_value, translate_read_format};

/// Makes a service of a pipeline: each request becomes records, and is answered with those that reach Send Response.
///
/// The answer leaves once the request's records are safe in every destination. It is an envelope of `httpStatusCode`,
/// `data` and `error`, and has the status 207 if its records disagree on one. To answer with error records too, have a
/// Send Response read the pipeline's errors.
///
/// Each record has the request's headers as attributes, and `method`, `path`, `queryString` and `remoteHost`. A
/// request without a body gives one empty record, with the attribute `emptyPayloadRecord`.
#[derive(Form)]
pub struct RestService {
    #[setting(flatten)]
    endpoint: EndpointForm,
    /// How the answer is written.
    #[setting(tab = "Response", default = "json")]
    response_format: ResponseFormat,
    /// Answers with the records alone, without the envelope.
    raw_response: bool,
    /// Lets one request at a time into the pipeline. That is slower, but it allows answering with records that do not
    /// stem from the request's own, such as those that a script creates.
    #[setting(advanced)]
    one_at_a_time: bool,
    #[setting(flatten, default_of = ("format", "json"))]
    format: ReadFormat,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum ResponseFormat {
    #[choice(label = "JSON")]
    Json,
    #[choice(label = "JSON, in one array")]
    JsonArray,
    #[choice(label = "XML")]
    Xml,
}

struct Desk {
    opener: Opener,
    maker: Maker,
    is_xml: bool,
    is_raw: bool,
    is_serial: bool,
    is_preview: bool,
    replies: Arc<Replies>,
}

struct Call {
    desk: Arc<Desk>,
    body: Bytes,
    source: Source,
    /// The message for the first part of the body that could not be read.
    unreadable: Option<String>,
    sender: Waiting,
}

impl StageType for RestService {
    const ABOUT: About = About {
        stage_type: "rest_service",
        label: "REST Service",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuWebhook,
        streamsets: &["com_streamsets_pipeline_stage_origin_restservice_RestServiceDPushSource"],
    };

    const PARSE_RAW: Option<ParseRaw> =
        Some(|raw, settings, context, output| BadInputCodes::Unchanged.parse(raw, settings, context, output));

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Take questions in JSON, and answer without an envelope",
        settings: "
port: 8000
raw_response: true",
        input: r#"{"number": 7}"#,
        outputs: &[r#"{"number": 7}"#],
    }];

    fn translate(from: &mut Translation) {
        EndpointForm::translate(from);
        translate_read_format(from);
        from.set("one_at_a_time", true);
        from.under(&["responseConfig.dataGeneratorFormatConfig.", "responseConfig."], |from| {
            from.flag("raw_response", "sendRawResponse", false);
            let is_array = from.get_text("jsonMode", "") == "ARRAY_OBJECTS";
            let formats = [("JSON", if is_array { "json_array" } else { "json" }), ("XML", "xml")];
            from.choice("response_format", "responseConfig.dataFormat", "JSON", &formats);
            if from.get_text("responseConfig.dataGeneratorFormatConfig.charset", "UTF-8") != "UTF-8" {
                from.unsupported("A REST Service's response in another charset than UTF-8", "charset");
            }
            if from.get_flag("xmlValidateSchema", false) {
                from.unsupported("Checking a REST Service's response against a schema", "xmlValidateSchema");
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let format = match self.response_format {
            ResponseFormat::Json => json!({"format": "json"}),
            ResponseFormat::JsonArray => json!({"format": "json", "json_content": "array"}),
            ResponseFormat::Xml => json!({"format": "xml", "lenient": true}),
        };
        let desk = Desk {
            opener: self.format.opener(context)?,
            maker: WriteFormat::from_settings(format.as_object().expect("it is an object"), context)?.maker(context)?,
            is_xml: self.response_format == ResponseFormat::Xml,
            is_raw: self.raw_response,
            is_serial: self.one_at_a_time,
            is_preview: context.is_preview,
            replies: context.shared.get(),
        };
        self.endpoint.origin(Arc::new(desk), context)
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![Listen::end(given, "HTTP", &given.text("port"))]
    }
}

impl Handler for Arc<Desk> {
    fn delivery(&self, body: Bytes, source: Source, sender: Waiting) -> impl Delivery + 'static {
        Call { desk: self.clone(), body, source, unreadable: None, sender }
    }

    fn is_serial(&self) -> bool {
        self.is_serial
    }
}

impl Delivery for Call {
    /// A request is never spread over batches, so that it has been through every stage once any has replied.
    fn give(&mut self, output: &mut Output) -> bool {
        let (desk, before) = (&self.desk, output.count());
        desk.replies.open(&self.source.name, desk.is_serial);
        let body = Some(std::mem::take(&mut self.body)).filter(|body| !body.is_empty());
        for item in body.into_iter().flat_map(|body| message::parse(&desk.opener, body, self.source.clone())) {
            match item {
                _ if desk.is_preview && output.is_full() => break,
                Ok(record) => output.emit(record),
                Err(bad) => {
                    self.unreadable.get_or_insert_with(|| bad.error.to_string());
                    output.reject(bad.record, bad.error);
                }
            }
        }
        if output.count() == before {
            let mut header = Header::new(Arc::new(self.source.clone()), 0);
            header.set_attribute("emptyPayloadRecord", "true");
            output.emit(Record::with_header(Value::ListMap(Map::default()), header));
        }
        true
    }

    fn lacks_reply(&self) -> bool {
        self.desk.replies.is_empty(&self.source.name)
    }

    fn acknowledge(self: Box<Self>) {
        let records = self.desk.replies.close(&self.source.name);
        self.sender.answer(self.desk.response(records, self.unreadable).map_err(|error| {
            (
                StatusCode::INTERNAL_SERVER_ERROR,
                format!("The request was taken, but its answer cannot be written: {error}\n"),
            )
        }));
    }
}

impl Desk {
    fn response(&self, records: Vec<Record>, unreadable: Option<String>) -> Result<Response, RecordError> {
        let statuses: BTreeSet<StatusCode> =
            records.iter().filter_map(|it| it.header.attribute(STATUS)?.parse().ok()).collect();
        let mut headers = headers_of(&records);
        let usual_type = if self.is_xml { "application/xml" } else { "application/json" };
        headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(usual_type));
        let (errors, data): (Vec<_>, Vec<_>) = records.into_iter().partition(|record| record.header.error().is_some());
        // Unless the pipeline answers for them itself, the sender is to hear of what could not be read.
        let untold = unreadable.filter(|_| errors.is_empty());
        let statuses = statuses.into_iter().filter(|status| !status.is_informational());
        let statuses: BTreeSet<_> = statuses.chain(untold.as_ref().map(|_| StatusCode::BAD_REQUEST)).collect();
        let status =
            if statuses.len() > 1 { StatusCode::MULTI_STATUS } else { statuses.first().copied().unwrap_or_default() };
        let records = match self.is_raw {
            true => data.into_iter().chain(errors).collect(),
            false => vec![self.envelope(status, data, errors, untold)],
        };
        let (mut writer, mut body) = (self.maker.writer(), Vec::new());
        records.iter().try_for_each(|record| writer.write(record, &mut body))?;
        if !records.is_empty() {
            body.extend(self.maker.ending());
        }
        Ok((status, headers, body).into_response())
    }

    fn envelope(&self, status: StatusCode, data: Vec<Record>, errors: Vec<Record>, untold: Option<String>) -> Record {
        let message =
            errors.last().and_then(|record| record.header.error()).map(|error| error.message.clone()).or(untold);
        let values = |records: Vec<Record>| Value::List(records.into_iter().map(|record| record.value).collect());
        let fields = [("httpStatusCode", Value::Integer(status.as_u16().into()))].into_iter();
        let fields = fields.chain(message.map(|message| ("errorMessage", message.into())));
        let envelope = Value::ListMap(fields.chain([("data", values(data)), ("error", values(errors))]).collect());
        Record::new(if self.is_xml { Map::from_iter([("response", envelope)]).into() } else { envelope })
    }
}

/// An attribute that would not make a sound header is left out.
fn headers_of(records: &[Record]) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for (name, value) in records.iter().flat_map(|record| record.header.attributes()) {
        if let Some(Ok(name)) = name.strip_prefix(HEADER_PREFIX).map(header_name)
            && let Ok(value) = header_value(&value)
            && !headers.get_all(&name).iter().any(|known| *known == value)
        {
            _ = headers.try_append(name, value);
        }
    }
    headers
}
