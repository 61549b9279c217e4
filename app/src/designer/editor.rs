//! The document being edited, what is selected in it and what is wrong with it. Every edit passes through here.

use std::sync::Arc;

use leptos::prelude::*;
use millrace_model::{Catalog, Issue, Pipeline, Stage, Verdict, validate};

use super::history::History;
use crate::canvas::Part;

/// What the dock under the canvas shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Panel {
    Properties,
    Preview,
}

#[derive(Clone, Copy)]
pub struct Editor {
    pub document: RwSignal<Pipeline>,
    /// The document without its layout: all that matters to validation and preview.
    pub logic: Memo<Pipeline>,
    pub catalog: Signal<Arc<Catalog>>,
    pub verdict: Memo<Verdict>,
    pub selection: RwSignal<Option<Part>>,
    /// The id of the selected stage, while the document has it.
    pub selected_stage: Memo<Option<String>>,
    pub panel: RwSignal<Panel>,
    /// An issue that the author has asked to be led to. The properties panel takes it.
    pub sought: RwSignal<Option<Issue>>,
    pub history: RwSignal<History>,
    /// What an engine found, and the logic that it looked at.
    findings: RwSignal<Option<(Pipeline, Verdict)>>,
}

impl Editor {
    pub fn new(document: RwSignal<Pipeline>, catalog: Signal<Arc<Catalog>>) -> Self {
        let logic = Memo::new(move |_| Pipeline { layout: Default::default(), ..document.get() });
        let findings = RwSignal::new(None::<(Pipeline, Verdict)>);
        let verdict = Memo::new(move |_| {
            let logic = logic.read();
            let mut verdict = validate(&logic, &catalog.read());
            if let Some((_, found)) = findings.read().as_ref().filter(|(judged, _)| *judged == *logic) {
                add_new(&mut verdict.issues, &found.issues);
                add_new(&mut verdict.unsupported, &found.unsupported);
                add_new(&mut verdict.warnings, &found.warnings);
            }
            verdict
        });
        // One engine's findings say nothing about the next.
        Effect::watch(move || catalog.track(), move |(), _, _| findings.set(None), false);

        let selection = RwSignal::new(None);
        let selected_stage = Memo::new(move |_| match &*selection.read() {
            Some(Part::Stage(id)) => document.read().stage(id).map(|stage| stage.id.clone()),
            _ => None,
        });
        Self {
            document,
            logic,
            catalog,
            verdict,
            selection,
            selected_stage,
            panel: RwSignal::new(Panel::Properties),
            sought: RwSignal::new(None),
            history: RwSignal::default(),
            findings,
        }
    }

    pub fn expect() -> Self {
        expect_context()
    }

    /// Makes one undoable step, unless `change` changes nothing.
    pub fn edit<T>(self, change: impl FnOnce(&mut Pipeline, &Catalog) -> T) -> T {
        let mut document = self.document.get_untracked();
        let outcome = change(&mut document, &self.catalog.get_untracked());
        if document != *self.document.read_untracked() {
            let before = std::mem::replace(&mut *self.document.write(), document);
            self.history.write().record(before);
        }
        outcome
    }

    pub fn edit_stage(self, id: &str, change: impl FnOnce(&mut Stage)) {
        self.edit(|document, _| document.stage_mut(id).map(change));
    }

    pub fn undo(self) {
        self.history.write().undo(&mut self.document.write());
    }

    pub fn redo(self) {
        self.history.write().redo(&mut self.document.write());
    }

    pub fn select_stage(self, id: Option<String>) {
        self.selection.set(id.map(Part::Stage));
    }

    pub fn delete_selection(self) {
        match self.selection.get_untracked() {
            Some(Part::Stage(id)) => self.edit(|document, _| document.remove_stage(&id)),
            Some(Part::Link(link)) => self.edit(|document, _| document.unlink(&link.from, &link.to)),
            Some(Part::Output(_)) | None => {}
        }
        self.selection.set(None);
    }

    /// What blocks a run in this stage or, with no stage, in the pipeline's own settings.
    pub fn blockers_of(self, stage: Option<&str>) -> Vec<Issue> {
        self.verdict.read().blockers().filter(|issue| issue.stage.as_deref() == stage).cloned().collect()
    }

    /// Shows an engine's verdict beside the browser's own, until `judged` is edited.
    pub fn add_findings(self, judged: Pipeline, verdict: Verdict) {
        self.findings.set(Some((judged, verdict)));
    }

    /// Leads the author to the issue's stage, tab and field.
    pub fn reveal(self, issue: Issue) {
        self.select_stage(issue.stage.clone());
        self.panel.set(Panel::Properties);
        self.sought.set(Some(issue));
    }
}

fn add_new(known: &mut Vec<Issue>, found: &[Issue]) {
    for issue in found {
        if !known.contains(issue) {
            known.push(issue.clone());
        }
    }
}
