//! Autosave. A draft outlives its page until the hub has every edit, so that leaving never loses one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Once};
use std::time::Duration;

use futures_util::lock::Mutex;
use gloo_timers::future::sleep;
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_model::Pipeline;
use millrace_model::secrets::referenced_id;
use millrace_protocol::{PipelineDetail, SaveDraft};
use serde_json::{Value, json};

use crate::api::{self, Error};
use crate::canvas::place_if_unplaced;
use crate::kit::Toasts;

/// Edits that follow each other more closely than this are saved together.
const QUIET: Duration = Duration::from_millis(600);
const RETRY_DELAY: Duration = Duration::from_secs(3);
const CONFLICT: u16 = 409;

thread_local! {
    /// By pipeline id: the draft that is open, and any that was left with edits unsaved.
    static DRAFTS: RefCell<HashMap<String, Draft>> = RefCell::default();
}

#[derive(Clone, PartialEq)]
pub enum SaveState {
    Saved,
    Saving,
    Failed(Error),
    /// Someone else saved first. Nothing more is sent until the author has chosen.
    Conflict,
}

#[derive(Clone)]
pub struct Draft {
    pub document: ArcRwSignal<Pipeline>,
    /// What the hub is known to hold.
    pub stored: ArcRwSignal<PipelineDetail>,
    failure: ArcRwSignal<Option<Error>>,
    /// Held for the length of a request, so that there is one at a time.
    turn: Arc<Mutex<()>>,
}

impl Draft {
    /// Saves each edit for as long as the calling component is mounted, and once more when it goes.
    pub fn open(mut detail: PipelineDetail) -> Self {
        guard_unload();
        place_if_unplaced(&mut detail.document);
        let id = detail.summary.id.clone();
        let draft = DRAFTS.with_borrow_mut(|drafts| {
            drafts.retain(|_, draft| draft.has_unsaved_edits());
            drafts.entry(id).or_insert_with(|| Self::new(detail)).clone()
        });
        draft.save_after_edits();
        let (leaving, toasts) = (draft.clone(), Toasts::expect());
        on_cleanup(move || {
            spawn_local(async move {
                if leaving.save().await.is_err() {
                    let name = leaving.document.get_untracked().name;
                    toasts.error(format!(
                        "Your latest edits to “{name}” are not saved yet. Open it again in this tab to save them."
                    ));
                }
            });
        });
        draft
    }

    fn new(detail: PipelineDetail) -> Self {
        let document = ArcRwSignal::new(detail.document.clone());
        Self { document, stored: ArcRwSignal::new(detail), failure: ArcRwSignal::default(), turn: Arc::default() }
    }

    pub fn id(&self) -> String {
        self.stored.read_untracked().summary.id.clone()
    }

    pub fn state(&self) -> SaveState {
        match self.failure.get() {
            Some(error) if error.status() == Some(CONFLICT) => SaveState::Conflict,
            _ if *self.document.read() == self.stored.read().document => SaveState::Saved,
            Some(error) => SaveState::Failed(error),
            None => SaveState::Saving,
        }
    }

    /// Returns once the hub has every edit so far, with the revision that holds them.
    pub async fn save(&self) -> api::Result<i64> {
        let _turn = self.turn.lock().await;
        if let Some(conflict) = self.failure.get_untracked().filter(|error| error.status() == Some(CONFLICT)) {
            return Err(conflict);
        }
        let mut outcome = Ok(());
        while outcome.is_ok() && self.has_unsaved_edits() {
            outcome = self.send().await;
        }
        self.failure.set(outcome.clone().err());
        outcome.map(|()| self.stored.read_untracked().revision)
    }

    /// Ends a conflict by taking note of what the hub holds now, and returns that. The next save replaces it.
    pub async fn catch_up(&self) -> api::Result<Pipeline> {
        let mut theirs = api::pipelines::get(&self.id()).await?;
        place_if_unplaced(&mut theirs.document);
        self.stored.set(theirs.clone());
        self.failure.set(None);
        Ok(theirs.document)
    }

    async fn send(&self) -> api::Result<()> {
        let request =
            SaveDraft { revision: self.stored.read_untracked().revision, document: self.document.get_untracked() };
        let answer = api::pipelines::save_draft(&self.id(), &request).await?;
        let sent = request.document;
        if sent != answer.document {
            self.document.update(|document| *document = with_references(document, &sent, &answer.document));
        }
        self.stored.set(PipelineDetail { document: with_references(&sent, &sent, &answer.document), ..answer });
        Ok(())
    }

    fn has_unsaved_edits(&self) -> bool {
        *self.document.read_untracked() != self.stored.read_untracked().document
    }

    fn save_after_edits(&self) {
        let draft = self.clone();
        Effect::new(move || {
            draft.document.track();
            // The next edit, or the page's end, ends this wait. It does not end a request that is under way.
            let is_current = StoredValue::new(());
            let draft = draft.clone();
            spawn_local(async move {
                sleep(QUIET).await;
                while !is_current.is_disposed() && draft.save().await.is_err() {
                    sleep(RETRY_DELAY).await;
                }
            });
        });
    }
}

/// Has the browser ask before it closes or reloads a tab with unsaved edits.
fn guard_unload() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        window_event_listener(ev::beforeunload, |event| {
            if DRAFTS.with_borrow(|drafts| drafts.values().any(Draft::has_unsaved_edits)) {
                event.prevent_default();
            }
        });
    });
}

/// `current`, with the hub's reference in place of each secret that was `sent` and has not been retyped since.
fn with_references(current: &Pipeline, sent: &Pipeline, sealed: &Pipeline) -> Pipeline {
    fn merge(current: &mut Value, sent: &Value, sealed: &Value) {
        match current {
            Value::Object(members) => {
                members.iter_mut().for_each(|(name, value)| merge(value, &sent[name], &sealed[name]))
            }
            Value::Array(items) => {
                items.iter_mut().enumerate().for_each(|(at, item)| merge(item, &sent[at], &sealed[at]))
            }
            _ if current == sent && sealed.as_str().and_then(referenced_id).is_some() => current.clone_from(sealed),
            _ => {}
        }
    }
    let mut merged = json!(current);
    merge(&mut merged, &json!(sent), &json!(sealed));
    serde_json::from_value(merged).unwrap_or_else(|_| current.clone())
}
