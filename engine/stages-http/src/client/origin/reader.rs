//! The HTTP Client origin at work: a request, its response, and the wait for the next.

use std::time::{Duration, Instant};

use millrace_connect::{Abandoned, Waiter};
use millrace_record::{Map, RecordError, Value};
use millrace_stage::{Json, Origin, Output, SettingError, StageError, Supply, json};
use reqwest::Method;

use super::cutter::Cutter;
use super::offset::{Offset, Within};
use super::response::Response;
use super::{Mode, Plan};
use crate::client::body::{Trouble, too_large};
use crate::client::caller::Reading;
use crate::client::policy::Reaction;
use crate::client::{Failure, paging};

pub const NO_MORE_DATA: &str = "no-more-data";
/// How long one read waits for a silent stream.
const GLANCE: Duration = Duration::from_millis(100);
/// Keeps a server from being flooded that ends each stream at once, or has only empty pages.
const LEAST_GAP: Duration = Duration::from_secs(1);

pub struct Reader {
    plan: Plan,
    waiter: Waiter,
    offset: Offset,
    response: Option<Response>,
    asked_at: Instant,
    ask_at: Instant,
    /// Since the last event.
    records: i64,
}

impl Reader {
    pub fn new(plan: Plan) -> Self {
        let (waiter, now) = (Waiter::until_stop(&plan.context), Instant::now());
        Self { plan, waiter, offset: Offset::default(), response: None, asked_at: now, ask_at: now, records: 0 }
    }

    /// None if the run is stopping.
    fn ask(&mut self) -> Result<Option<Response>, StageError> {
        let Plan { caller, requests, paging, opener, .. } = &self.plan;
        let request = paging.request(requests, None, &self.offset.page).map_err(fatal)?;
        let reading = if paging.is_on() || Cutter::of(opener).is_none() { Reading::Whole } else { Reading::Stream };
        self.asked_at = Instant::now();
        let answer = match self.waiter.wait(caller.send(&request, reading)) {
            Ok(Ok(answer)) => answer,
            Ok(Err(Failure::Record(error))) if error.code == "HTTP_100" => {
                return Ok(Some(Response::refused(error, &self.plan)));
            }
            Ok(Err(Failure::Record(error))) => return Err(fatal(error)),
            Ok(Err(Failure::Run(error))) => return Err(error),
            Err(Abandoned) => return Ok(None),
        };
        let is_head = request.method == Method::HEAD;
        let mut response = Response::of(answer, is_head, &self.offset.page, &self.plan).map_err(fatal)?;
        if let Some(Within { given, digest }) = self.offset.within.as_ref().filter(|_| !response.is_refusal)
            && (paging.paging == paging::Mode::Offset || response.digest.as_ref() == Some(digest))
        {
            response.given = response.ready.by_ref().take(*given).count();
        }
        Ok(Some(response))
    }

    /// Tells whether anything has come, be it the end.
    fn listen(&self, response: &mut Response) -> Result<bool, StageError> {
        let Some(stream) = &mut response.stream else { return Ok(true) };
        let policy = &self.plan.caller.policy;
        let piece = match self.waiter.wait(async { tokio::time::timeout(GLANCE, stream.body.piece()).await }) {
            Ok(Ok(piece)) => piece,
            Ok(Err(_)) if stream.silence >= policy.read_timeout() => Err(Trouble::Timeout),
            Ok(Err(_)) | Err(Abandoned) => {
                stream.silence += GLANCE;
                return Ok(false);
            }
        };
        let is_stream = self.plan.mode == Mode::Streaming;
        let broken = |code, cause: &str| Err(StageError::new(code, format!("The response broke off: {cause}.")));
        let whole_records = match piece {
            Ok(Some(_)) if stream.cutter.held() > policy.max_response() => {
                return Err(StageError::new("HTTP_00", too_large(policy.max_response())));
            }
            Ok(Some(piece)) => {
                stream.silence = Duration::ZERO;
                stream.cutter.cut(&piece)
            }
            Ok(None) => response.stream.take().map(|stream| stream.cutter.rest()).unwrap_or_default(),
            Err(Trouble::Timeout)
                if !is_stream || policy.action(None).is_some_and(|(_, row)| row.action == Reaction::Fail) =>
            {
                return broken("HTTP_18", "the server sent nothing more in time");
            }
            Err(Trouble::Outage(cause, _)) if !is_stream => return broken("HTTP_32", &cause),
            Err(Trouble::Timeout | Trouble::Outage(..)) => {
                self.plan.context.log.warn("The stream broke off or fell silent, and is being opened again.");
                (response.stream, response.is_refusal) = (None, true);
                return Ok(true);
            }
            Err(Trouble::Unusable(message)) => return Err(StageError::new("HTTP_00", message)),
            Err(Trouble::Setting(error)) => return Err(error.into()),
        };
        response.parse(whole_records, &self.plan);
        Ok(true)
    }

    /// Moves on from a response that has been read.
    fn finish(&mut self, response: Response, output: &mut Output) -> Supply {
        if !response.is_refusal {
            self.offset.within = None;
        }
        if let Some(next) = response.next {
            self.offset.page = next;
            // A feed may link from one empty page to the next for as long as it has no news.
            let least = if response.given == 0 { LEAST_GAP } else { Duration::ZERO };
            let wait = Duration::from_millis(self.plan.paging.page_wait_millis.into()).max(least);
            return Supply::MoreAfter(self.pause(wait));
        }
        if self.records > 0 && !response.is_refusal {
            let fields = Map::from_iter([("record-count", Value::Long(std::mem::take(&mut self.records)))]);
            output.emit_event(self.plan.context.event(NO_MORE_DATA, 1, fields));
        }
        match self.plan.mode {
            Mode::Polling => Supply::Idle(self.pause(self.plan.interval)),
            Mode::Streaming => Supply::Idle(self.pause(LEAST_GAP.saturating_sub(self.asked_at.elapsed()))),
            Mode::Batch => {
                // The next run reads everything again, unless this one was cut short.
                if !response.is_refusal {
                    self.offset = Offset::default();
                }
                Supply::Finished
            }
        }
    }

    fn pause(&mut self, time: Duration) -> Duration {
        self.ask_at = Instant::now() + time;
        time
    }
}

impl Origin for Reader {
    fn check(&self) -> Result<(), SettingError> {
        self.plan.caller.check()
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        let offset = offset.map(Offset::read).transpose().map_err(|message| StageError::new("bad_offset", message))?;
        self.offset = offset.unwrap_or_default();
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let early = self.ask_at.saturating_duration_since(Instant::now());
        let response = match self.response.take() {
            None if !early.is_zero() => return Ok(Supply::MoreAfter(early)),
            None => self.ask()?,
            unfinished => unfinished,
        };
        let Some(mut response) = response else { return Ok(Supply::More) };
        // Only a read that has nothing yet touches the network, so no record waits for the next, or fails with it.
        let has_heard = response.ready.peek().is_some() || self.listen(&mut response)?;
        while !output.is_full()
            && output.count() < self.plan.batch_size
            && let Some(read) = response.ready.next()
        {
            self.records += i64::from(read.is_ok());
            response.given += 1;
            output.hand_on(read);
        }
        if response.ready.peek().is_none() && response.stream.is_none() {
            return Ok(self.finish(response, output));
        }
        if let Some(digest) = response.digest.clone().filter(|_| !response.is_refusal) {
            self.offset.within = Some(Within { given: response.given, digest });
        }
        self.response = Some(response);
        Ok(if has_heard { Supply::More } else { Supply::MoreAfter(Duration::ZERO) })
    }

    fn offset(&self) -> Json {
        json!(self.offset)
    }
}

/// What went wrong with an expression may quote the page.
fn fatal(error: RecordError) -> StageError {
    match error.code {
        "HTTP_06" => StageError::new(error.code, "An expression for the request or its paging failed.")
            .with_detail(error.message),
        code => StageError::new(code, error.message),
    }
}
