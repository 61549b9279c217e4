//! The HTTP Client destination.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use millrace_connect::Waiter;
use millrace_record::format::{Charset, JsonLayout, ReadLayout, ReadOptions, Reader};
use millrace_record::{Record, RecordError, Value};
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Choice, Connected, ConnectionEntry, Context, Destination, Example, Form, Logic, Output, Role,
    SettingError, StageError, StageType,
};
use millrace_stages_basic::formats::{AnyWriter, Maker, WriteFormat};
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderValue};

use super::caller::{Answer, Caller, Reading};
use super::connection::Http;
use super::policy::Policy;
use super::request::{self, BodyForm, Request, RequestForm, Requests};
use super::{Failure, STATUS};
use crate::server::Replies;
use crate::template::Scene;

/// Sends records to an HTTP API, one in each request or many.
///
/// A status that is not a success, and is not retried, makes errors of all the request's records (HTTP_40). A server
/// that cannot be reached, or refuses the login, fails the run. After a crash or a timeout, a record may be sent twice.
#[derive(Form)]
pub struct HttpDestination {
    #[setting(flatten, tab = "Server")]
    http: Connected<Http>,
    #[setting(flatten, default_of = ("method", "post"))]
    request: RequestForm,
    /// Blank is the usual one for the data format. A header overrides it.
    #[setting(example = "application/x-ndjson")]
    content_type: String,
    /// Records of a batch that follow one another share a request if their path, method and headers are the same.
    /// Parquet always has one record in each.
    #[setting(default = 1, min = 1)]
    records_per_request: usize,
    /// Takes a request's path, method and headers from its first record, as Data Collector does for a batch.
    #[setting(advanced)]
    first_record_decides: bool,
    /// How many requests may be under way at once. With more than one, they can arrive in any order.
    #[setting(default = 1, min = 1, max = 200)]
    parallel_requests: usize,
    /// What to add to a REST Service's response once a request has succeeded.
    #[setting(default = "nothing", advanced)]
    respond_with: Respond,
    #[setting(flatten)]
    policy: Policy,
    #[setting(flatten)]
    format: WriteFormat,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Respond {
    Nothing,
    #[choice(label = "The records that were sent")]
    Records,
    #[choice(label = "What the server answered")]
    Answer,
}

struct Sender {
    caller: Caller,
    requests: Requests,
    maker: Maker,
    content_type: HeaderValue,
    records_per_request: usize,
    first_record_decides: bool,
    parallel_requests: usize,
    respond_with: Respond,
    replies: Arc<Replies>,
    waiter: Waiter,
}

/// The records of one request.
struct Load {
    request: Request,
    records: Vec<Record>,
    writer: AnyWriter,
    body: Vec<u8>,
}

impl StageType for HttpDestination {
    const ABOUT: About = About {
        stage_type: "http_destination",
        label: "HTTP Client Destination",
        role: Role::Destination,
        library: crate::LIBRARY,
        icon: icondata_lu::LuGlobe,
        streamsets: &["com_streamsets_pipeline_stage_destination_http_HttpClientDTarget"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Post orders, up to a hundred at a time",
        settings: "
url: https://api.example.com/v1
path: /orders
records_per_request: 100",
        input: r#"
{"id": 1}
{"id": 2}"#,
        outputs: &["{\"id\":1}\n{\"id\":2}\n"],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Http>())
    }

    fn translate(from: &mut Translation) {
        from.under(&["conf."], |from| {
            Http::translate(from);
            RequestForm::translate(from, "POST");
            Policy::translate(from);
            if from.get_flag("singleRequestPerBatch", true) {
                from.set("records_per_request", 1000);
                from.set("first_record_decides", true);
            } else {
                from.number("parallel_requests", "client.numThreads", 1);
                from.number("rate_limit", "rateLimit", 0);
            }
            if from.get_flag("responseConf.sendResponseToOrigin", false) {
                let kinds = [("SUCCESS_RECORDS", "records"), ("DESTINATION_RESPONSE", "answer")];
                from.choice("respond_with", "responseConf.responseType", "SUCCESS_RECORDS", &kinds);
            }
            WriteFormat::translate(from, &["conf.dataGeneratorFormatConfig."]);
            match from.get_text("dataFormat", "").as_str() {
                "" => from.set("format", "json"),
                "JSON" | "SDC_JSON" | "TEXT" => {}
                "WHOLE_FILE" => from.unsupported("Whole files over HTTP", "dataFormat"),
                _ => from.set("content_type", "application/octet-stream"),
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let server = self.http.0.server()?;
        let extension = self.format.extension();
        let usual_type = HeaderValue::from_static(match extension {
            "json" | "sdc" => "application/json",
            "txt" => "text/plain",
            "csv" => "text/csv",
            "xml" => "application/xml",
            _ => "application/octet-stream",
        });
        Ok(Logic::Destination(Box::new(Sender {
            requests: self.request.requests(BodyForm::default(), &server)?,
            caller: Caller::new(server, self.policy, false, context)?,
            maker: self.format.maker(context)?,
            content_type: request::content_type(&self.content_type)?.unwrap_or(usual_type),
            records_per_request: if extension == "parquet" { 1 } else { self.records_per_request },
            first_record_decides: self.first_record_decides,
            parallel_requests: self.parallel_requests,
            respond_with: self.respond_with,
            replies: context.shared.get(),
            waiter: Waiter::until_halt(context),
        })))
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![Http::endpoint(given).written()]
    }
}

impl Sender {
    /// Writes the record into the last load or a new one, which it is then for the caller to add it to.
    fn pack(&self, record: &Record, loads: &mut Vec<Load>) -> Result<(), RecordError> {
        let has_room =
            |load: &&mut Load| load.records.len() < self.records_per_request && !load.writer.needs_new_file(record);
        let request = match loads.last_mut().filter(has_room) {
            Some(load) if self.first_record_decides => load.request.clone(),
            _ => self.requests.make(Scene { record: Some(record), number: None })?,
        };
        let has_body = self.has_body(&request.method);
        if let Some(load) = loads.last_mut().filter(has_room).filter(|load| has_body && load.request == request) {
            return load.writer.write(record, &mut load.body);
        }
        let mut load = Load { request, records: Vec::new(), writer: self.maker.writer(), body: Vec::new() };
        match has_body {
            true if self.records_per_request == 1 => load.body = self.maker.lone(record)?,
            true => load.writer.write(record, &mut load.body)?,
            false => {}
        }
        loads.push(load);
        Ok(())
    }

    fn has_body(&self, method: &Method) -> bool {
        !method.is_safe() && (method != Method::DELETE || self.records_per_request > 1)
    }

    async fn send(&self, load: Load) -> (Vec<Record>, Result<Answer, Failure>) {
        let Load { mut request, records, mut writer, mut body } = load;
        if self.records_per_request > 1 {
            writer.flush(&mut body);
            body.extend(self.maker.ending());
        }
        if self.has_body(&request.method) {
            request.headers.entry(CONTENT_TYPE).or_insert_with(|| self.content_type.clone());
            request.body = Some(body.into());
        }
        let reading = if self.respond_with == Respond::Answer { Reading::Whole } else { Reading::Excerpt };
        (records, self.caller.send(&request, reading).await)
    }

    /// A record that no request waits for has been delivered all the same.
    fn respond(&self, mut records: Vec<Record>, answer: &Answer) {
        match self.respond_with {
            Respond::Nothing => {}
            Respond::Records => records.into_iter().for_each(|record| _ = self.replies.add(record)),
            Respond::Answer => {
                records.dedup_by(|one, other| one.header.source() == other.header.source());
                let values = values_of(answer);
                for mut record in records {
                    record.header.set_attribute(STATUS, answer.status.as_str());
                    for value in &values {
                        _ = self.replies.add(Record::with_header(value.clone(), record.header.clone()));
                    }
                }
            }
        }
    }
}

/// What a body holds if it is JSON, and otherwise its text.
fn values_of(answer: &Answer) -> Vec<Value> {
    let layout = ReadLayout::Json(JsonLayout::Sequence);
    let options =
        ReadOptions { layout, charset: Charset::Utf8, max_record_length: answer.bytes.len() + 1, lenient: true };
    let values = Reader::new(&answer.bytes[..], Arc::new(options), Arc::default()).map(|item| Some(item.ok()?.value));
    values.collect::<Option<_>>().unwrap_or_else(|| vec![answer.text().into()])
}

impl Destination for Sender {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let mut loads = Vec::new();
        for record in records {
            match self.pack(&record, &mut loads) {
                Ok(()) => loads.last_mut().expect("it was packed").records.push(record),
                Err(error) => output.reject(record, error),
            }
        }
        self.waiter.wait(async {
            let mut answers = stream::iter(loads).map(|load| self.send(load)).buffered(self.parallel_requests);
            while let Some((records, answer)) = answers.next().await {
                let error = match answer {
                    Ok(answer) if answer.status.is_success() => {
                        self.respond(records, &answer);
                        continue;
                    }
                    Ok(answer) => answer.refusal("HTTP_40"),
                    Err(Failure::Record(RecordError { code: "HTTP_03", message })) => {
                        RecordError::new("HTTP_41", message)
                    }
                    Err(Failure::Record(error)) => error,
                    Err(Failure::Run(error)) => return Err(error),
                };
                records.into_iter().for_each(|record| output.reject(record, error.clone()));
            }
            Ok(())
        })?
    }
}

impl Checkpointed for Sender {
    fn check(&self) -> Result<(), SettingError> {
        self.caller.check()
    }
}
