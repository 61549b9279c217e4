//! Creating and editing a schedule.

use leptos::prelude::*;
use millrace_protocol::{MAX_MISSED_TRIGGERS, MissedPolicy, Named, NewSchedule, Schedule, ScheduleAction, Subject};

use super::timing::timing_fields;
use super::{Purpose, target_field};
use crate::api::{self, Live, Submission};
use crate::kit::*;

const ACTIONS: [(ScheduleAction, &str); 6] = [
    (ScheduleAction::StartJob, "Start a job"),
    (ScheduleAction::StopJob, "Stop a job"),
    (ScheduleAction::UpgradeJob, "Upgrade a job"),
    (ScheduleAction::StartSequence, "Start a sequence"),
    (ScheduleAction::StopSequence, "Stop a sequence"),
    (ScheduleAction::GenerateReport, "Generate a report"),
];
const POLICIES: [(MissedPolicy, &str); 3] = [
    (MissedPolicy::Ignore, "Ignore them"),
    (MissedPolicy::RunOnce, "Run once"),
    (MissedPolicy::RunAll, "Run them all"),
];

#[component]
pub fn ScheduleDialog(purpose: Purpose, edited: Option<Schedule>, on_close: Callback<()>) -> impl IntoView {
    let (live, toasts, submission) = (Live::expect(), Toasts::expect(), Submission::default());
    let (action, action_field) = choice("Action", &ACTIONS, purpose.0);
    let (missed, missed_field) =
        choice("Missed triggers", &POLICIES, edited.as_ref().map(|edited| edited.missed).unwrap_or_default());
    let name = RwSignal::new(edited.as_ref().map(|edited| edited.name.clone()).unwrap_or_default());
    let (timing, timing_fields) = timing_fields(edited.as_ref().map(|edited| edited.timing.clone()));
    let subject = Memo::new(move |_| action.get().subject());
    let [job, sequence, report] = [Subject::Job, Subject::Sequence, Subject::Report]
        .map(|kind| RwSignal::new(purpose.1.clone().filter(|_| purpose.0.subject() == kind)));
    let chosen = move || match subject.get() {
        Subject::Sequence => sequence,
        Subject::Report => report,
        _ => job,
    };
    let target = move || chosen().get();

    // The name follows the action and its target until the user writes another.
    Effect::new(move |suggested: Option<String>| {
        let verb = action.get().verb();
        let suggestion = target().map(|target| format!("{verb} {}", target.name)).unwrap_or_default();
        if name.get_untracked() == suggested.unwrap_or_default() {
            name.set(suggestion.clone());
        }
        suggestion
    });

    // A refusal is out of date once the timing changes, and the forecast says what is wrong now.
    Effect::new(move || timing.with(|_| submission.error.set(None)));

    let (title, verb, description) = match &edited {
        Some(edited) => {
            ("Edit schedule", "Save", format!("It acts as {}, and as you once you save it.", edited.runs_as))
        }
        None => ("New schedule", "Create", "It acts as you, until it is paused or deleted.".to_owned()),
    };
    let id = edited.map(|edited| edited.id);
    let submit = move || {
        let Some(Named { id: target, .. }) = target() else { return };
        let schedule =
            NewSchedule { name: name.get(), action: action.get(), target, timing: timing.get(), missed: missed.get() };
        submission.run(api::schedules::save(id.as_deref(), &schedule), move |saved| {
            let next = saved.next.map(|next| format!(" It fires next on {}.", next.local)).unwrap_or_default();
            toasts.success(format!("“{}” is saved.{next}", saved.name));
            live.refresh(Subject::Schedule);
            on_close.run(());
        });
    };
    view! {
        <Dialog title description wide=true on_close on_submit=submit>
            <div class="schedule-form">
                <div class="stack">
                    {action_field}
                    {move || target_field(subject.get(), chosen())}
                    <TextField label="Name" value=name required=true error=submission.field_error("name") />
                    <div class="field">{missed_field}<p class="field-note">{move || policy_note(missed.get())}</p></div>
                </div>
                {timing_fields}
            </div>
            <DialogActions on_cancel=on_close>
                <ErrorBanner message=submission.message() />
                <SubmitButton busy=submission.busy disabled=Signal::derive(move || target().is_none())>{verb}</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

/// A list to choose one of `options` from, and what is chosen.
pub fn choice<T: Copy + PartialEq + Send + Sync>(
    label: &'static str,
    options: &'static [(T, &'static str)],
    first: T,
) -> (Signal<T>, AnyView) {
    let words = options.iter().find(|(option, _)| *option == first).map_or("", |(_, words)| words);
    let value = RwSignal::new(words.to_owned());
    let chosen = move || options.iter().find(|(_, words)| *value.read() == *words).map_or(first, |(option, _)| *option);
    let options: Vec<_> = options.iter().map(|(_, words)| ((*words).to_owned(), (*words).to_owned())).collect();
    (Signal::derive(chosen), view! { <SelectField label value options /> }.into_any())
}

fn policy_note(policy: MissedPolicy) -> String {
    let effect = match policy {
        MissedPolicy::Ignore => "are only noted in its history".to_owned(),
        MissedPolicy::RunOnce => "are made up for by one late firing".to_owned(),
        MissedPolicy::RunAll => format!("fire late, one run after another, up to the last {MAX_MISSED_TRIGGERS}"),
    };
    format!("Triggers that fall while it is paused, or the hub is down, {effect}.")
}
