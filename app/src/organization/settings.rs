//! My Organization: the settings that hold for everyone in it.

use leptos::prelude::*;
use millrace_protocol::{MAX_SESSION_HOURS, OrganizationSettings, Previews, Subject};

use crate::api::{self, Live, Remote, Submission};
use crate::kit::{ErrorBanner, NumberField, SubmitButton, Toasts};
use crate::page::{PageHeader, loaded};

const ANY: (i64, i64) = (1, u32::MAX as i64);
const LOCKED: &str = "The system administrator has locked this off.";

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
            {super::sso::sso_card()}
        </div>
    }
    .into_any()
}

#[component]
fn SettingsCard(stored: Memo<OrganizationSettings>) -> impl IntoView {
    let (submission, toasts, live) = (Submission::default(), Toasts::expect(), Live::expect());
    let organization = Remote::new(move || {
        live.track(Subject::Organization);
        api::people::own_organization()
    });
    let permitted = move || organization.with(|own| own.previews_permitted).unwrap_or(Previews::ALL);
    let first = stored.get_untracked();
    let [system_engine, snowflake, others, events] =
        [first.system_engine, first.preview.snowflake, first.preview.other_engines, first.events].map(RwSignal::new);
    let [runs, days, audit_days, hours, idle] =
        [first.runs_kept, first.run_days_kept, first.audit_days_kept, first.session_hours, first.session_idle_minutes]
            .map(|number| RwSignal::new(number.to_string()));
    let number = |text: RwSignal<String>| text.read().parse::<f64>().map_or(0, |number| number as u32);
    let edited = move || OrganizationSettings {
        system_engine: system_engine.get(),
        preview: Previews { snowflake: snowflake.get(), other_engines: others.get() }.within(permitted()),
        session_hours: number(hours),
        session_idle_minutes: number(idle),
        runs_kept: number(runs),
        run_days_kept: number(days),
        audit_days_kept: number(audit_days),
        events: events.get(),
    };
    let save = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        submission
            .run(api::organization::set_settings(&untrack(edited)), move |_| toasts.success("The settings are saved."));
    };
    let field = move |label, name, value, range, hint| {
        view! { <NumberField label value range hint error=submission.field_error(name) /> }.into_any()
    };
    view! {
        <form class="card settings" on:submit=save>
            <h2>"Retention"</h2>
            <div class="field-columns">
                {field("Runs kept of each job", "runs_kept", runs, ANY, "Older ones are deleted, with their summaries, within the hour.")}
                {field("Days that a run is kept", "run_days_kept", days, ANY, "From its end. A job’s latest run is always kept.")}
                {field("Days of audit trail", "audit_days_kept", audit_days, ANY, "Download it to keep it for longer.")}
            </div>
            <h2>"Time-outs"</h2>
            <div class="field-columns">
                {field("Hours that a session lasts", "session_hours", hours, (1, MAX_SESSION_HOURS.into()), "From signing in. This applies to open sessions too.")}
                {field("Minutes that it lasts unused", "session_idle_minutes", idle, ANY, "Any request counts as use, also a page’s own refreshes.")}
            </div>
            <h2>"Advanced"</h2>
            {switch(
                "Enable data preview",
                "Engines other than Snowflake’s show records in previews, snapshots, rules’ samples and error records.",
                others,
                Signal::derive(move || !permitted().other_engines),
            )}
            {switch(
                "Enable Snowpark Preview",
                "Snowflake pipelines show records. That is the only way in which their data leaves Snowflake.",
                snowflake,
                Signal::derive(move || !permitted().snowflake),
            )}
            {switch(
                "Enable the system engine",
                "Authors can then design with the hub's built-in stages where no registered engine is at hand. It never \
                 reads or writes data.",
                system_engine,
                Signal::stored(false),
            )}
            {switch("Enable events", "Events trigger subscriptions, which send webhooks and e-mail.", events, Signal::stored(false))}
            <ErrorBanner message=submission.message() />
            <SubmitButton busy=submission.busy disabled=Signal::derive(move || edited() == stored.get())>"Save"</SubmitButton>
        </form>
    }
    .into_any()
}

pub fn switch(label: &'static str, text: &'static str, is_on: RwSignal<bool>, is_locked: Signal<bool>) -> AnyView {
    view! {
        <label class="switch-row">
            <input
                type="checkbox"
                disabled=is_locked
                prop:checked=move || is_on.get() && !is_locked.get()
                on:change=move |event| is_on.set(event_target_checked(&event))
            />
            <strong>{label}</strong>
            <span class="muted">{move || if is_locked.get() { LOCKED } else { text }}</span>
        </label>
    }
    .into_any()
}
