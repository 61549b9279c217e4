//! A schedule's past triggers, and what came of each.

use leptos::prelude::*;
use millrace_protocol::{ScheduleTrigger, Subject, TriggerOutcome, TriggerQuery};

use crate::api::{self, Live, Remote};
use crate::kit::*;
use crate::page::{Window, table};

const COLUMNS: &[(&str, &str)] = &[("Due, in your time", ""), ("Outcome", ""), ("Details", "")];

#[component]
pub fn HistoryDialog(id: String, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (live, window) = (Live::expect(), Window::default());
    let triggers = Remote::new(move || {
        live.track(Subject::Schedule);
        let (schedule, limit) = (Some(id.clone()), Some(window.size()));
        api::schedules::triggers(&TriggerQuery { schedule, limit, ..TriggerQuery::default() })
    });
    let content = move || {
        let Some(page) = triggers.value.get() else {
            return triggers.error.read().is_none().then(|| view! { <Loading /> }).into_any();
        };
        let Some(name) = page.items.first().map(|newest| newest.schedule.name.clone()) else {
            return view! { <p class="none-yet muted">"Its first time has not come yet."</p> }.into_any();
        };
        let rows = page.items.into_iter().map(row).collect_view().into_any();
        view! { <h3>{name}</h3>{table("Triggers", COLUMNS, rows)} }.into_any()
    };
    view! {
        <Dialog title="Schedule history" wide=true on_close>
            <ErrorBanner message=triggers.message() on_retry=move || triggers.reload() />
            <div class="trigger-history" role="group" aria-label="History" tabindex="0">
                {content}
                {window.more(Signal::derive(move || triggers.with(|page| page.total).unwrap_or(0)))}
            </div>
            <DialogDone on_close />
        </Dialog>
    }
    .into_any()
}

fn row(trigger: ScheduleTrigger) -> AnyView {
    view! {
        <tr>
            <td><time>{format::date_time(trigger.due_at)}</time></td>
            <td>{trigger_pill(trigger.outcome)}</td>
            <td class="prose">{trigger.message}</td>
        </tr>
    }
    .into_any()
}

pub fn trigger_pill(outcome: TriggerOutcome) -> AnyView {
    let (tone, label) = match outcome {
        TriggerOutcome::Done => (Tone::Success, "Done"),
        TriggerOutcome::Skipped => (Tone::Neutral, "Skipped"),
        TriggerOutcome::Missed => (Tone::Warning, "Missed"),
        TriggerOutcome::Failed => (Tone::Danger, "Failed"),
        TriggerOutcome::Waiting => (Tone::Accent, "Waiting"),
    };
    view! { <StatusPill tone>{label}</StatusPill> }.into_any()
}
