//! Moving a job to another version of its pipeline.

use leptos::prelude::*;
use millrace_protocol::{Job, JobStatus, Subject, Version};

use super::is_busy;
use crate::api::{self, Live, Remote, Submission};
use crate::kit::*;
use crate::page::loaded;

pub fn version_option(Version { id, number, message, tags, .. }: Version) -> (String, String) {
    let tags = if tags.is_empty() { String::new() } else { format!(" ({})", tags.join(", ")) };
    (id, format!("v{number}{tags} · {message}"))
}

/// Offers the current version first, and any other on request.
#[component]
pub fn UpgradeDialog(job: Job, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (live, toasts, submission) = (Live::expect(), Toasts::expect(), Submission::default());
    let title = if job.newer_version.is_some() { "Upgrade Job" } else { "Change Version" };
    let description = format!("“{}” is on v{} of “{}”.", job.name, job.version.name, job.pipeline.name);
    let chosen = RwSignal::new(job.newer_version.as_ref().unwrap_or(&job.version).id.clone());
    let restarts = is_busy(&job) && (job.status != JobStatus::Deactivating || job.is_restarting);
    let job = StoredValue::new(job);

    let versions = Remote::new(move || api::pipelines::versions(&job.read_value().pipeline.id));
    let target = Remote::new(move || api::pipelines::version(&job.read_value().pipeline.id, &chosen.read()));
    let dropped = move || {
        let declared = target.with(|target| target.document.parameters.clone())?;
        let mut names: Vec<_> = job.read_value().parameters.keys().cloned().collect();
        names.retain(|name| !declared.contains_key(name));
        let text =
            format!("The job’s values are dropped for the parameters that this version lacks: {}.", names.join(", "));
        (!names.is_empty()).then(|| view! { <Banner tone=Tone::Warning><p>{text}</p></Banner> })
    };
    let submit = move || {
        submission.run(api::jobs::set_version(&job.read_value().id, &chosen.read()), move |job| {
            toasts.success(format!("“{}” is now on v{}.", job.name, job.version.name));
            live.refresh(Subject::Job);
            on_close.run(());
        });
    };
    let choice = loaded(versions, move |versions| {
        let options: Vec<_> = versions.get().into_iter().map(version_option).collect();
        view! { <SelectField label="Version" value=chosen options /> }.into_any()
    });
    let outlook = match restarts {
        true => "The job restarts on this version, from where it left off.",
        false => "The job’s next run uses this version, and starts from where the last one left off.",
    };
    let unchanged = Signal::derive(move || *chosen.read() == job.read_value().version.id);
    view! {
        <Dialog title description on_close on_submit=submit>
            {choice}
            <p class="muted">{outlook}</p>
            {dropped}
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy disabled=unchanged>{title}</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
