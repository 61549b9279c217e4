//! Going through the error records of a job's runs and of its replays.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use millrace_protocol::{
    DEFAULT_ERROR_PAGE, ErrorFilter, ErrorPage, ErrorSearch, MAX_ERROR_PAGE, Obstacle, ReplayMark, StoredError,
};
use millrace_stage::{Json, StageError};
use serde::Deserialize;

use super::ErrorStore;
use super::ledger::Marks;
use crate::WatchError;
use crate::store::each_stored_line;

/// As much of a [`StoredError`] as most searches need. Its records are only parsed when they are wanted.
#[derive(Deserialize)]
pub struct Head<'a> {
    pub id: &'a str,
    pub family: &'a str,
    #[serde(borrow)]
    stage: Cow<'a, str>,
    #[serde(borrow)]
    code: Cow<'a, str>,
    obstacle: Option<Obstacle>,
}

pub struct Found<'a> {
    pub head: Head<'a>,
    pub line: &'a str,
    pub mark: Option<&'a ReplayMark>,
    pub is_match: bool,
}

impl Found<'_> {
    pub fn is_replayable(&self) -> bool {
        self.head.obstacle.is_none() && self.mark.is_none()
    }
}

impl ErrorStore {
    /// It sees an error record once a checkpoint covers it, and so never one that a crash could take back.
    pub fn search(&self, search: &ErrorSearch) -> Result<ErrorPage, WatchError> {
        let limit = search.limit.unwrap_or(DEFAULT_ERROR_PAGE);
        if !(1..=MAX_ERROR_PAGE).contains(&limit) {
            let message = format!("A page has from 1 to {MAX_ERROR_PAGE} error records.");
            return Err(WatchError::BadRequest { field: "limit", message });
        }
        let entries = self.ledger.entries()?;
        let marks = self.ledger.marks(&entries)?;
        let (mut page, mut newest, mut families) = (ErrorPage::default(), BTreeMap::new(), HashSet::new());
        let (mut stages, mut codes) = (BTreeSet::new(), BTreeSet::new());
        self.scan(&search.filter, &marks, |found| {
            let Head { id, family, stage, code, .. } = &found.head;
            page.kept += 1;
            note(&mut stages, stage);
            note(&mut codes, code);
            if !found.is_match {
                return;
            }
            page.total += 1;
            families.extend(found.is_replayable().then(|| (*family).to_owned()));
            if page.newest.as_deref() < Some(id) {
                page.newest = Some((*id).to_owned());
            }
            if search.before.as_deref().is_none_or(|before| *id < before) {
                newest.insert((*id).to_owned(), found.line.to_owned());
                if newest.len() > limit as usize {
                    newest.pop_first();
                }
            }
        })?;
        let errors = newest.values().rev().filter_map(|line| parse(line));
        Ok(ErrorPage {
            items: errors.map(|error| StoredError { replay: marks.get(&error.family).cloned(), ..error }).collect(),
            replayable: families.len() as u64,
            stages: stages.into_iter().collect(),
            codes: codes.into_iter().collect(),
            replays: entries.into_iter().rev().map(|entry| entry.replay).collect(),
            ..page
        })
    }

    /// Visits every error record: those of the job's runs, oldest first, and then those of its replays.
    pub(super) fn scan(
        &self,
        filter: &ErrorFilter,
        marks: &Marks,
        mut visit: impl FnMut(Found),
    ) -> Result<(), StageError> {
        let ids: Option<HashSet<_>> = filter.ids.as_ref().map(|ids| ids.iter().map(String::as_str).collect());
        let text = Text::new(&filter.text);
        let mut look_at = |line: &str| {
            let Ok(head) = serde_json::from_str::<Head>(line) else { return };
            let mark = marks.get(head.family);
            let is_match = (filter.stages.is_empty() || filter.stages.iter().any(|stage| *stage == head.stage))
                && filter.code.as_ref().is_none_or(|code| *code == head.code)
                && filter.replayed.is_none_or(|replayed| replayed == mark.is_some_and(|mark| mark.is_done))
                && filter.through.as_deref().is_none_or(|through| head.id <= through)
                && ids.as_ref().is_none_or(|ids| ids.contains(head.id))
                && text.is_in(line);
            visit(Found { head, line, mark, is_match });
        };
        each_stored_line(&self.state_dir, &mut look_at)?;
        each_stored_line(self.ledger.folder(), &mut look_at)
    }
}

pub fn parse(line: &str) -> Option<StoredError> {
    serde_json::from_str(line).ok()
}

fn note(seen: &mut BTreeSet<String>, name: &str) {
    if !seen.contains(name) {
        seen.insert(name.to_owned());
    }
}

/// What is looked for, in lower case.
struct Text {
    plain: String,
    /// As it would stand in a line, by which most lines are ruled out unparsed.
    escaped: String,
}

impl Text {
    fn new(text: &str) -> Self {
        let plain = text.trim().to_lowercase();
        let quoted = Json::from(plain.as_str()).to_string();
        Self { escaped: quoted[1..quoted.len() - 1].to_owned(), plain }
    }

    fn is_in(&self, line: &str) -> bool {
        let is_in_error = |StoredError { error, original, .. }: StoredError| {
            let mut forms = original.iter().chain([&error.record]);
            self.is_in_text(&error.message)
                || self.is_in_text(&error.code)
                || forms.any(|form| self.is_in_text(&form.id) || self.is_in_value(&form.value))
        };
        self.plain.is_empty() || (line.to_lowercase().contains(&self.escaped) && parse(line).is_some_and(is_in_error))
    }

    fn is_in_value(&self, value: &Json) -> bool {
        match value {
            Json::String(text) => self.is_in_text(text),
            Json::Array(items) => items.iter().any(|item| self.is_in_value(item)),
            Json::Object(fields) => fields.iter().any(|(name, field)| self.is_in_text(name) || self.is_in_value(field)),
            scalar => self.is_in_text(&scalar.to_string()),
        }
    }

    fn is_in_text(&self, text: &str) -> bool {
        text.to_lowercase().contains(&self.plain)
    }
}
