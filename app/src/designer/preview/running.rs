//! When the engine is asked: at once if the author asks, and after a pause if the pipeline changes.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_model::{Pipeline, PipelineKind};

use super::attempt::{Attempt, Basis, Fault};
use super::configuration::Source;
use super::subject::Subject;
use super::{Mode, Previewer};

/// How long the author must pause before the preview follows.
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq)]
pub enum Run {
    /// On the records already read, if they still are what the source would be asked for.
    Reusing,
    Reading,
    /// Only ever because the author said so, for this one run.
    Writing,
}

/// What a preview is of: the pipeline's logic, and the engine or why there is none.
pub type Occasion = (Pipeline, Result<String, &'static str>);

/// The attempt whose answer is awaited.
#[derive(Clone, PartialEq)]
pub struct Pending {
    number: u64,
    /// Present while it reads the source.
    reads: Option<Basis>,
    pub writes: bool,
}

impl Previewer {
    pub(super) fn follow_changes(self) {
        let wanted = Memo::new(move |_| {
            (self.mode.get() == Mode::Live).then(|| (self.occasion(), self.pending.read().is_some()))
        });
        Effect::new(move |_| {
            wanted.read().as_ref()?;
            let timer = set_timeout_with_handle(move || untrack(|| self.catch_up()), PAUSE).ok()?;
            on_cleanup(move || timer.clear());
            Some(())
        });
    }

    /// It waits for a read whose records will serve. The end of that, or of a write, brings it here again.
    fn catch_up(self) {
        if self.mode.get() != Mode::Live || *self.attempted.read_value() == Some(self.occasion()) {
            return;
        }
        let will_serve = |reads: &Basis| self.attempt().is_ok_and(|attempt| attempt.basis == *reads);
        if !self.pending.get().and_then(|pending| pending.reads).as_ref().is_some_and(will_serve) {
            self.run(Run::Reusing);
        }
    }

    fn occasion(self) -> Occasion {
        (Pipeline { rules: Vec::new(), tests: Vec::new(), ..self.editor.logic.get() }, self.authoring.ready())
    }

    fn attempt(self) -> Result<Attempt, Fault> {
        let (engine, configuration) = (self.authoring.ready().map_err(Fault::NoEngine)?, self.configuration.get());
        let wants_test_origin = configuration.source == Source::TestOrigin;
        let subject =
            Subject::new(self.editor.logic.get().without_tests(), self.editor.catalog.get(), wants_test_origin);
        Attempt::new(self.pipeline_id.get_value(), engine, subject, configuration)
    }

    /// It overtakes any attempt but one that writes.
    pub(super) fn run(self, run: Run) {
        if untrack(|| self.is_writing()) {
            return;
        }
        let document = self.editor.logic.get_untracked();
        self.attempted.set_value(Some(untrack(|| self.occasion())));
        let mut attempt = match untrack(|| self.attempt()) {
            Ok(attempt) => attempt,
            Err(fault) => return self.fail(fault, document),
        };
        attempt.reading = self.reading.get_value().filter(|read| run == Run::Reusing && read.basis == attempt.basis);
        (attempt.edits, attempt.writes) = (self.edits.get_untracked(), run == Run::Writing);

        *self.attempts.write_value() += 1;
        let (number, reads) = (self.attempts.get_value(), attempt.reading.is_none().then(|| attempt.basis.clone()));
        self.pending.set(Some(Pending { number, reads, writes: attempt.writes }));
        spawn_local(async move {
            let answer = attempt.perform().await;
            if self.pending.try_get_untracked().flatten().is_none_or(|pending| pending.number != number) {
                return;
            }
            match answer {
                Ok((trial, reading)) => {
                    self.reading.set_value(reading);
                    self.trial.set(Some(Arc::new(trial)));
                    // What refused the last try may have been mended on the engine, with no edit.
                    if self.fault.read_untracked().is_some() {
                        self.editor.forget_findings();
                    }
                    self.fault.set(None);
                    self.pending.set(None);
                }
                Err(fault) => self.fail(fault, document),
            }
        });
    }

    fn fail(self, fault: Fault, document: Pipeline) {
        if let Fault::Call(error) = &fault {
            self.authoring.note_failure(error);
            // What is wrong with the test origin must not stand in the way of a run.
            let is_of_pipeline = self.configuration.read_untracked().source != Source::TestOrigin
                && document.kind == PipelineKind::Pipeline;
            if let Some(verdict) = error.verdict().filter(|_| is_of_pipeline) {
                self.editor.add_findings(document, verdict.clone());
            }
        }
        self.fault.set(Some(fault));
        self.pending.set(None);
    }
}
