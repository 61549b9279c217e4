//! The text of the YAML view, and keeping it and the document in step. It outlives the panel, so no text is lost.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use leptos::ev;
use leptos::prelude::*;
use millrace_model::Pipeline;
use millrace_model::assist::yaml::{self, Refusal};

use crate::designer::editor::Editor;
use crate::kit::unique_id;

/// Keystrokes that follow each other more closely than this are read together.
const READ_AFTER: Duration = Duration::from_millis(150);
/// A pause this long ends a burst of typing, which is one step to undo.
const BURST_ENDS_AFTER: Duration = Duration::from_millis(1200);

thread_local! {
    /// By pipeline id.
    static LEFT: RefCell<HashMap<String, Left>> = RefCell::default();
}

/// A refused text that its author left, and the document that it started from.
type Left = (String, Refusal, Option<Pipeline>);

#[derive(Clone, Copy)]
pub struct Source {
    pub text: RwSignal<String>,
    /// Why the text is not the document.
    pub refusal: RwSignal<Option<Refusal>>,
    /// Names the burst of typing that is under way.
    burst: RwSignal<Option<String>>,
    /// The document that the text last described.
    described: StoredValue<Option<Pipeline>>,
    is_unread: StoredValue<bool>,
    keystrokes: StoredValue<u32>,
    editor: Editor,
}

impl Source {
    pub fn new(editor: Editor) -> Self {
        Self {
            text: RwSignal::default(),
            refusal: RwSignal::default(),
            burst: RwSignal::default(),
            described: StoredValue::default(),
            is_unread: StoredValue::default(),
            keystrokes: StoredValue::default(),
            editor,
        }
    }

    pub fn expect() -> Self {
        expect_context()
    }

    /// Has a refused text wait for the author's return, and the browser ask before it closes the page on one.
    pub fn keep_across_visits(self, id: String) {
        if let Some((text, refusal, described)) = LEFT.with_borrow_mut(|left| left.remove(&id)) {
            self.text.set(text);
            self.refusal.set(Some(refusal));
            self.described.set_value(described);
        }
        let guard = window_event_listener(ev::beforeunload, move |event| {
            if untrack(|| self.is_refused()) {
                event.prevent_default();
            }
        });
        on_cleanup(move || {
            guard.remove();
            if let Some(refusal) = self.refusal.try_get_untracked().flatten() {
                let kept = (self.text.get_untracked(), refusal, self.described.get_value());
                LEFT.with_borrow_mut(|left| left.insert(id, kept));
            }
        });
    }

    pub fn is_refused(self) -> bool {
        self.refusal.read().is_some()
    }

    /// Takes what the author has typed, and applies it in a moment.
    pub fn write(self, text: String) {
        self.text.set(text);
        self.is_unread.set_value(true);
        if self.burst.read_untracked().is_none() {
            self.burst.set(Some(unique_id("yaml")));
        }
        let keystroke = self.keystrokes.get_value().wrapping_add(1);
        self.keystrokes.set_value(keystroke);
        let if_latest = move |step: fn(Self)| {
            move || {
                if self.keystrokes.try_get_value() == Some(keystroke) {
                    step(self);
                }
            }
        };
        set_timeout(if_latest(Self::apply), READ_AFTER);
        set_timeout(if_latest(Self::end_burst), BURST_ENDS_AFTER);
    }

    /// Applies at once whatever is still waiting.
    pub fn end_burst(self) {
        if !self.burst.is_disposed() {
            self.apply();
            self.burst.set(None);
        }
    }

    /// The text that the document has come to need, unless the author is typing or has a text to mend.
    pub fn wanted(self) -> Option<String> {
        let (document, is_busy) = (self.editor.document.read(), self.burst.read().is_some() || self.is_refused());
        (!is_busy && self.described.read_value().as_ref() != Some(&*document)).then(|| document.to_yaml())
    }

    /// Notes that the text is now the document's own.
    pub fn show(self, text: String) {
        self.described.set_value(Some(self.editor.document.get_untracked()));
        self.text.set(text);
    }

    /// Gives up a text that was refused.
    pub fn discard(self) {
        self.described.set_value(None);
        self.refusal.set(None);
    }

    fn apply(self) {
        if !std::mem::take(&mut *self.is_unread.write_value()) {
            return;
        }
        let outcome = yaml::read(&self.text.read_untracked(), &self.editor.document.read_untracked());
        self.refusal.set(outcome.as_ref().err().cloned());
        let Ok(written) = outcome else { return };
        self.editor.edit_in_run(self.burst.get_untracked(), |document, catalog| {
            let earlier = self.described.read_value();
            *document = yaml::apply(document, earlier.as_ref().unwrap_or(document), &written, catalog);
        });
        self.described.set_value(Some(written));
    }
}
