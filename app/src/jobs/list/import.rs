//! Importing jobs that a hub exported.

use leptos::prelude::*;
use millrace_protocol::{ImportJobs, JobImportReport, MAX_DOCUMENT_BYTES, Subject};
use web_sys::File;

use super::effects::{Line, effects, focus_effects};
use crate::api::{self, Live, Submission};
use crate::jobs::job_path;
use crate::kit::*;
use crate::pipelines::pipeline_path;

#[component]
pub fn ImportDialog(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (live, submission, report) = (Live::expect(), Submission::default(), RwSignal::new(None));
    let file = RwSignal::new_local(None::<File>);
    let usual = ImportJobs::default();
    let switches = [
        ("Engine labels", usual.labels),
        ("The number of instances", usual.instance_count),
        ("Parameter values", usual.parameters),
        ("Offsets, so that each job carries on where it was", usual.offsets),
        ("Jobs that are here already, as second copies", usual.duplicates),
    ]
    .map(|(label, first)| (label, RwSignal::new(first)));
    let oversize = Signal::derive(move || {
        let limit = MAX_DOCUMENT_BYTES >> 20;
        (file.get()?.size() > MAX_DOCUMENT_BYTES as f64)
            .then(|| format!("The file is larger than {limit} MiB. Export fewer jobs at a time."))
    });
    let submit = move || {
        let Some(file) = file.get() else { return };
        let [labels, instance_count, parameters, offsets, duplicates] = switches.map(|(_, switch)| switch.get());
        let options = ImportJobs { labels, instance_count, parameters, offsets, duplicates };
        submission.run(api::jobs::import(&file, options), move |answer| {
            live.refresh(Subject::Job);
            report.set(Some(answer));
            focus_effects();
        });
    };
    let tick = |(label, switch): (&'static str, RwSignal<bool>)| {
        view! { <label class="tick"><input type="checkbox" bind:checked=switch />{label}</label> }
    };
    let choose = move |files: Vec<File>| {
        submission.error.set(None);
        file.set(files.into_iter().next());
    };
    let unready = Signal::derive(move || file.read().is_none() || oversize.read().is_some());
    let content = move || match report.get() {
        Some(report) => view! { {outcome(report)}<DialogDone on_close /> }.into_any(),
        None => view! {
            <DropZone
                title="Drop a file here, or choose it"
                text="The jobs.json that Export gives"
                compact=true
                on_files=choose
            />
            <p class="field-note" role="status">{move || file.get().map(|file| format!("Chosen: {}", file.name()))}</p>
            <fieldset class="field"><legend>"Bring along"</legend>{switches.map(tick)}</fieldset>
            <ErrorBanner message=oversize />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy disabled=unready>"Import"</SubmitButton>
            </DialogActions>
        }
        .into_any(),
    };
    let description = "The jobs arrive inactive, with the pipeline versions that this hub lacks.";
    view! { <Dialog title="Import jobs" description wide=true on_close on_submit=submit>{content}</Dialog> }.into_any()
}

fn outcome(JobImportReport { jobs, versions }: JobImportReport) -> AnyView {
    const WORDS: [&str; 3] = ["Imported", "Already here", "Refused"];
    let jobs = jobs.into_iter().map(|job| Line {
        name: job.name,
        path: job.id.as_deref().map(job_path),
        effect: job.effect,
        message: job.message,
    });
    let versions = versions.into_iter().map(|version| Line {
        name: version.name,
        path: version.pipeline.as_deref().map(pipeline_path),
        effect: version.effect,
        message: version.message,
    });
    view! {
        <h3>"Jobs"</h3>
        {effects("Jobs", WORDS, jobs.collect())}
        <h3>"Pipeline versions"</h3>
        {effects("Pipeline versions", WORDS, versions.collect())}
    }
    .into_any()
}
