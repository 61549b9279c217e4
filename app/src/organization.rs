//! My Organization: the settings that hold for everyone in it.

use leptos::prelude::*;
use millrace_protocol::{OrganizationSettings, Subject};

use crate::api::{self, Live, Remote, Submission};
use crate::kit::{ErrorBanner, NumberField, SubmitButton, Toasts};
use crate::page::{PageHeader, loaded};

/// The settings, kept current.
pub fn use_settings() -> Remote<OrganizationSettings> {
    let live = Live::expect();
    Remote::new(move || {
        live.track(Subject::Organization);
        api::organization::settings()
    })
}

#[component]
pub fn OrganizationPage() -> impl IntoView {
    view! {
        <div class="page">
            <PageHeader title="My Organization" text="Settings that hold for everyone in the organization." />
            {loaded(use_settings(), |stored| view! { <SettingsCard stored /> }.into_any())}
        </div>
    }
    .into_any()
}

#[component]
fn SettingsCard(stored: Memo<OrganizationSettings>) -> impl IntoView {
    let (submission, toasts) = (Submission::default(), Toasts::expect());
    let first = stored.get_untracked();
    let system_engine = RwSignal::new(first.system_engine);
    let [runs, days] = [first.runs_kept, first.run_days_kept].map(|number| RwSignal::new(number.to_string()));
    let number = |text: RwSignal<String>| text.read().parse::<f64>().map_or(0, |number| number as u32);
    let edited = move || OrganizationSettings {
        system_engine: system_engine.get(),
        runs_kept: number(runs),
        run_days_kept: number(days),
    };
    let save = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        submission
            .run(api::organization::set_settings(&untrack(edited)), move |_| toasts.success("The settings are saved."));
    };
    view! {
        <form class="card settings" on:submit=save>
            <h2>"Run history"</h2>
            <div class="field-columns">
                <NumberField
                    label="Runs kept of each job"
                    value=runs
                    range=(1, u32::MAX.into())
                    hint="Older ones are deleted, with their summaries, within the hour."
                    error=submission.field_error("runs_kept")
                />
                <NumberField
                    label="Days that a run is kept"
                    value=days
                    range=(1, u32::MAX.into())
                    hint="From its end. A job’s latest run is always kept."
                    error=submission.field_error("run_days_kept")
                />
            </div>
            <h2>"Advanced"</h2>
            <label class="switch-row">
                <input type="checkbox" bind:checked=system_engine />
                <strong>"Enable the system engine"</strong>
                <span class="muted">
                    "Authors can then design with the hub's built-in stages where no registered engine is at hand. It \
                     never reads or writes data."
                </span>
            </label>
            <ErrorBanner message=submission.message() />
            <SubmitButton busy=submission.busy disabled=Signal::derive(move || edited() == stored.get())>"Save"</SubmitButton>
        </form>
    }
    .into_any()
}
