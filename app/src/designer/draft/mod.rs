//! Autosave. A draft outlives its page until the hub has every edit, so that leaving never loses one.

mod exchange;
mod saver;
mod stash;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Once};
use std::time::Duration;

use futures_util::lock::Mutex;
use gloo_timers::future::sleep;
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_model::{Catalog, Pipeline};
use millrace_protocol::{ApiError, PipelineDetail};
pub use saver::{SaveState, Saver};
use stash::Stash;

use crate::api::{self, Call, Error};
use crate::canvas::place_if_unplaced;

/// Edits that follow each other more closely than this are saved together.
const QUIET: Duration = Duration::from_millis(600);
const RETRY_DELAY: Duration = Duration::from_secs(3);
const NOT_FOUND: u16 = 404;
pub const CONFLICT: u16 = 409;

thread_local! {
    /// By pipeline id: the draft that is open, and any that was left with edits unsaved.
    static DRAFTS: RefCell<HashMap<String, Draft>> = RefCell::default();
}

/// Why edits are not reaching the hub.
#[derive(Clone, PartialEq)]
pub enum Trouble {
    Failed(Error),
    /// The hub holds this, which the edits were not made on. Nothing is sent until the author has chosen.
    Conflict(Arc<PipelineDetail>),
    /// The pipeline is in the trash.
    Gone,
}

#[derive(Clone)]
pub struct Draft {
    pub document: ArcRwSignal<Pipeline>,
    /// What the hub held when the unsaved edits began.
    pub stored: ArcRwSignal<PipelineDetail>,
    trouble: ArcRwSignal<Option<Trouble>>,
    /// Fires when the hub's document takes the place of a different one.
    replaced: ArcTrigger,
    /// Says where secrets sit.
    catalog: ArcStoredValue<Arc<Catalog>>,
    stash: Stash,
    /// A save that got no answer. The hub may have it, so it is sent again before any later one.
    unanswered: ArcStoredValue<Option<Pipeline>>,
    /// The number of the latest autosave. The earlier ones give way to it.
    autosaves: ArcStoredValue<u64>,
    /// Held for the length of a request, so that there is one at a time.
    turn: Arc<Mutex<()>>,
}

impl Draft {
    /// Takes up any edits that this tab, or one that has closed, could not save.
    pub fn open(mut detail: PipelineDetail, catalog: Arc<Catalog>) -> Self {
        guard_unload();
        place_if_unplaced(&mut detail.document);
        DRAFTS.with_borrow_mut(|drafts| {
            drafts.retain(|_, draft| draft.has_unsaved_edits());
            drafts.entry(detail.summary.id.clone()).or_insert_with(|| Self::new(detail, catalog)).clone()
        })
    }

    fn new(detail: PipelineDetail, catalog: Arc<Catalog>) -> Self {
        let stash = Stash::new(&detail.summary.id);
        let (base, document) = stash.take_over().unwrap_or_else(|| (detail.clone(), detail.document.clone()));
        let draft = Self {
            document: ArcRwSignal::new(document),
            stored: ArcRwSignal::new(base),
            trouble: ArcRwSignal::default(),
            replaced: ArcTrigger::new(),
            catalog: ArcStoredValue::new(catalog),
            stash,
            unanswered: ArcStoredValue::default(),
            autosaves: ArcStoredValue::default(),
            turn: Arc::default(),
        };
        draft.reconcile(detail);
        draft
    }

    pub fn id(&self) -> String {
        self.stored.read_untracked().summary.id.clone()
    }

    /// Whether there is a draft, on the hub or so far only here.
    pub fn exists(&self) -> bool {
        self.stored.read().summary.has_draft || *self.document.read() != self.stored.read().document
    }

    pub fn is_editable(&self) -> bool {
        !matches!(*self.trouble.read(), Some(Trouble::Gone)) && self.exists()
    }

    /// Returns once the hub has every edit so far, with the revision that holds them.
    pub async fn save(&self) -> api::Result<i64> {
        let _turn = self.turn.lock().await;
        let outcome = self.send_all().await;
        if self.refusal().is_none() {
            self.set_trouble(outcome.clone().err().map(Trouble::Failed));
        }
        self.update_stash();
        outcome.map(|()| self.stored.read_untracked().revision)
    }

    /// Sends a request that moves the whole pipeline to the trash, and leaves no unsaved edit to bring it back.
    pub async fn end_by(&self, request: Call<()>) -> api::Result<()> {
        // So that the trash has the latest edits, if they can be saved at all.
        let _ = self.save().await;
        let _turn = self.turn.lock().await;
        request.await.map(|()| self.drop_edits())
    }

    /// The same for the draft alone, after which the hub's working copy is taken up.
    pub async fn discard_by(&self, request: Call<()>) -> api::Result<()> {
        let _ = self.save().await;
        self.change_by(async { request.await.map(|()| self.drop_edits()) }).await
    }

    /// Sends a request that changes the working copy on the hub, and then takes that up.
    pub async fn change_by<T>(&self, request: impl Future<Output = api::Result<T>>) -> api::Result<T> {
        let _turn = self.turn.lock().await;
        let answer = request.await?;
        // Should this fail, it is made up for when the hub is next heard from.
        let _ = self.catch_up().await;
        Ok(answer)
    }

    /// Ends a conflict: the document now counts as an edit of `theirs`.
    pub fn rebase(&self, theirs: PipelineDetail) {
        self.stored.set(theirs);
        self.set_trouble(None);
        self.autosave();
    }

    /// Saves in a moment, and keeps trying for as long as that may help.
    fn autosave(&self) {
        *self.autosaves.write_value() += 1;
        let (draft, number) = (self.clone(), self.autosaves.get_value());
        spawn_local(async move {
            sleep(QUIET).await;
            while draft.autosaves.get_value() == number {
                draft.update_stash();
                if !draft.save().await.is_err_and(|error| error.may_pass()) || draft.refusal().is_some() {
                    break;
                }
                sleep(RETRY_DELAY).await;
            }
        });
    }

    fn drop_edits(&self) {
        self.stash.forget_all();
        self.adopt(self.stored.get_untracked());
    }

    /// Why no save may be sent.
    fn refusal(&self) -> Option<Error> {
        let (status, code, message) = match self.trouble.get_untracked()? {
            Trouble::Failed(_) => return None,
            Trouble::Conflict(_) => {
                (CONFLICT, "conflict", "This draft was changed elsewhere. Resolve the conflict first.")
            }
            Trouble::Gone => (NOT_FOUND, "not_found", "This has been deleted. Restore it from the trash first."),
        };
        Some(Error::Refused { status, body: ApiError::new(code, message) })
    }

    fn set_trouble(&self, trouble: Option<Trouble>) {
        if *self.trouble.read_untracked() != trouble {
            self.trouble.set(trouble);
        }
    }

    fn has_unsaved_edits(&self) -> bool {
        self.unanswered.read_value().is_some()
            || *self.document.read_untracked() != self.stored.read_untracked().document
    }

    fn update_stash(&self) {
        if self.has_unsaved_edits() {
            self.stash.keep(self.stored.get_untracked(), self.document.get_untracked(), &self.catalog.get_value());
        } else {
            self.stash.forget();
        }
    }
}

/// Stashes the last moment's edits when the tab closes or reloads, and has the browser ask first.
fn guard_unload() {
    static LISTENING: Once = Once::new();
    let stash_all = || DRAFTS.with_borrow(|drafts| drafts.values().for_each(Draft::update_stash));
    LISTENING.call_once(|| {
        window_event_listener(ev::pagehide, move |_| stash_all());
        window_event_listener(ev::beforeunload, move |event| {
            stash_all();
            if DRAFTS.with_borrow(|drafts| drafts.values().any(Draft::has_unsaved_edits)) {
                event.prevent_default();
            }
        });
    });
}
