//! The preview's panel: one stage, fragment or link at a time.

use std::sync::Arc;

use icondata_lu::{LuChevronLeft, LuChevronRight, LuEye, LuMoveRight, LuRefreshCw, LuTable, LuX};
use leptos::prelude::*;

use super::edit_dialog::EditDialog;
use super::keeping::SaveAsTest;
use super::notes::{FocusNotes, Refusal, Standing};
use super::passage::{Focus, Passage};
use super::records::Records;
use super::rows::sample_rows;
use super::trial::Trial;
use super::{Mode, Previewer};
use crate::canvas::{Face, StageIcon};
use crate::designer::commands::{Command, Commands};
use crate::designer::forms;
use crate::designer::rules::link_name;
use crate::kit::{EmptyState, Icon, IconButton, Loading};

#[component]
pub fn PreviewPanel() -> impl IntoView {
    let previewer = Previewer::expect();
    let (stepper, obstacle) = (Stepper::new(previewer), previewer.obstacle());
    let has_result = Memo::new(move |_| previewer.shown().is_some());
    let body = move || match (has_result.get(), previewer.is_open()) {
        (true, _) => view! { <Standing /><Outcome focus=stepper.focus /> }.into_any(),
        (false, true) => view! { <Waiting /> }.into_any(),
        (false, false) => view! { <Invitation /> }.into_any(),
    };
    let close = move || {
        focus_on(".preview-control > button");
        previewer.close();
    };
    let is_busy = move || previewer.pending.read().is_some();
    let is_blocked = Signal::derive(move || obstacle.read().is_some());
    view! {
        <section class="preview" aria-label="Preview" aria-busy=move || is_busy().to_string()>
            <header class="dock-header">
                <div class="stage-stepper">
                    {stepper.button(LuChevronLeft, "Previous stage", "Alt+PageUp", -1)}
                    {stepper.button(LuChevronRight, "Next stage", "Alt+PageDown", 1)}
                </div>
                {move || heading(previewer.shown().zip(stepper.focus.get()))}
                <div class="preview-actions">
                    <Show when=move || previewer.is_open() && !previewer.editor.is_set_based()><SaveAsTest /></Show>
                    <Show when=move || previewer.mode.get() == Mode::Live>
                        <IconButton icon=LuRefreshCw label="Refresh" disabled=is_blocked on_click=move || previewer.start() />
                    </Show>
                    <Show when=move || previewer.is_open()>
                        <IconButton icon=LuX label="Close Preview" on_click=close />
                    </Show>
                </div>
            </header>
            {body}
        </section>
    }
    .into_any()
}

/// Keeps the keyboard's place when the control that has it is about to go.
pub fn focus_on(selector: &str) {
    document().query_selector(selector).ok().flatten().and_then(forms::focus);
}

/// The focus follows the canvas's selection. It can also rest where the canvas cannot: on a fragment's test origin, on
/// a stage that only a snapshot has, and on the last stage chosen while the pipeline's own properties are edited.
#[derive(Clone, Copy)]
struct Stepper {
    previewer: Previewer,
    chosen: RwSignal<Option<Focus>>,
    focus: Memo<Option<Focus>>,
    steps: Memo<Vec<String>>,
}

impl Stepper {
    fn new(previewer: Previewer) -> Self {
        let editor = previewer.editor;
        let selected = Memo::new(move |_| {
            let stage = editor.selected_inner.get().or(editor.selected_stage.get());
            editor.selected_link.get().map(Focus::Link).or(stage.map(Focus::Stage))
        });
        let chosen = RwSignal::new(selected.get_untracked());
        Effect::new(move |_| selected.get().map(|focus| chosen.set(Some(focus))));
        let steps = Memo::new(move |_| {
            previewer.shown().map(|trial| trial.subject.steps(&editor.open_boxes.read())).unwrap_or_default()
        });
        let focus = Memo::new(move |_| {
            let (trial, first, selected) = (previewer.shown()?, steps.read().first().cloned(), selected.get());
            let is_known = |focus: &Focus| match focus {
                Focus::Stage(id) => trial.subject.stage(id).is_some(),
                Focus::Link(link) => trial.subject.stage(&link.to).is_some(),
            };
            chosen.get().filter(|focus| is_known(focus) || selected.as_ref() == Some(focus)).or(first.map(Focus::Stage))
        });
        Self { previewer, chosen, focus, steps }
    }

    fn neighbour(self, by: isize) -> Option<String> {
        let (trial, steps) = (self.previewer.shown()?, self.steps.get());
        let (id, by) = match self.focus.get()? {
            Focus::Stage(id) => (id, by),
            Focus::Link(link) if by < 0 => (link.from.stage, 0),
            Focus::Link(link) => (link.to, 0),
        };
        // An open box is no step, and nor is a stage inside a closed one.
        let holder = |id: &str| trial.subject.document.box_of(id).map(str::to_owned);
        let is_near = |step: &String| holder(step).as_ref() == Some(&id) || holder(&id).as_ref() == Some(step);
        let at = steps.iter().position(|step| *step == id).or_else(|| steps.iter().position(is_near))?;
        steps.get(at.checked_add_signed(by)?).cloned()
    }

    fn button(self, icon: icondata_core::Icon, label: &'static str, keys: &'static str, by: isize) -> AnyView {
        let neighbour = Memo::new(move |_| self.neighbour(by));
        let step = move || {
            let id = neighbour.get_untracked();
            self.chosen.set(id.clone().map(Focus::Stage));
            self.previewer.editor.select_stage(id);
        };
        let obstacle = Signal::derive(move || neighbour.read().is_none().then_some("There is no stage that way"));
        Commands::expect().add(Command::new(format!("Preview: {label}"), icon, step).keys(keys).unless(obstacle));
        let disabled = Signal::derive(move || obstacle.read().is_some());
        view! { <IconButton icon label disabled on_click=step /> }.into_any()
    }
}

fn heading(shown: Option<(Arc<Trial>, Focus)>) -> AnyView {
    let (icon, title, note) = match &shown {
        Some((trial, Focus::Link(link))) => (None, link_name(link, &trial.subject.document), None),
        Some((trial, Focus::Stage(id))) if let Some(stage) = trial.subject.stage(id) => {
            let Face { title, role, icon, label, .. } = Face::of(stage, &trial.subject.catalog);
            let icon = Some(view! { <StageIcon shapes=icon role /> }.into_any());
            match trial.subject.reads_test_origin() && trial.subject.origin() == Some(stage) {
                true => (icon, "Test origin".to_owned(), Some(label)),
                false => (icon, title, None),
            }
        }
        _ => (None, "Preview".to_owned(), None),
    };
    let plain = if matches!(shown, Some((_, Focus::Link(_)))) { LuMoveRight } else { LuEye };
    view! {
        {icon.unwrap_or_else(|| view! { <span class="stage-icon"><Icon icon=plain /></span> }.into_any())}
        <h2 class="truncate" title=title.clone()>{title.clone()}</h2>
        {note.map(|note| view! { <span class="muted truncate">{note}</span> })}
    }
    .into_any()
}

#[component]
fn Outcome(focus: Memo<Option<Focus>>) -> impl IntoView {
    let previewer = Previewer::expect();
    if previewer.editor.is_set_based() {
        return sample_rows(focus);
    }
    let lens = previewer.lens;
    Commands::expect().add(Command::new("Preview: Switch List and Table View", LuTable, move || {
        lens.as_table.update(|on| *on = !*on)
    }));
    let records = move |focus: Focus| {
        let own = focus.clone();
        let passages = Memo::new(move |_| {
            previewer.shown().map(|trial| trial.passages(&own, &previewer.edits.read())).unwrap_or_default()
        });
        let is_empty = Memo::new(move |_| passages.read().is_empty());
        view! { <Records passages lens><FocusNotes focus is_empty /></Records> }
    };
    let dialog = move || {
        let Passage { label, output, key, .. } = lens.editing.get()?;
        let (record, key) = output.zip(key)?;
        Some(view! { <EditDialog label key record on_close=move || lens.editing.set(None) /> })
    };
    view! { <For each=move || focus.get() key=Clone::clone children=records />{dialog} }.into_any()
}

/// Before the first result.
#[component]
fn Waiting() -> impl IntoView {
    let previewer = Previewer::expect();
    move || match previewer.fault.get().filter(|_| previewer.pending.read().is_none()) {
        Some(fault) => view! { <div class="preview-body"><Refusal fault /></div> }.into_any(),
        None => view! { <Loading label="The engine is reading records" /> }.into_any(),
    }
}

#[component]
fn Invitation() -> impl IntoView {
    let previewer = Previewer::expect();
    let obstacle = previewer.obstacle();
    let is_blocked = move || obstacle.read().is_some();
    let text = match previewer.editor.is_set_based() {
        true => "The back end gives a few rows of each stage, which go straight to this browser. Nothing is written.",
        false => "The engine reads a few records and sends them straight to this browser. Nothing is written.",
    };
    view! {
        <div class="preview-body">
            <EmptyState icon=LuEye title="See what each stage does to real records" text>
                <button type="button" class="btn" title=obstacle disabled=is_blocked on:click=move |_| previewer.start()>
                    "Run a preview"
                </button>
            </EmptyState>
        </div>
    }
    .into_any()
}
