//! A draft while its page is open: each edit is saved, and what others do to the pipeline is followed.

use std::time::Duration;

use futures_util::FutureExt;
use gloo_timers::future::sleep;
use leptos::prelude::*;
use leptos::task::{spawn_local, spawn_local_scoped_with_cancellation};
use millrace_protocol::{PipelineDetail, PipelineSummary};

use super::{Draft, Trouble};
use crate::api::{Call, Live};
use crate::designer::editor::Editor;
use crate::kit::Toasts;
use crate::local::is_local;

/// How often a change from elsewhere looks whether the author is still busy.
const PATIENCE: Duration = Duration::from_millis(300);

#[derive(Clone, PartialEq)]
pub enum SaveState {
    Saved,
    Saving,
    Unsaved(Trouble),
}

#[derive(Clone, Copy)]
pub struct Saver {
    pub state: Memo<SaveState>,
    pub summary: Memo<PipelineSummary>,
    /// Something that happened without the author, until they dismiss it.
    pub news: RwSignal<Option<String>>,
    draft: StoredValue<Draft>,
    editor: Editor,
    toasts: Toasts,
}

impl Saver {
    /// Works for as long as the calling component is mounted, and saves once more when it goes.
    pub fn new(draft: Draft, editor: Editor) -> Self {
        let (own, stored) = (draft.clone(), draft.stored.clone());
        // The one comparison of whole documents that saving makes for an edit.
        let state = Memo::new(move |_| match own.trouble.get() {
            Some(trouble) => SaveState::Unsaved(trouble),
            None if *own.document.read() == own.stored.read().document => SaveState::Saved,
            None => SaveState::Saving,
        });
        let is_recovered = std::mem::take(&mut *draft.stash.was_recovered.write_value()) && draft.has_unsaved_edits();
        let saver = Self {
            state,
            summary: Memo::new(move |_| stored.read().summary.clone()),
            news: RwSignal::new(is_recovered.then(|| RECOVERED.to_owned())),
            draft: StoredValue::new(draft.clone()),
            editor,
            toasts: Toasts::expect(),
        };

        Effect::new(move || saver.draft().catalog.set_value(editor.catalog.get()));
        Effect::new(move || {
            saver.draft().document.track();
            saver.draft().autosave();
        });
        // Undoing past someone else's save would overwrite it unseen.
        let forget_steps = move |_: &(), _: Option<&()>, _| editor.history.set(Default::default());
        Effect::watch(move || saver.draft().replaced.track(), forget_steps, false);
        let changes = Live::expect().about(draft.id());
        Effect::new(move || {
            changes.track();
            spawn_local_scoped_with_cancellation(saver.follow());
        });
        on_cleanup(move || spawn_local(save_on_leaving(draft, saver.toasts)));
        saver
    }

    pub fn expect() -> Self {
        expect_context()
    }

    pub fn pipeline_id(self) -> String {
        self.draft.read_value().id()
    }

    /// Whether it is one that an engine's Home shows while a job of the hub runs it there.
    pub fn is_controlled(self) -> bool {
        is_local() && !self.summary.read().has_draft
    }

    pub fn draft(self) -> Draft {
        self.draft.get_value()
    }

    /// Ends once the hub has every edit so far, with the revision that holds them.
    pub fn save(self) -> Call<i64> {
        let draft = self.draft();
        async move { draft.save().await }.boxed_local()
    }

    /// Whether the unsaved edits would survive a reload.
    pub fn is_stashed(self) -> bool {
        self.draft.read_value().stash.holds_edits.get()
    }

    async fn follow(self) {
        let draft = self.draft();
        while self.take_up(&draft).await == Some(false) {
            while self.is_author_busy() {
                sleep(PATIENCE).await;
            }
        }
    }

    /// Takes up what the hub holds. False means that it has to wait for the author.
    async fn take_up(self, draft: &Draft) -> Option<bool> {
        let _turn = draft.turn.lock().await;
        // A save that is due finds out for itself.
        if draft.has_unsaved_edits() && draft.refusal().is_none() {
            return None;
        }
        let Some(theirs) = draft.fetch().await.ok()? else {
            draft.set_trouble(Some(Trouble::Gone));
            return None;
        };
        let before = draft.stored.get_untracked();
        if before.revision != theirs.revision && !draft.has_unsaved_edits() {
            if before.document != theirs.document && self.is_author_busy() {
                return Some(false);
            }
            self.tell(&before, &theirs);
        }
        draft.reconcile(theirs);
        draft.autosave();
        Some(true)
    }

    /// An input keeps its own text while it has the caret, and a dialog acts on what its user last saw. Changing the
    /// document under either would have the author overwrite or publish something unseen.
    fn is_author_busy(self) -> bool {
        let has_caret = document().active_element().is_some_and(|active| active.matches(TEXT_INPUT) == Ok(true));
        let is_in_dialog = matches!(document().query_selector("dialog[open]"), Ok(Some(_)));
        !self.editor.read_only.get_untracked() && (is_in_dialog || (has_caret && document().has_focus() == Ok(true)))
    }

    fn tell(self, before: &PipelineDetail, now: &PipelineDetail) {
        if is_local() {
            return self.toasts.success("The file has changed, and was read again.");
        }
        let (old, new) = (&before.summary, &now.summary);
        let who = &new.updated_by;
        let is_newer = |published_at| old.published.as_ref().is_none_or(|known| known.published_at < published_at);
        let news = match (&new.published, old.has_draft, new.has_draft) {
            (Some(version), ..) if is_newer(version.published_at) => {
                format!("{} published v{}: {}", version.published_by, version.number, version.message)
            }
            (_, true, false) => format!("{who} deleted the draft. It can be restored from the trash."),
            (_, false, true) => format!("{who} started a draft, v{}-DRAFT.", now.next_number),
            _ if before.document == now.document => return,
            (_, true, true) => return self.toasts.success(format!("{who} changed the draft.")),
            (_, false, false) => format!("{who} deleted the version that was current."),
        };
        self.news.set(Some(news));
    }
}

const RECOVERED: &str = "Edits that had not been saved were recovered from this browser.";
const TEXT_INPUT: &str = ".dock :is(textarea, input:not([type=checkbox], [type=radio], [type=search]))";

async fn save_on_leaving(draft: Draft, toasts: Toasts) {
    draft.update_stash();
    if draft.has_unsaved_edits() && draft.save().await.is_err() {
        let name = draft.document.get_untracked().name;
        toasts.error(format!(
            "Your latest edits to “{name}” are not saved yet. They are kept for when you open it again."
        ));
    }
}
