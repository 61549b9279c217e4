//! Creating and editing a sequence.

use icondata_lu::{LuArrowDown, LuArrowUp, LuPlus, LuTrash2, LuX};
use leptos::prelude::*;
use millrace_protocol::{MAX_SEQUENCE_MINUTES, Named, NewSequence, NewStep, Sequence, SequenceStep, StepJob, Subject};

use super::sequence_path;
use crate::api::{self, Live, Submission};
use crate::jobs::JobPicker;
use crate::kit::*;
use crate::page::use_go;

#[component]
pub fn SequenceDialog(edited: Option<Sequence>, on_close: Callback<()>) -> impl IntoView {
    let (live, go, submission) = (Live::expect(), use_go(), Submission::default());
    let (title, verb) = if edited.is_some() { ("Edit sequence", "Save") } else { ("New sequence", "Create") };
    let (id, name, limit, steps) = match edited {
        Some(Sequence { id, name, limit_minutes, steps, .. }) => (Some(id), name, limit_minutes, steps),
        None => (None, String::new(), None, vec![empty_step()]),
    };
    let [name, limit] = [name, limit.map(|minutes| minutes.to_string()).unwrap_or_default()].map(RwSignal::new);
    let editor =
        Editor { steps: RwSignal::new(steps), picking: RwSignal::new(id.is_none().then_some(0)), list: NodeRef::new() };
    let submit = move || {
        let step = |SequenceStep { jobs, ignore_error }| NewStep {
            jobs: jobs.into_iter().map(|part| part.job.id).collect(),
            ignore_error,
        };
        let steps = editor.steps.get().into_iter().map(step).collect();
        // The browser has checked that it is whole, but lets it be written as 1e2.
        let limit_minutes = limit.read().parse::<f64>().ok().map(|minutes| minutes as u32);
        let (sequence, is_new) = (NewSequence { name: name.get(), steps, limit_minutes }, id.is_none());
        submission.run(api::sequences::save(id.as_deref(), &sequence), move |saved| match is_new {
            true => go.run(sequence_path(&saved.id)),
            false => {
                live.refresh(Subject::Sequence);
                on_close.run(());
            }
        });
    };
    view! {
        <Dialog
            title
            description="The jobs of a step run side by side, once all of the step before have finished."
            wide=true
            on_close
            on_submit=submit
        >
            <div class="field-columns">
                <TextField label="Name" value=name required=true error=submission.field_error("name") />
                <NumberField
                    label="Time limit, in minutes"
                    value=limit
                    range=(1, MAX_SEQUENCE_MINUTES.into())
                    placeholder="None"
                    hint="A run that takes longer is stopped."
                    error=submission.field_error("limit_minutes")
                />
            </div>
            {editor.view()}
            <DialogActions on_cancel=on_close>
                <ErrorBanner message=submission.message() />
                <SubmitButton busy=submission.busy>{verb}</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

fn empty_step() -> SequenceStep {
    SequenceStep { jobs: Vec::new(), ignore_error: false }
}

#[derive(Clone, Copy)]
struct Editor {
    steps: RwSignal<Vec<SequenceStep>>,
    /// The index of the step that jobs are being added to.
    picking: RwSignal<Option<usize>>,
    list: NodeRef<leptos::html::Div>,
}

impl Editor {
    fn view(self) -> AnyView {
        let count = Memo::new(move |_| self.steps.read().len());
        let add = move || {
            self.steps.write().push(empty_step());
            self.pick_for(count.get() - 1);
        };
        view! {
            <div node_ref=self.list class="step-editor">
                {move || (0..count.get()).map(|index| untrack(|| self.step(index, count.get()))).collect_view()}
            </div>
            <div><Button icon=LuPlus label="Add step" on_click=add /></div>
        }
        .into_any()
    }

    fn step(self, index: usize, count: usize) -> AnyView {
        let step = move || self.steps.read().get(index).cloned().unwrap_or_else(empty_step);
        let swap = move |other: usize| {
            self.steps.write().swap(index, other);
            self.picking.set(None);
            self.focus(other, "header button:enabled");
        };
        let remove = move || {
            self.steps.write().remove(index);
            self.picking.set(None);
            self.focus(index.saturating_sub(1), ".add-job");
        };
        let chip = move |(place, part): (usize, StepJob)| {
            let take_out = move || {
                self.steps.write()[index].jobs.remove(place);
                self.focus(index, ".add-job, [type=search]");
            };
            let label = format!("Remove {}", part.job.name);
            view! { <li><span class="truncate">{part.job.name}</span><IconButton icon=LuX label on_click=take_out /></li> }
        };
        let pick = move |job: Named| {
            self.steps.write()[index].jobs.push(StepJob::pending(job));
            self.focus(index, "[type=search]");
        };
        let except = Signal::derive(move || step().jobs.into_iter().map(|part| part.job.id).collect::<Vec<_>>());
        let adder = move || match self.picking.get() == Some(index) {
            true => view! { <JobPicker label="Find a job to add" on_pick=pick except /> }.into_any(),
            false => view! {
                <button type="button" class="btn small add-job" on:click=move |_| self.pick_for(index)>
                    <Icon icon=LuPlus />"Add job"
                </button>
            }
            .into_any(),
        };
        let title = format!("Step {}", index + 1);
        view! {
            <div role="group" aria-label=title.clone()>
                <header>
                    <h3>{title.clone()}</h3>
                    <label class="tick" title="Go on to the next step even if a job here fails or is stopped">
                        <input
                            type="checkbox"
                            prop:checked=move || step().ignore_error
                            on:change=move |event| self.steps.write()[index].ignore_error = event_target_checked(&event)
                        />
                        "Ignore errors"
                    </label>
                    <IconButton icon=LuArrowUp label="Move up" disabled={index == 0} on_click=move || swap(index - 1) />
                    <IconButton icon=LuArrowDown label="Move down" disabled={index + 1 == count} on_click=move || swap(index + 1) />
                    <IconButton icon=LuTrash2 label="Remove step" disabled={count == 1} on_click=remove />
                </header>
                <ul class="step-jobs">{move || step().jobs.into_iter().enumerate().map(chip).collect_view()}</ul>
                {adder}
            </div>
        }
        .into_any()
    }

    fn pick_for(self, index: usize) {
        self.picking.set(Some(index));
        self.focus(index, "[type=search]");
    }

    fn focus(self, index: usize, control: &str) {
        focus_within(self.list, &format!(":scope > :nth-child({}) :is({control})", index + 1));
    }
}
