//! Explicit validation, in which the engine looks at what each stage would read or write.

use leptos::prelude::*;
use millrace_protocol::ValidateRequest;

use crate::api::{self, Submission};
use crate::designer::authoring::Authoring;
use crate::designer::columns::Describer;
use crate::designer::editor::Editor;
use crate::kit::{Toasts, format};

#[derive(Clone, Copy)]
pub struct Validation {
    pub request: Submission,
    editor: Editor,
    authoring: Authoring,
    describer: Describer,
    toasts: Toasts,
}

impl Validation {
    pub fn new() -> Self {
        Self {
            request: Submission::default(),
            editor: Editor::expect(),
            authoring: Authoring::expect(),
            describer: Describer::expect(),
            toasts: Toasts::expect(),
        }
    }

    pub fn run(self) {
        let Ok(engine) = untrack(|| self.authoring.ready()) else { return };
        let document = self.editor.logic.get_untracked();
        let call = api::engine::validate(&engine, &ValidateRequest { document: document.clone() });
        self.request.run(async move { Ok(call.await) }, move |answer| match answer {
            Ok(verdict) => {
                let count = verdict.blockers().count();
                self.editor.add_findings(document, verdict);
                if count == 0 {
                    // What kept the columns away may have been mended in the back end.
                    self.describer.refresh();
                    return self.toasts.success("The engine found no issues.");
                }
                self.toasts.error(format!("The engine found {}.", format::plural(count, "issue")));
                let shown = self.editor.verdict.get_untracked();
                if let Some(first) = shown.blockers().min_by_key(|issue| issue.field.is_none()) {
                    self.editor.reveal(first.clone());
                }
            }
            Err(error) => {
                self.authoring.note_failure(&error);
                self.toasts.error(error);
            }
        });
    }
}
