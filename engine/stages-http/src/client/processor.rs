//! The HTTP Client processor.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use millrace_connect::Waiter;
use millrace_record::format::ReadLayout;
use millrace_record::{Map, Record, RecordError, Source, Value};
use millrace_stage::ends::{End, Flow, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Connected, ConnectionEntry, Context, Example, Form, Logic, Output, Role, SettingError,
    StageError, StageType, StatefulProcessor,
};
use millrace_stages_basic::formats::{Opener, ReadFormat};
use reqwest::{Method, StatusCode};

use super::Failure;
use super::body::too_large;
use super::caller::{Answer, Caller, Reading};
use super::connection::Http;
use super::paging::{Cursor, Paging};
use super::placing::Placing;
use super::policy::Policy;
use super::request::{BodyForm, RequestForm, Requests};
use crate::message::{self, MEGABYTE, translate_read_format};

/// The most that the records of one batch may grow to.
const BATCH_MEGABYTES: usize = 1000;
/// For one record. Empty pages could otherwise link to one another for ever.
const MAX_PAGES: usize = 1000;

/// Sends a request for each record, and puts the response in a field.
///
/// The path, the headers and the body can use the record's values. A response that is a JSON array, or has several
/// records or pages, gives several results. Records keep their order, also with parallel requests.
///
/// A status that is not a success, and is not retried, makes the record an error (HTTP_01). A server that cannot be
/// reached, or refuses the login, fails the run. A preview sends its requests too.
#[derive(Form)]
pub struct HttpProcessor {
    #[setting(flatten, tab = "Server")]
    http: Connected<Http>,
    #[setting(flatten)]
    request: RequestForm,
    #[setting(flatten)]
    body: BodyForm,
    /// How many requests may be under way at once.
    #[setting(default = 1, min = 1, max = 200)]
    parallel_requests: usize,
    #[setting(flatten, tab = "Response")]
    placing: Placing,
    /// If given, a response that is not a success is a result too, with its body in a field of this name.
    #[setting(advanced, example = "error")]
    error_field: String,
    /// Makes an error of a success without a body, unless its status is 204.
    #[setting(advanced)]
    needs_body: bool,
    #[setting(flatten)]
    paging: Paging,
    #[setting(flatten)]
    policy: Policy,
    #[setting(flatten, default_of = ("format", "json"))]
    format: ReadFormat,
}

struct Lookup {
    caller: Caller,
    requests: Requests,
    paging: Paging,
    opener: Opener,
    placing: Placing,
    parallel_requests: usize,
    error_field: String,
    needs_body: bool,
    waiter: Waiter,
}

impl StageType for HttpProcessor {
    const ABOUT: About = About {
        stage_type: "http_processor",
        label: "HTTP Client Processor",
        role: Role::Processor,
        library: crate::LIBRARY,
        icon: icondata_lu::LuGlobe,
        streamsets: &["com_streamsets_pipeline_stage_processor_http_HttpDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Add each order's customer, from an API that answers with their name",
        settings: "
url: https://api.example.com/v1
path: /customers/${record:value('/customer_id')}
output_field: /customer",
        input: r#"{"order": 1, "customer_id": 7}"#,
        outputs: &[r#"{"order": 1, "customer_id": 7, "customer": {"name": "Customer 7"}}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Http>())
    }

    fn translate(from: &mut Translation) {
        from.under(&["conf."], |from| {
            Http::translate(from);
            RequestForm::translate(from, "GET");
            BodyForm::translate(from);
            from.number("parallel_requests", "client.numThreads", 1);
            Placing::translate(from);
            if from.get_flag("propagateAllHttpResponses", false) {
                from.text("error_field", "errorResponseField", "outErrorBody");
            }
            from.set("needs_body", true);
            Paging::translate(from);
            Policy::translate(from);
            // Here it is the time from one request to the next.
            if from.get_number("rateLimit", 0).is_none_or(|millis| millis > 0) {
                from.set("rate_limit", 1);
                from.number("rate_period_millis", "rateLimit", 0);
            }
            if from.get_flag("singleRequestPerBatch", false) {
                from.unsupported("One request for a whole batch in the HTTP Client processor", "singleRequestPerBatch");
            }
            translate_read_format(from);
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let server = self.http.0.server()?;
        let requests = self.request.requests(self.body, &server)?;
        self.paging.check(&requests)?;
        Ok(Logic::StatefulProcessor(Box::new(Lookup {
            caller: Caller::new(server, self.policy, !self.error_field.is_empty(), context)?,
            requests,
            paging: self.paging,
            opener: self.format.opener(context)?,
            placing: self.placing,
            parallel_requests: self.parallel_requests,
            error_field: self.error_field,
            needs_body: self.needs_body,
            waiter: Waiter::until_halt(context),
        })))
    }

    fn ends(given: &Given) -> Vec<End> {
        let is_reading = matches!(given.text("method").as_str(), "get" | "head");
        vec![End { flow: if is_reading { Flow::Reads } else { Flow::Writes }, place: Http::endpoint(given) }]
    }
}

impl Lookup {
    /// The results of all the pages, and the last answer.
    async fn look_up(&self, record: &Record) -> Result<(Vec<Value>, Answer), Failure> {
        let (mut cursor, mut results, mut first_page, mut bytes) = (Cursor::default(), Vec::new(), None, 0);
        let mut pages = 0;
        let answer = loop {
            let request = self.paging.request(&self.requests, Some(record), &cursor)?;
            let answer = self.caller.send(&request, Reading::Whole).await?;
            if !answer.status.is_success() {
                return match self.error_field.as_str() {
                    "" => Err(answer.refusal("HTTP_01").into()),
                    field => Ok((vec![Map::from_iter([(field, answer.text().into())]).into()], answer)),
                };
            }
            if request.method == Method::HEAD {
                return Ok((vec![Map::default().into()], answer));
            }
            if self.needs_body && answer.bytes.is_empty() && answer.status != StatusCode::NO_CONTENT {
                return Err(RecordError::new(
                    "HTTP_34",
                    format!("The server answered {} without a body.", answer.status),
                )
                .into());
            }
            bytes += answer.bytes.len();
            if bytes > self.caller.policy.max_response() {
                return Err(RecordError::new("HTTP_03", too_large(self.caller.policy.max_response())).into());
            }
            let before = results.len();
            let link = self.read(&answer, &mut results, &mut first_page)?;
            match self.paging.next(&cursor, &answer, results.len() - before, link)? {
                Some(next) if !self.placing.takes_first() => cursor = next,
                _ => break answer,
            }
            pages += 1;
            if pages == MAX_PAGES {
                return Err(
                    RecordError::new("HTTP_03", format!("The response has more than {MAX_PAGES} pages.")).into()
                );
            }
            tokio::time::sleep(Duration::from_millis(self.paging.page_wait_millis.into())).await;
        };
        let results = match first_page.zip(self.paging.results_field.as_ref()) {
            Some((mut page, field)) if self.paging.keep_all_fields => {
                page.set(field, results.into()).expect("the results were there");
                vec![page.value]
            }
            Some(_) if self.placing.takes_first() => vec![results.into()],
            _ => results,
        };
        Ok((results, answer))
    }

    /// Adds a page's results, and gives the link in it. `first_page` gets the first record that had a list of them.
    fn read(
        &self,
        answer: &Answer,
        results: &mut Vec<Value>,
        first_page: &mut Option<Record>,
    ) -> Result<Option<String>, RecordError> {
        if answer.bytes.is_empty() {
            return Ok(None);
        }
        let layout = if let Opener::Text(options) = &self.opener { Some(&options.layout) } else { None };
        let mut link = None;
        for item in message::parse(&self.opener, answer.bytes.clone(), Source::default()) {
            let mut page =
                item.map_err(|bad| RecordError::new("HTTP_00", format!("In the response: {}", bad.error.message)))?;
            link = self.paging.link_in(&page)?;
            if let Some(list) = self.paging.take_results(&mut page)? {
                results.extend(list);
                first_page.get_or_insert(page);
                continue;
            }
            match (layout, page.value) {
                _ if self.paging.results_field.is_some() => {}
                (Some(ReadLayout::Json(_)), Value::List(items)) => results.extend(items),
                (Some(ReadLayout::Text(_)), mut line) => {
                    results.extend(line.as_map_mut().and_then(|line| line.remove("text")))
                }
                (_, value) => results.push(value),
            }
        }
        Ok(link)
    }
}

impl StatefulProcessor for Lookup {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let this = &*self;
        let look_up = |record: Record| async move {
            let found = this.look_up(&record).await;
            (record, found)
        };
        this.waiter.wait(async {
            let mut answers = stream::iter(records).map(look_up).buffered(this.parallel_requests);
            let mut room = BATCH_MEGABYTES * MEGABYTE;
            while let Some((record, found)) = answers.next().await {
                let (results, answer) = match found {
                    Ok(found) => found,
                    Err(Failure::Record(error)) => {
                        output.reject(record, error);
                        continue;
                    }
                    Err(Failure::Run(error)) => return Err(error),
                };
                room = room.checked_sub(this.placing.growth(&record, &results)).ok_or_else(|| {
                    let remedy = "Ask for less, or lower the pipeline's rate limit, which makes batches smaller.";
                    StageError::new(
                        "HTTP_03",
                        format!("The responses to one batch take over {BATCH_MEGABYTES} MB. {remedy}"),
                    )
                })?;
                this.placing.place(record, results, &answer, output);
            }
            Ok(())
        })?
    }
}

impl Checkpointed for Lookup {
    fn check(&self) -> Result<(), SettingError> {
        self.caller.check()
    }
}
