//! The records of one response.

use std::iter::{self, Peekable};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bytes::Bytes;
use millrace_record::{Header, Map, Record, RecordError, Source, Value};
use millrace_stage::Rejected;
use ring::digest::{SHA256, digest};

use super::Plan;
use super::cutter::Cutter;
use crate::client::STATUS;
use crate::client::body::Body;
use crate::client::caller::Answer;
use crate::client::paging::Cursor;
use crate::message::{self, Item};

type Read = Result<Record, Box<Rejected>>;
type Reads = Box<dyn Iterator<Item = Read> + Send>;

pub struct Response {
    pub ready: Peekable<Reads>,
    pub source: Source,
    pub stream: Option<Stream>,
    /// Of a body that was read whole.
    pub digest: Option<String>,
    pub given: usize,
    pub next: Option<Cursor>,
    /// It was not what was asked for, so the page is still to be read.
    pub is_refusal: bool,
}

/// The part of a body that has yet to come.
pub struct Stream {
    pub body: Body,
    pub cutter: Cutter,
    pub silence: Duration,
}

impl Response {
    /// An error is one of paging, which cannot go on.
    pub fn of(mut answer: Answer, is_head: bool, cursor: &Cursor, plan: &Plan) -> Result<Self, RecordError> {
        let mut attributes = message::attributes(&answer.headers);
        attributes.insert(STATUS, answer.status.as_str().into());
        let mut response = Self::empty(Source { attributes, ..source(plan) });
        if !answer.status.is_success() {
            response.is_refusal = true;
            let read = match plan.error_field.as_str() {
                "" => rejected(response.record([("text", answer.text().into())]), answer.refusal("HTTP_01")),
                field => Ok(response.record([(field, answer.text().into())])),
            };
            response.offer(iter::once(read));
        } else if is_head {
            response.offer(iter::once(Ok(response.record([]))));
        } else if let Some((body, cutter)) = answer.stream.take().zip(Cutter::of(&plan.opener)) {
            response.stream = Some(Stream { body, cutter, silence: Duration::ZERO });
        } else {
            response.digest = Some(URL_SAFE_NO_PAD.encode(&digest(&SHA256, &answer.bytes).as_ref()[..12]));
            response.parse(answer.bytes.clone(), plan);
            if plan.paging.is_on() {
                response.turn_page(&answer, cursor, plan)?;
            }
        }
        Ok(response)
    }

    /// For a request that an action has given up.
    pub fn refused(error: RecordError, plan: &Plan) -> Self {
        let mut response = Self { is_refusal: true, ..Self::empty(source(plan)) };
        response.offer(iter::once(rejected(response.record([]), error)));
        response
    }

    /// Once all that was ready has been taken.
    pub fn parse(&mut self, bytes: Bytes, plan: &Plan) {
        if !bytes.is_empty() {
            // Positions start again in each piece, so the name keeps the records' ids apart.
            let source = Source { name: format!("{}+{}", self.source.name, self.given), ..self.source.clone() };
            self.offer(message::parse(&plan.opener, bytes, source).map(read));
        }
    }

    fn turn_page(&mut self, answer: &Answer, cursor: &Cursor, plan: &Plan) -> Result<(), RecordError> {
        let Plan { paging, .. } = plan;
        let (mut parts, mut link, mut results, mut unreadable) = (Vec::<Reads>::new(), None, 0, 0);
        let source = Arc::new(self.source.clone());
        for read in self.ready.by_ref() {
            let Ok(mut page) = read else {
                unreadable += 1;
                parts.push(Box::new(iter::once(read)));
                continue;
            };
            link = paging.link_in(&page)?;
            let Some(list) = paging.take_results(&mut page)? else {
                results += usize::from(paging.results_field.is_none());
                parts.push(Box::new(iter::once(Ok(page))));
                continue;
            };
            let (source, positions) = (source.clone(), results as u64..);
            let field = paging.results_field.clone().filter(|_| paging.keep_all_fields);
            results += list.len();
            // The page's other fields are copied only as each record is taken.
            parts.push(Box::new(list.into_iter().zip(positions).map(move |(result, position)| {
                let mut record = Record::with_header(Value::NULL, Header::new(source.clone(), position));
                match &field {
                    Some(field) => {
                        record.value = page.value.clone();
                        record.set(field, result).expect("the results were there");
                    }
                    None => record.value = result,
                }
                Ok(record)
            })));
        }
        // A bad record among good ones has its place in the count. A page of nothing else may be an error page.
        self.is_refusal = results == 0 && unreadable > 0;
        if !self.is_refusal {
            let bad = if paging.results_field.is_none() { unreadable } else { 0 };
            self.next = paging.next(cursor, answer, results + bad, link)?;
        }
        self.offer(parts.into_iter().flatten());
        Ok(())
    }

    fn empty(source: Source) -> Self {
        let ready = (Box::new(iter::empty()) as Reads).peekable();
        Self { ready, source, stream: None, digest: None, given: 0, next: None, is_refusal: false }
    }

    fn offer(&mut self, reads: impl Iterator<Item = Read> + Send + 'static) {
        self.ready = (Box::new(reads) as Reads).peekable();
    }

    fn record<const N: usize>(&self, fields: [(&str, Value); N]) -> Record {
        Record::with_header(Map::from_iter(fields).into(), Header::new(Arc::new(self.source.clone()), 0))
    }
}

/// The URL is no part of the name, since it may hold a key.
fn source(plan: &Plan) -> Source {
    let name = format!("response-{}", uuid::Uuid::now_v7());
    Source { name, creator: plan.context.stage_id.clone(), ..Source::default() }
}

fn read(item: Item) -> Read {
    item.or_else(|bad| rejected(bad.record, RecordError::new("HTTP_00", bad.error.message)))
}

fn rejected(record: Record, error: RecordError) -> Read {
    Err(Box::new(Rejected { record, error }))
}
