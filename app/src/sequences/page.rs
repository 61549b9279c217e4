//! One sequence's page: the progress of a run, its runs and its schedules.

use icondata_lu::{LuChevronRight, LuCompass};
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use millrace_protocol::{Named, ScheduleAction, Sequence, SequenceRun, SequenceStep, Subject};

use super::controls::{Controls, dialogs, status_pill};
use super::progress::Progress;
use super::runs::Runs;
use crate::api::{self, Live, Remote};
use crate::kit::*;
use crate::page::loaded;
use crate::schedules::SchedulesOf;

#[component]
pub fn SequencePage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id"));
    move || id.get().map(|id| untrack(|| load(id)))
}

fn load(id: String) -> AnyView {
    let live = Live::expect();
    let sequence = Remote::new(move || {
        live.track(Subject::Sequence);
        api::sequences::get(&id)
    });
    let missing = Memo::new(move |_| sequence.error.read().as_ref().is_some_and(|error| error.status() == Some(404)));
    // Counts change with no event.
    sequence.poll_while(move || !missing.get() && sequence.with(Sequence::is_active) == Some(true));
    let content = move || match missing.get() {
        true => view! {
            <EmptyState icon=LuCompass title="Sequence not found" text="It may have been deleted.">
                <a class="btn primary" href="/sequences">"Go to sequences"</a>
            </EmptyState>
        }
        .into_any(),
        false => loaded(sequence, details),
    };
    view! { <div class="page">{content}</div> }.into_any()
}

fn details(sequence: Memo<Sequence>) -> AnyView {
    let (task, Sequence { id, name, .. }) = (RwSignal::new(None), sequence.get());
    Effect::new(move || set_title(&sequence.read().name));
    // One of the past, until another run starts or the steps are edited.
    let chosen = RwSignal::new(None::<SequenceRun>);
    let present = Memo::new(move |_| sequence.with(|now| (now.run.as_ref().map(|run| run.number), now.steps.clone())));
    Effect::new(move || present.with(|_| chosen.set(None)));
    let shown = Memo::new(move |_| chosen.get().or_else(|| sequence.with(run_of_these_steps)));
    let facts = move || {
        let Sequence { steps, limit_minutes, .. } = sequence.get();
        let limit = limit_minutes.map(|minutes| format!("Time limit: {}", format::plural(minutes as usize, "minute")));
        view! { <span>{format::plural(steps.len(), "step")}</span>{limit.map(|limit| view! { <span>{limit}</span> })} }
    };
    view! {
        <header class="page-header">
            <div>
                <div class="title-line">
                    <a class="crumb" href="/sequences">"Sequences"</a>
                    <Icon icon=LuChevronRight />
                    <h1 class="truncate">{move || sequence.read().name.clone()}</h1>
                    <span role="status" aria-label="Sequence status">{move || status_pill(sequence.read().run.as_ref())}</span>
                </div>
                <p class="facts">{facts}</p>
            </div>
            <div class="row"><Controls sequence task /></div>
        </header>
        <Progress sequence run=shown />
        <section class="card">
            <SchedulesOf target=Named { id: id.clone(), name } start=ScheduleAction::StartSequence />
        </section>
        <Runs id shown chosen />
        {dialogs(task)}
    }
    .into_any()
}

/// The latest run, unless the steps have been edited since.
fn run_of_these_steps(sequence: &Sequence) -> Option<SequenceRun> {
    fn shape(step: &SequenceStep) -> (bool, Vec<&String>) {
        (step.ignore_error, step.jobs.iter().map(|part| &part.job.id).collect())
    }
    sequence.run.clone().filter(|run| run.steps.iter().map(shape).eq(sequence.steps.iter().map(shape)))
}
