//! Undo and redo, by whole documents.

use std::collections::VecDeque;
use std::mem::replace;

use millrace_model::Pipeline;

const MAX_STEPS: usize = 200;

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
