//! The limits of the built-in alerts.

use leptos::prelude::*;
use millrace_protocol::AlertSettings;

use crate::api::{self, Remote, Submission};
use crate::kit::*;
use crate::page::loaded;

const SECONDS: (i64, i64) = (AlertSettings::SECONDS.0 as i64, AlertSettings::SECONDS.1 as i64);

pub fn dialog(on_close: Callback<()>) -> AnyView {
    let ([silence, memory, stall], missed) = ([(); 3].map(|()| RwSignal::new(String::new())), RwSignal::new(false));
    let submission = Submission::default();
    let save = move || {
        let [silent_engine_seconds, engine_memory_percent, stalled_job_seconds] =
            [silence, memory, stall].map(|field| field.read().parse().ok());
        let new = AlertSettings {
            silent_engine_seconds,
            engine_memory_percent,
            stalled_job_seconds,
            missed_schedule: missed.get(),
        };
        submission.run(api::alerts::set_settings(&new), move |_| on_close.run(()));
    };
    let content = loaded(Remote::new(api::alerts::settings), move |stored| {
        let stored = stored.get();
        for (field, limit) in [
            (silence, stored.silent_engine_seconds),
            (memory, stored.engine_memory_percent),
            (stall, stored.stalled_job_seconds),
        ] {
            field.set(limit.map(|limit| limit.to_string()).unwrap_or_default());
        }
        missed.set(stored.missed_schedule);
        view! {
            <NumberField label="Silent engine, in seconds" value=silence range=SECONDS placeholder="Off"
                hint="How long an engine may be out of touch. One that was drained first raises none." />
            <NumberField label="Engine memory, in percent" value=memory range=(1, 100) placeholder="Off"
                hint="Of its container's limit, or else of the machine's memory." />
            <NumberField label="Stalled job, in seconds" value=stall range=SECONDS placeholder="Off"
                hint="How long a running job may be stuck in a batch, retry, or be without its engine." />
            <div class="field">
                <label class="tick"><input type="checkbox" bind:checked=missed />"A schedule misses a trigger, or fails"</label>
            </div>
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Save"</SubmitButton></DialogActions>
        }
        .into_any()
    });
    let description = "The hub raises these for the whole organization. An empty field turns its alert off.";
    view! { <Dialog title="Built-in alerts" description on_close on_submit=save>{content}</Dialog> }.into_any()
}
