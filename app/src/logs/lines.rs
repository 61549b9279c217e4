//! The stretch of a log that is on screen. It grows at its end by itself, and at its start on request.

use leptos::prelude::*;
use millrace_protocol::{LogLine, LogQuery};

use crate::api::{self, Remote, Submission};
use crate::kit::save_file;

/// While the log is followed, older lines than these are let go.
const MAX_FOLLOWED: usize = 2_000;

#[derive(Clone, Copy)]
pub struct Lines {
    /// Oldest first.
    pub shown: RwSignal<Vec<LogLine>>,
    pub has_older: RwSignal<bool>,
    pub follows: RwSignal<bool>,
    /// The query that `shown` answers.
    pub answered: Remote<LogQuery>,
    pub submission: Submission,
    collection: &'static str,
    id: StoredValue<String>,
    query: Memo<LogQuery>,
}

impl Lines {
    pub fn new(collection: &'static str, id: String, query: Memo<LogQuery>) -> Self {
        let (shown, has_older, follows) = (RwSignal::new(Vec::new()), RwSignal::new(false), RwSignal::new(true));
        let (id, shown_for) = (StoredValue::new(id), StoredValue::new(LogQuery::default()));
        // The newest page is read whole each time, since an engine that was away sends lines that are older than others'.
        let answered = Remote::new(move || {
            let asked = query.get();
            let newest = api::logs::page(collection, &id.read_value(), &asked);
            async move {
                let newest = newest.await?;
                if query.try_get_untracked().as_ref() == Some(&asked) {
                    let mut lines = if *shown_for.read_value() == asked { shown.get_untracked() } else { Vec::new() };
                    let joins = newest.has_older && keep_before(&mut lines, &newest.lines);
                    if !joins {
                        lines.clear();
                    }
                    lines.extend(newest.lines);
                    let excess = lines.drain(..lines.len().saturating_sub(MAX_FOLLOWED)).len();
                    has_older.set(if joins { excess > 0 || has_older.get_untracked() } else { newest.has_older });
                    shown_for.set_value(asked.clone());
                    if *shown.read_untracked() != lines {
                        shown.set(lines);
                    }
                }
                Ok(asked)
            }
        });
        answered.poll_while(move || follows.get());
        Self { shown, has_older, follows, answered, submission: Submission::default(), collection, id, query }
    }

    pub fn load_older(self) {
        self.follows.set(false);
        let first = move || self.shown.read_untracked().first().map(|line| line.id.clone());
        let (query, before) = (self.query.get_untracked(), first());
        let asked = LogQuery { before: before.clone(), ..query.clone() };
        self.submission.run(api::logs::page(self.collection, &self.id.read_value(), &asked), move |older| {
            if *self.query.read_untracked() == query && first() == before {
                self.has_older.set(older.has_older);
                self.shown.update(|shown| drop(shown.splice(..0, older.lines)));
            }
        });
    }

    pub fn download(self) {
        let file = api::logs::download(self.collection, &self.id.read_value(), &self.query.read_untracked());
        self.submission.run(file, |(name, content)| {
            save_file(&name, &content);
        });
    }
}

/// Drops the lines that `newest` covers, and tells whether there were any. If not, some may lie between the two.
fn keep_before(lines: &mut Vec<LogLine>, newest: &[LogLine]) -> bool {
    let kept = newest.first().map_or(0, |first| lines.partition_point(|line| line.id < first.id));
    lines.drain(kept..).len() > 0
}
