//! Preview: the engine runs a few records through the pipeline, and answers this browser directly.
//!
//! [`Previewer`] decides when to ask, an [`attempt::Attempt`] asks, and the [`trial::Trial`] that comes of it is what the
//! panel shows.

mod attempt;
mod card;
mod configuration;
mod configure;
mod control;
mod detected;
mod edit_dialog;
mod edits;
mod keeping;
mod lines;
mod list;
mod notes;
mod panel;
mod passage;
mod records;
mod rows;
mod running;
mod snapshots;
mod subject;
mod table;
mod trial;
mod values;

use std::sync::Arc;

use attempt::{Fault, Reading};
pub use card::RecordCard;
use configuration::{Configuration, Source};
pub use control::PreviewControl;
use edits::Edits;
use leptos::prelude::*;
use millrace_model::{EngineType, PipelineKind, Port};
use millrace_protocol::{Counts, Snapshot};
pub use panel::PreviewPanel;
use records::Lens;
use running::{Occasion, Pending, Run};
use subject::Subject;
use trial::{Provenance, Trial, fields_of};

use super::authoring::Authoring;
use super::editor::{Editor, Panel};
use crate::people::Me;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Closed,
    /// It follows the pipeline.
    Live,
    /// It shows a snapshot as that was captured.
    Captured,
}

#[derive(Clone, Copy)]
pub struct Previewer {
    editor: Editor,
    authoring: Authoring,
    me: Me,
    pipeline_id: StoredValue<String>,
    configuration: RwSignal<Configuration>,
    is_configuring: RwSignal<bool>,
    mode: RwSignal<Mode>,
    /// The last good result. It outlasts a fault, and closing, since completions come from it.
    trial: RwSignal<Option<Arc<Trial>>>,
    fault: RwSignal<Option<Fault>>,
    edits: RwSignal<Edits>,
    lens: Lens,
    reading: StoredValue<Option<Arc<Reading>>>,
    pending: RwSignal<Option<Pending>>,
    attempts: StoredValue<u64>,
    /// What the latest attempt was of.
    attempted: StoredValue<Option<Occasion>>,
}

impl Previewer {
    pub fn new(editor: Editor, authoring: Authoring, pipeline_id: String) -> Self {
        let previewer = Self {
            editor,
            authoring,
            me: Me::expect(),
            configuration: RwSignal::new(Configuration::recall(&pipeline_id)),
            pipeline_id: StoredValue::new(pipeline_id),
            is_configuring: RwSignal::default(),
            mode: RwSignal::new(Mode::Closed),
            trial: RwSignal::default(),
            fault: RwSignal::default(),
            edits: RwSignal::default(),
            lens: Lens::default(),
            reading: StoredValue::default(),
            pending: RwSignal::default(),
            attempts: StoredValue::default(),
            attempted: StoredValue::default(),
        };
        previewer.follow_changes();
        previewer
    }

    pub fn expect() -> Self {
        expect_context()
    }

    pub fn is_open(self) -> bool {
        self.mode.get() != Mode::Closed
    }

    /// Reads the source and shows the result, with the remembered configuration.
    pub fn start(self) {
        self.open(Run::Reading);
    }

    pub fn close(self) {
        self.enter(Mode::Closed);
        if self.editor.panel.get_untracked() == Panel::Preview {
            self.editor.panel.set(Panel::Properties);
        }
    }

    pub fn open_snapshot(self, Snapshot { info, document, preview }: Snapshot) {
        let subject = Subject::new(document, self.editor.catalog.get_untracked(), false);
        self.enter(Mode::Captured);
        self.trial.set(Some(Arc::new(Trial::new(subject, preview, Provenance::Captured(info)))));
        self.editor.panel.set(Panel::Preview);
    }

    /// For the canvas, while the preview is open.
    pub fn counts(self) -> Option<Counts> {
        // Each set-based stage is sampled by itself, so the sizes would not add up.
        self.shown().filter(|_| !self.editor.is_set_based()).map(|trial| trial.counts())
    }

    /// The paths and types that the last preview saw on the way to this stage, which may be newer than that preview.
    pub fn fields_entering(self, stage: &str) -> Vec<(String, String)> {
        let Some(trial) = self.trial.get() else { return Vec::new() };
        let expanded = self.editor.expanded.get();
        // A fragment's open input is linked only in the flow, to the test origin.
        let known = expanded.stage(stage).filter(|own| !own.inputs.is_empty()).or(trial.subject.flow().stage(stage));
        known.map(|stage| fields_of(trial.entering(stage, |_| true))).unwrap_or_default()
    }

    pub fn fields_on(self, port: &Port) -> Vec<(String, String)> {
        let Some(trial) = self.trial.get() else { return Vec::new() };
        let port = trial.subject.document.resolve_port(&trial.subject.catalog, port);
        fields_of(trial.leaving(&port).iter().map(|(_, record)| record))
    }

    fn shown(self) -> Option<Arc<Trial>> {
        self.trial.get().filter(|_| self.is_open())
    }

    /// Why the author cannot ask for a run now.
    fn obstacle(self) -> Signal<Option<&'static str>> {
        let writing = move || self.is_writing().then_some("The preview is writing to the destinations");
        let turned_off = move || {
            let engine_type = self.editor.logic.read().engine;
            (!self.me.0.read().preview.include(engine_type)).then_some(match engine_type {
                EngineType::Snowflake => "Your organization has turned Snowpark preview off",
                _ => "Your organization has turned data preview off",
            })
        };
        let unfed = move || {
            let document = self.editor.logic.read();
            let is_unfed = document.engine.is_set_based()
                && document.kind == PipelineKind::Fragment
                && document.open_inputs(&self.editor.catalog.read()).next().is_some();
            is_unfed.then_some("This fragment has an open input. Preview it in a pipeline that uses it")
        };
        Signal::derive(move || turned_off().or_else(unfed).or_else(|| self.authoring.ready().err()).or_else(writing))
    }

    fn is_writing(self) -> bool {
        self.pending.read().as_ref().is_some_and(|pending| pending.writes)
    }

    fn configure(self, configuration: Configuration, run: Run) {
        if configuration.source != self.configuration.read_untracked().source {
            self.edits.set(Edits::default());
        }
        configuration.remember(&self.pipeline_id.read_value());
        self.configuration.set(configuration);
        self.open(run);
    }

    fn use_source(self, source: Source) {
        self.configure(Configuration { source, ..self.configuration.get_untracked() }, Run::Reading);
    }

    fn run_with_changes(self) {
        self.run(Run::Reusing);
    }

    fn revert_changes(self) {
        self.edits.set(Edits::default());
        self.run(Run::Reusing);
    }

    fn open(self, run: Run) {
        if self.mode.get_untracked() != Mode::Live {
            self.enter(Mode::Live);
            self.trial.set(None);
        }
        self.editor.panel.set(Panel::Preview);
        self.run(run);
    }

    fn enter(self, mode: Mode) {
        self.mode.set(mode);
        self.pending.set(None);
        self.fault.set(None);
        self.edits.set(Edits::default());
        self.lens.editing.set(None);
        self.reading.set_value(None);
    }
}
