//! A sequence's steps from left to right, with how each job fares in a run.

use icondata_lu::LuArrowRight;
use leptos::prelude::*;
use millrace_protocol::{Sequence, SequenceRun, SequenceStatus, SequenceStep, StepJob, StepState};

use super::runs::{elapsed, starter};
use crate::jobs::job_path;
use crate::kit::*;

/// Without a `run`, it shows the steps as they are now.
#[component]
pub fn Progress(sequence: Memo<Sequence>, run: Memo<Option<SequenceRun>>) -> impl IntoView {
    // Cards are built anew only when this changes, so that a link keeps the focus while the counts move.
    let plan = Memo::new(move |_| {
        let current = sequence.get().steps;
        let mut plan = run.get().map_or(current, |run| run.steps);
        plan.iter_mut().flat_map(|step| &mut step.jobs).for_each(|part| *part = StepJob::pending(part.job.clone()));
        plan
    });
    let column = move |(index, step): (usize, SequenceStep)| {
        let card = move |(place, part): (usize, StepJob)| {
            let now = move || run.read().as_ref()?.steps.get(index)?.jobs.get(place).cloned();
            view! {
                <li class=move || now().map_or(Tone::Neutral, |part| look(part.state).0).class()>
                    <a href=job_path(&part.job.id)>{part.job.name}</a>
                    {move || now().map(standing)}
                </li>
            }
        };
        let title = format!("Step {}", index + 1);
        view! {
            <li aria-label=title.clone()>
                <header>
                    <h3>{title.clone()}</h3>
                    {step.ignore_error.then(|| view! { <Badge>"Ignores errors"</Badge> })}
                    <Icon icon=LuArrowRight />
                </header>
                <ul>{step.jobs.into_iter().enumerate().map(card).collect_view()}</ul>
            </li>
        }
        .into_any()
    };
    let heading = move || {
        match run.get() {
        None => view! { <h2>"Steps"</h2> }.into_any(),
        Some(run) => view! {
            <h2>"Run " {run.number.to_string()}</h2>
            <p class="facts">
                <span>"Started " {format::date_time(run.started_at)} " by " {starter(&run)}</span>
                <span>{elapsed(run.started_at, run.ended_at)}</span>
                {run.finish_by.filter(|_| run.ended_at.is_none()).map(|ms| view! { <span>"Time runs out " <Countdown ms /></span> })}
            </p>
        }
        .into_any(),
    }
    };
    let ending =
        Memo::new(move |_| run.with(|run| run.as_ref().and_then(|run| Some((run.status, run.reason.clone()?)))));
    let banner = move || {
        let (status, reason) = ending.get()?;
        let is_bad = matches!(status, SequenceStatus::Failed | SequenceStatus::TimedOut);
        Some(view! { <Banner tone=if is_bad { Tone::Danger } else { Tone::Neutral }><p>{reason}</p></Banner> })
    };
    view! {
        <section class="card sequence-progress" aria-label="Progress">
            <div class="card-header">{heading}</div>
            {banner}
            <ol class="sequence-steps">{move || plan.get().into_iter().enumerate().map(column).collect_view()}</ol>
        </section>
    }
    .into_any()
}

fn standing(part: StepJob) -> AnyView {
    let (tone, label) = look(part.state);
    let own_run = part.run.filter(|_| part.state != StepState::Waiting).map(|number| {
        let [input, output, error] = [part.records.input, part.records.output, part.records.error].map(format::count);
        let errors = if part.records.error > 0 { format!(", {error} to error") } else { String::new() };
        format!("Run {number}: {input} in, {output} out{errors}")
    });
    let waits = part.run.filter(|_| part.state == StepState::Waiting);
    let waits = waits.map(|number| format!("It was already active. It is started once its run {number} ends."));
    view! {
        <div class="spread">
            <StatusPill tone live=part.state.is_under_way()>{label}</StatusPill>
            <span class="detail">{part.started_at.map(|start| elapsed(start, part.ended_at))}</span>
        </div>
        <p class="detail">{own_run.or(waits)}</p>
        <p class="detail">{part.note}</p>
    }
    .into_any()
}

fn look(state: StepState) -> (Tone, &'static str) {
    match state {
        StepState::Pending => (Tone::Neutral, "Pending"),
        StepState::Waiting => (Tone::Warning, "Waiting"),
        StepState::Running => (Tone::Accent, "Running"),
        StepState::Finished => (Tone::Success, "Finished"),
        StepState::Failed => (Tone::Danger, "Failed"),
        StepState::Stopped => (Tone::Warning, "Stopped"),
        StepState::Skipped => (Tone::Neutral, "Not run"),
    }
}
