//! The document being edited, what is selected in it and what is wrong with it. Every edit passes through here.

use std::collections::{HashMap, HashSet};
use std::mem::replace;
use std::sync::Arc;

use leptos::prelude::*;
use millrace_model::{Catalog, Issue, Pipeline, Stage, Verdict, validate};

use super::history::History;
use crate::canvas::Link;

/// What the dock under the canvas shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Panel {
    Properties,
    Preview,
    Monitor,
    Yaml,
}

/// What was last chosen. It may name things that an undo has taken away, and that a redo brings back.
#[derive(Clone, PartialEq)]
enum Selection {
    /// Stages of the document, or one of the expanded pipeline.
    Stages(Vec<String>),
    Link(Link),
}

#[derive(Clone, Copy)]
pub struct Editor {
    pub document: RwSignal<Pipeline>,
    /// The document without its layout: all that matters to validation and preview.
    pub logic: Memo<Pipeline>,
    /// The logic as an engine runs it, with each fragment's stages in place of its box.
    pub expanded: Memo<Pipeline>,
    pub catalog: Signal<Arc<Catalog>>,
    /// While this holds, no edit has any effect.
    pub read_only: Signal<bool>,
    /// What can be told without an engine. Unlike what an engine finds, none of it can be overridden.
    pub implicit_verdict: Memo<Verdict>,
    pub verdict: Memo<Verdict>,
    /// The ids of the selected stages of the document, in the order in which they were chosen.
    pub selected_stages: Memo<Vec<String>>,
    /// The id of the selected stage, while there is just one.
    pub selected_stage: Memo<Option<String>>,
    /// The expanded id of a selected stage inside a fragment. `selected_stage` is then its box.
    pub selected_inner: Memo<Option<String>>,
    pub selected_link: Memo<Option<Link>>,
    /// The boxes whose stages the canvas shows. This is no part of the document.
    pub open_boxes: RwSignal<Vec<String>>,
    pub panel: RwSignal<Panel>,
    /// An issue that the author has asked to be led to. The properties panel takes it.
    pub sought: RwSignal<Option<Issue>>,
    pub history: RwSignal<History>,
    selection: RwSignal<Selection>,
    /// By stage id.
    blockers: Memo<HashMap<Option<String>, Vec<Issue>>>,
    /// What an engine found, and the logic that it looked at.
    findings: RwSignal<Option<(Pipeline, Verdict)>>,
}

impl Editor {
    pub fn new(document: RwSignal<Pipeline>, catalog: Signal<Arc<Catalog>>, read_only: Signal<bool>) -> Self {
        let logic = Memo::new(move |_| Pipeline { layout: Default::default(), ..document.get() });
        let findings = RwSignal::new(None::<(Pipeline, Verdict)>);
        let implicit_verdict = Memo::new(move |_| validate(&logic.read(), &catalog.read()));
        let verdict = Memo::new(move |_| {
            let logic = logic.read();
            let mut verdict = implicit_verdict.get();
            if let Some((_, found)) = findings.read().as_ref().filter(|(judged, _)| *judged == *logic) {
                add_new(&mut verdict.issues, &found.issues);
                add_new(&mut verdict.unsupported, &found.unsupported);
                add_new(&mut verdict.warnings, &found.warnings);
            }
            verdict
        });
        // One engine's findings say nothing about the next.
        Effect::watch(move || catalog.track(), move |(), _, _| findings.set(None), false);

        let selection = RwSignal::new(Selection::Stages(Vec::new()));
        let selected_stages = Memo::new(move |_| selection.read().stages_in(&document.read()));
        Self {
            document,
            logic,
            expanded: Memo::new(move |_| logic.read().expanded(&catalog.read())),
            catalog,
            read_only,
            implicit_verdict,
            verdict,
            selected_stages,
            selected_stage: Memo::new(move |_| selected_stages.with(|ids| only(ids).cloned())),
            selected_inner: Memo::new(move |_| selection.read().inner_in(&document.read()).map(str::to_owned)),
            selected_link: Memo::new(move |_| selection.read().link_in(&document.read()).cloned()),
            open_boxes: RwSignal::default(),
            panel: RwSignal::new(Panel::Properties),
            sought: RwSignal::new(None),
            history: RwSignal::default(),
            selection,
            blockers: Memo::new(move |_| blockers_by_stage(&verdict.read())),
            findings,
        }
    }

    pub fn expect() -> Self {
        expect_context()
    }

    /// A document keeps its type of engine, so this never changes.
    pub fn is_set_based(self) -> bool {
        self.document.read_untracked().engine.is_set_based()
    }

    /// Makes one undoable step, unless `change` changes nothing.
    pub fn edit<T>(self, change: impl FnOnce(&mut Pipeline, &Catalog) -> T) -> T {
        self.edit_in_run(None, change)
    }

    /// Edits that follow each other with the same `run`, such as nudges of the same stages, are one step.
    pub fn edit_in_run<T>(self, run: Option<String>, change: impl FnOnce(&mut Pipeline, &Catalog) -> T) -> T {
        let mut document = self.document.get_untracked();
        let outcome = change(&mut document, &self.catalog.get_untracked());
        self.commit(document, run);
        outcome
    }

    fn commit(self, document: Pipeline, run: Option<String>) {
        if !self.read_only.get_untracked() && document != *self.document.read_untracked() {
            let before = replace(&mut *self.document.write(), document);
            self.history.write().record(before, run);
        }
    }

    pub fn edit_stage(self, id: &str, change: impl FnOnce(&mut Stage)) {
        self.edit(|document, _| document.stage_mut(id).map(change));
    }

    pub fn undo(self) {
        if !self.read_only.get_untracked() {
            self.history.write().undo(&mut self.document.write());
        }
    }

    pub fn redo(self) {
        if !self.read_only.get_untracked() {
            self.history.write().redo(&mut self.document.write());
        }
    }

    /// Takes the id of a stage of the document, or the expanded id of one inside a fragment.
    pub fn select_stage(self, id: Option<String>) {
        self.select_stages(id.into_iter().collect());
    }

    pub fn select_stages(self, ids: Vec<String>) {
        self.selection.set(Selection::Stages(ids));
    }

    pub fn select_link(self, link: Link) {
        self.selection.set(Selection::Link(link));
    }

    pub fn delete_selection(self) {
        let (stages, link) = (self.selected_stages.get_untracked(), self.selected_link.get_untracked());
        self.edit(|document, _| match link {
            Some(link) => document.unlink(&link.from, &link.to),
            None => stages.iter().for_each(|id| document.remove_stage(id)),
        });
        self.select_stage(None);
    }

    /// What blocks a run in this stage or, with no stage, in the pipeline's own settings.
    pub fn blockers_of(self, stage: Option<&str>) -> Vec<Issue> {
        self.blockers.read().get(&stage.map(str::to_owned)).cloned().unwrap_or_default()
    }

    /// Shows an engine's verdict beside the browser's own, until `judged` is edited.
    pub fn add_findings(self, judged: Pipeline, mut verdict: Verdict) {
        for issue in verdict.issues.iter_mut().chain(&mut verdict.unsupported).chain(&mut verdict.warnings) {
            *issue = judged.file_issue(issue.clone());
        }
        self.findings.set(Some((judged, verdict)));
    }

    pub fn forget_findings(self) {
        self.findings.set(None);
    }

    /// Leads the author to the issue's stage, tab and field.
    pub fn reveal(self, issue: Issue) {
        self.select_stage(issue.stage.clone());
        self.show_properties();
        self.sought.set(Some(issue));
    }

    pub fn show_properties(self) {
        // A preview has them beside its records.
        if self.panel.get_untracked() != Panel::Preview {
            self.panel.set(Panel::Properties);
        }
    }
}

impl Selection {
    fn stages_in(&self, document: &Pipeline) -> Vec<String> {
        let Self::Stages(ids) = self else { return Vec::new() };
        if let Some(holder) = self.inner_in(document).and_then(|inner| document.box_of(inner)) {
            return vec![holder.to_owned()];
        }
        let present: HashSet<_> = document.stages.iter().map(|stage| &stage.id).collect();
        ids.iter().filter(|id| present.contains(id)).cloned().collect()
    }

    fn inner_in(&self, document: &Pipeline) -> Option<&str> {
        let Self::Stages(ids) = self else { return None };
        only(ids).map(String::as_str).filter(|id| document.stage(id).is_none() && document.box_of(id).is_some())
    }

    fn link_in(&self, document: &Pipeline) -> Option<&Link> {
        let Self::Link(link) = self else { return None };
        document.stage(&link.to)?.inputs.contains(&link.from).then_some(link)
    }
}

fn only(ids: &[String]) -> Option<&String> {
    ids.first().filter(|_| ids.len() == 1)
}

fn blockers_by_stage(verdict: &Verdict) -> HashMap<Option<String>, Vec<Issue>> {
    let mut blockers = HashMap::<_, Vec<_>>::new();
    for issue in verdict.blockers() {
        blockers.entry(issue.stage.clone()).or_default().push(issue.clone());
    }
    blockers
}

fn add_new(known: &mut Vec<Issue>, found: &[Issue]) {
    for issue in found {
        if !known.contains(issue) {
            known.push(issue.clone());
        }
    }
}
