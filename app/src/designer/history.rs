//! Undo and redo, by whole documents.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::{replace, take};

use leptos::prelude::*;
use millrace_model::Pipeline;

const MAX_STEPS: usize = 200;

thread_local! {
    /// Of the working copy that was left last: its pipeline's id, its document then, and the steps that led there.
    static LEFT: RefCell<Option<(String, Pipeline, History)>> = RefCell::default();
}

/// Keeps the steps through a look at another version or page, as long as the document is the same afterwards.
pub fn keep_across_visits(id: String, document: RwSignal<Pipeline>, history: RwSignal<History>) {
    let is_as_left = |(own, left, _): &(String, Pipeline, History)| *own == id && *left == *document.read_untracked();
    if let Some((.., steps)) = LEFT.take().filter(is_as_left) {
        history.set(steps);
    }
    on_cleanup(move || {
        let left = document.try_get_untracked().zip(history.try_update_untracked(take));
        LEFT.set(left.map(|(document, steps)| (id, document, steps)));
    });
}

#[derive(Default)]
pub struct History {
    past: VecDeque<Pipeline>,
    future: Vec<Pipeline>,
    /// While a gesture lasts: whether its step is recorded yet.
    gesture: Option<bool>,
    /// The run that the latest edit belonged to.
    run: Option<String>,
}

impl History {
    /// Notes the document as it was before an edit, unless the edit goes on with a gesture or a run.
    pub fn record(&mut self, before: Pipeline, run: Option<String>) {
        self.future.clear();
        let continues_run = run.is_some() && run == self.run;
        self.run = run;
        if self.gesture.as_mut().is_some_and(|recorded| replace(recorded, true)) || continues_run {
            return;
        }
        if self.past.len() == MAX_STEPS {
            self.past.pop_front();
        }
        self.past.push_back(before);
    }

    /// Makes one step of all edits until [`Self::end_gesture`], such as the keystrokes in one input.
    pub fn begin_gesture(&mut self) {
        self.gesture = Some(false);
    }

    pub fn is_in_gesture(&self) -> bool {
        self.gesture.is_some()
    }

    pub fn end_gesture(&mut self) {
        self.gesture = None;
        self.run = None;
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self, document: &mut Pipeline) {
        self.end_gesture();
        self.future.extend(self.past.pop_back().map(|earlier| replace(document, earlier)));
    }

    pub fn redo(&mut self, document: &mut Pipeline) {
        self.end_gesture();
        self.past.extend(self.future.pop().map(|later| replace(document, later)));
    }
}
