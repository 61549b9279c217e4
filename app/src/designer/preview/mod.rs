//! Preview: the engine runs a few records through the pipeline, and answers this browser directly.

mod detected;
mod lines;
mod records;
mod trial;

use std::sync::Arc;

use icondata_lu::{LuChevronLeft, LuChevronRight, LuEye, LuInbox, LuRefreshCw};
use leptos::prelude::*;
use millrace_model::{Feed, Graph, Stage, Verdict};
use millrace_protocol::{Counts, DEFAULT_PREVIEW_RECORDS, MAX_PREVIEW_RECORDS, PreviewRequest};
use records::{Lens, Records};
use trial::Trial;

use super::authoring::Authoring;
use super::dock::{DockHeader, StageHeading};
use super::editor::{Editor, Panel};
use super::issues::IssueList;
use crate::api::{self, Error, Submission};
use crate::kit::{Banner, EmptyState, IconButton, Loading, Tone, format};

const RECORD_CHOICES: [u32; 4] = [DEFAULT_PREVIEW_RECORDS, 50, 200, MAX_PREVIEW_RECORDS];

#[derive(Clone, Copy)]
pub struct Previewer {
    pub request: Submission,
    outcome: RwSignal<Option<api::Result<Arc<Trial>>>>,
    records: RwSignal<u32>,
    lens: Lens,
    editor: Editor,
    authoring: Authoring,
}

impl Previewer {
    pub fn new(editor: Editor, authoring: Authoring) -> Self {
        let (outcome, records) = (RwSignal::new(None), RwSignal::new(DEFAULT_PREVIEW_RECORDS));
        Self { request: Submission::default(), outcome, records, lens: Lens::default(), editor, authoring }
    }

    pub fn expect() -> Self {
        expect_context()
    }

    pub fn run(self) {
        let Ok(engine) = self.authoring.ready() else { return };
        let (document, catalog) = (self.editor.logic.get_untracked(), self.editor.catalog.get_untracked());
        let request = PreviewRequest { document: document.clone(), records: Some(self.records.get_untracked()) };
        let call = api::engine::preview(&engine, &request);
        self.editor.panel.set(Panel::Preview);
        self.request.run(async move { Ok(call.await) }, move |answer| {
            if let Err(error) = &answer {
                self.authoring.note_failure(error);
                error
                    .verdict()
                    .into_iter()
                    .for_each(|verdict| self.editor.add_findings(document.clone(), verdict.clone()));
            } else if self.editor.selected_stage.read_untracked().is_none() {
                self.editor.select_stage(untrack(|| self.stage_order()).into_iter().next());
            }
            self.outcome.set(Some(answer.map(|preview| Arc::new(Trial { document, catalog, preview }))));
        });
    }

    /// For the canvas, while the records are in view.
    pub fn counts(self) -> Option<Counts> {
        self.trial().filter(|_| self.editor.panel.get() == Panel::Preview).map(|trial| trial.counts())
    }

    fn trial(self) -> Option<Arc<Trial>> {
        self.outcome.get()?.ok()
    }

    fn stage_order(self) -> Vec<String> {
        let document = self.editor.logic.read();
        Graph::of(&document).order().into_iter().map(|at| document.stages[at].id.clone()).collect()
    }
}

#[component]
pub fn PreviewPanel() -> impl IntoView {
    let previewer = Previewer::expect();
    let order = Memo::new(move |_| previewer.stage_order());
    let stage = Memo::new(move |_| previewer.editor.selected_stage.get().or_else(|| order.read().first().cloned()));
    let step = move |icon, label: &'static str, by: isize| {
        let neighbour = move || {
            let (order, stage) = (order.read(), stage.get()?);
            order.get(order.iter().position(|id| *id == stage)?.checked_add_signed(by)?).cloned()
        };
        let disabled = Signal::derive(move || neighbour().is_none());
        view! { <IconButton icon label disabled on_click=move || previewer.editor.select_stage(neighbour()) /> }
    };
    let body = move || match (previewer.request.busy.get(), previewer.outcome.get()) {
        (true, _) => view! { <Loading label="The engine is reading records" /> }.into_any(),
        (false, None) => view! { <Invitation /> }.into_any(),
        (false, Some(Err(error))) => view! { <Refusal error /> }.into_any(),
        (false, Some(Ok(trial))) => view! { <StageRecords trial stage=stage.get().unwrap_or_default() /> }.into_any(),
    };
    view! {
        <DockHeader>
            <div class="stage-stepper">
                {step(LuChevronLeft, "Previous stage", -1)}{step(LuChevronRight, "Next stage", 1)}
            </div>
            {move || stage.get().map(|id| view! { <StageHeading id /> })}
            <Options />
        </DockHeader>
        <div class="dock-body preview" role="region" aria-label="Preview">{body}</div>
    }
}

#[component]
fn Options() -> impl IntoView {
    let previewer = Previewer::expect();
    let choice = move |count: u32| {
        view! {
            <option value=count prop:selected=move || previewer.records.get() == count>
                {format::plural(count as usize, "record")}
            </option>
        }
    };
    let choose = move |event| {
        previewer.records.set(event_target_value(&event).parse().unwrap_or(DEFAULT_PREVIEW_RECORDS));
        previewer.run();
    };
    let is_blocked = Signal::derive(move || previewer.authoring.ready().is_err() || previewer.request.busy.get());
    view! {
        <div class="preview-options">
            <label><input type="checkbox" bind:checked=previewer.lens.changes_only />"Changes only"</label>
            <label><input type="checkbox" bind:checked=previewer.lens.attributes />"Header attributes"</label>
            <select class="input" aria-label="Records to read" disabled=is_blocked on:change=choose>
                {RECORD_CHOICES.map(choice)}
            </select>
            <IconButton icon=LuRefreshCw label="Run again" disabled=is_blocked on_click=move || previewer.run() />
        </div>
    }
}

#[component]
fn Invitation() -> impl IntoView {
    let previewer = Previewer::expect();
    let obstacle = move || previewer.authoring.ready().err();
    view! {
        <EmptyState
            icon=LuEye
            title="See what each stage does to real records"
            text="The engine reads a few records and sends them straight to this browser. Nothing is written."
        >
            <button
                type="button"
                class="btn"
                title=obstacle
                disabled=move || obstacle().is_some()
                on:click=move |_| previewer.run()
            >
                "Run a preview"
            </button>
        </EmptyState>
    }
}

#[component]
fn Refusal(error: Error) -> impl IntoView {
    let blockers = error.verdict().map(|verdict| Verdict { warnings: Vec::new(), ..verdict.clone() });
    let issues = blockers.map(|verdict| view! { <IssueList verdict /> });
    let text = if issues.is_some() { "Mend these and run it again.".to_owned() } else { error.to_string() };
    view! {
        <div class="preview-notes">
            <Banner tone=Tone::Danger><p><strong>"The preview could not run. "</strong>{text}</p></Banner>
            {issues}
        </div>
    }
}

#[component]
fn StageRecords(trial: Arc<Trial>, stage: String) -> impl IntoView {
    let previewer = Previewer::expect();
    let failure = trial.preview.failure.as_ref().map(|failure| {
        let place = failure.stage.as_deref().and_then(|id| trial.document.stage(id)).map(Stage::title);
        let headline =
            place.map_or_else(|| "A run would stop. ".to_owned(), |title| format!("A run would stop at “{title}”. "));
        let reason = format!("{} ({})", failure.message, failure.code);
        view! { <Banner tone=Tone::Danger><p><strong>{headline}</strong>{reason}</p></Banner> }
    });
    let discarded = trial.preview.stages.get(&stage).map(|seen| seen.discarded as usize).filter(|&count| count > 0);
    let discarded = discarded.map(|count| {
        view! {
            <Banner tone=Tone::Warning>
                <p>"This stage's error policy discarded "{format::plural(count, "record")}"."</p>
            </Banner>
        }
    });
    let inputs = trial.document.stage(&stage).map(|stage| stage.inputs.clone()).unwrap_or_default();
    let read = trial.preview.stages.get(&stage).filter(|_| inputs.is_empty());
    let detected = detected::findings(read.into_iter().flat_map(|seen| seen.outputs.iter().flatten()));
    let detected = detected.into_iter().map(|line| view! { <p class="detected">"Detected: "{line}</p> }).collect_view();
    let nothing = |text: &'static str| view! { <EmptyState icon=LuInbox title="No records here" text /> }.into_any();
    let records = match trial.passages(&stage) {
        Some(passages) if !passages.is_empty() => view! { <Records passages lens=previewer.lens /> }.into_any(),
        Some(_) if inputs.is_empty() => {
            nothing("The origin gave no records. Check its settings, and that there is data to read.")
        }
        Some(_) if inputs == [Feed::Stop.port()] => {
            nothing("The stop event comes at the end of a run, not in a preview.")
        }
        Some(_) => nothing("None of the previewed records came this way. Reading more of them may send some."),
        None => nothing("The preview did not reach this stage."),
    };
    view! {
        <div class="preview-notes">
            <Show when=move || *previewer.editor.logic.read() != trial.document>
                <Banner tone=Tone::Accent>
                    <p>"The pipeline has changed since this preview."</p>
                    <button
                        type="button"
                        class="btn small"
                        disabled=move || previewer.authoring.ready().is_err()
                        on:click=move |_| previewer.run()
                    >
                        "Update"
                    </button>
                </Banner>
            </Show>
            {failure}
            {discarded}
            {detected}
        </div>
        {records}
    }
}
