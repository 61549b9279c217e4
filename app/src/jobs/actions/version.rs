//! Moving a job to another version of its pipeline.

use leptos::prelude::*;
use millrace_protocol::{Job, JobAction};

use super::{Actions, wording};
use crate::api::{self, Remote, Submission};
use crate::jobs::version_option;
use crate::kit::*;
use crate::page::loaded;

/// Offers the current version first, and any other on request.
#[component]
pub fn VersionDialog(job: Job, actions: Actions, on_close: Callback<()>) -> impl IntoView {
    let submission = Submission::default();
    let description = format!("“{}” is on v{} of “{}”.", job.name, job.version.name, job.pipeline.name);
    let chosen = RwSignal::new(job.newer_version.as_ref().unwrap_or(&job.version).id.clone());
    let restarts = job.offers(JobAction::Stop);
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
            actions.report(&job, &wording::sequel(JobAction::Upgrade, &job));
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
    let label = move || {
        let versions = versions.value.get().unwrap_or_default();
        let place = |id: &str| versions.iter().position(|version| version.id == id);
        // The newest is first.
        match (place(&chosen.read()), place(&job.read_value().version.id)) {
            (Some(to), Some(from)) if to < from => format!("Upgrade to v{}", versions[to].number),
            (Some(to), Some(from)) if to > from => format!("Roll back to v{}", versions[to].number),
            _ => "Change version".to_owned(),
        }
    };
    view! {
        <Dialog title="Upgrade or roll back" description on_close on_submit=submit>
            {choice}
            <p class="muted">{outlook}</p>
            {dropped}
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy disabled=unchanged>{label}</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
