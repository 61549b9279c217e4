//! Editing an engine's labels and limits.

use leptos::prelude::*;
use millrace_protocol::{Engine, EngineSettings, Subject};

use super::parse_labels;
use crate::api::{self, Live, Submission};
use crate::kit::*;

const PERCENT: (i64, i64) = (1, 100);

#[component]
pub fn SettingsDialog(engine: Memo<Engine>, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let Engine { id, profile, settings, .. } = engine.get_untracked();
    let (live, submission, labels) = (Live::expect(), Submission::default(), RwSignal::new(settings.labels.join(", ")));
    let limits = [settings.max_jobs, settings.max_cpu_percent, settings.max_memory_percent];
    let [jobs, cpu, memory] =
        limits.map(|limit| RwSignal::new(limit.map(|limit| limit.to_string()).unwrap_or_default()));
    let save = move || {
        // The browser has checked them, and lets `1e2` and `5.0` pass for whole numbers.
        let [max_jobs, max_cpu_percent, max_memory_percent] =
            [jobs, cpu, memory].map(|limit| limit.read().parse::<f64>().ok().map(|limit| limit as u32));
        let (labels, draining) = (parse_labels(&labels.read()), engine.read().settings.draining);
        let settings = EngineSettings { labels, max_jobs, max_cpu_percent, max_memory_percent, draining };
        submission.run(api::engines::configure(&id, &settings), move |_| {
            live.refresh(Subject::Engine);
            on_close.run(());
        });
    };
    let hint = match profile.labels.join(", ") {
        own if own.is_empty() => "Separated by commas.".to_owned(),
        own => format!("Separated by commas. It also keeps those that it was started with: {own}."),
    };
    view! {
        <Dialog title="Labels and limits" description=profile.name on_close on_submit=save>
            <TextField label="Labels" value=labels hint error=submission.field_error("labels") />
            <div class="field-columns">
                <NumberField label="Most jobs" value=jobs range=(1, 1_000_000) placeholder="No limit" />
                <NumberField label="Most CPU (%)" value=cpu range=PERCENT placeholder="No limit" />
                <NumberField label="Most memory (%)" value=memory range=PERCENT placeholder="No limit" />
            </div>
            <p class="muted">"At any of its limits, the engine takes no further job. Those that it has keep running."</p>
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Save"</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}
