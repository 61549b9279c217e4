//! Asking every engine that has held a job for its error records, and putting the answers together.

use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_protocol::{DEFAULT_ERROR_PAGE, ErrorPage, ErrorSearch, Named, StoredError};

use crate::api;

const POLL_MILLIS: u32 = 1_000;

#[derive(Clone)]
pub struct Answer {
    pub engine: Named,
    pub search: ErrorSearch,
    /// Or else why there is none.
    pub page: Result<ErrorPage, String>,
}

#[derive(Clone, PartialEq)]
pub struct Row {
    pub engine: Named,
    pub error: StoredError,
}

/// Each engine's answer counts as soon as it comes, so one that is silent holds up no other.
#[derive(Clone, Copy)]
pub struct Findings {
    pub answers: RwSignal<Vec<Answer>>,
    reload: Trigger,
}

impl Findings {
    /// Asks again when a signal that `wanted` reads changes, and each second while a replay is under way.
    pub fn new(job: String, wanted: impl Fn() -> (Vec<Named>, ErrorSearch) + 'static) -> Self {
        let (findings, latest) =
            (Self { answers: RwSignal::default(), reload: Trigger::new() }, StoredValue::new(0_u32));
        Effect::new(move |_| {
            findings.reload.track();
            let ((engines, search), round) = (wanted(), latest.get_value() + 1);
            latest.set_value(round);
            for engine in engines {
                let is_wanted = move || latest.try_get_value() == Some(round);
                spawn_local(findings.ask(engine, job.clone(), search.clone(), is_wanted));
            }
        });
        findings
    }

    pub fn reload(self) {
        self.reload.notify();
    }

    pub fn sum(self, part: fn(&ErrorPage) -> u64) -> u64 {
        self.answers.read().iter().filter_map(|answer| answer.page.as_ref().ok()).map(part).sum()
    }

    /// What any engine has in this list, each once.
    pub fn union(self, list: fn(&ErrorPage) -> &[String]) -> Vec<String> {
        let mut all = Vec::new();
        for name in self.answers.read().iter().filter_map(|answer| answer.page.as_ref().ok()).flat_map(list) {
            if let Err(at) = all.binary_search(name) {
                all.insert(at, name.clone());
            }
        }
        all
    }

    /// One page, newest first.
    pub fn rows(self) -> Vec<Row> {
        let mut rows = Vec::<Row>::new();
        for Answer { engine, page, .. } in self.answers.read().iter() {
            for error in page.iter().flat_map(|page| &page.items) {
                let at = rows.partition_point(|row| row.error.id > error.id);
                rows.insert(at, Row { engine: engine.clone(), error: error.clone() });
            }
        }
        rows.truncate(DEFAULT_ERROR_PAGE as usize);
        rows
    }

    async fn ask(self, engine: Named, job: String, search: ErrorSearch, is_wanted: impl Fn() -> bool) {
        while is_wanted() {
            let page = api::engine::job_errors(&engine.id, &job, &search).await.map_err(|error| match error.status() {
                Some(404) => "It was removed from the hub.".to_owned(),
                _ => error.to_string(),
            });
            let is_replaying = page.iter().flat_map(|page| &page.replays).any(|replay| replay.outcome.is_none());
            if is_wanted() {
                self.receive(Answer { engine: engine.clone(), search: search.clone(), page });
            }
            if !is_replaying {
                return;
            }
            TimeoutFuture::new(POLL_MILLIS).await;
        }
    }

    fn receive(self, answer: Answer) {
        let mut answers = self.answers.write();
        answers.retain(|other| other.search == answer.search && other.engine.id != answer.engine.id);
        let at = answers.partition_point(|other| other.engine.name < answer.engine.name);
        answers.insert(at, answer);
    }
}
