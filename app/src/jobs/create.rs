//! Creating a job from a published version.

use icondata_lu::LuWorkflow;
use leptos::prelude::*;
use millrace_model::{Parameters, PipelineKind};
use millrace_protocol::{Engine, NewJob, PipelineQuery};

use super::upgrade::version_option;
use super::{ParameterFields, job_path};
use crate::api::{self, Remote, Submission};
use crate::engines::{parse_labels, use_engines};
use crate::kit::*;
use crate::page::{loaded, use_go};

/// The most that the hub lists at once.
const PIPELINE_CHOICES: u32 = 500;

/// Goes to the new job's page when it is done. Without a `pipeline_id`, the user picks a pipeline.
#[component]
pub fn CreateJobDialog(
    #[prop(into, optional)] pipeline_id: Option<String>,
    /// The id of the version to offer first.
    #[prop(into, optional)]
    version: Option<String>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let form = Form::new(pipeline_id.clone().unwrap_or_default(), version.unwrap_or_default(), on_close);
    let content = match pipeline_id {
        Some(_) => view! { <JobFields form /> }.into_any(),
        None => view! { <PipelineChoice form /> }.into_any(),
    };
    view! {
        <Dialog
            title="Create job"
            description="A job runs one published version of a pipeline on an engine."
            on_close
            on_submit=move || form.submit(true)
        >
            {content}
        </Dialog>
    }
    .into_any()
}

#[derive(Clone, Copy)]
struct Form {
    pipeline: RwSignal<String>,
    version: RwSignal<String>,
    name: RwSignal<String>,
    labels: RwSignal<String>,
    /// The values that differ from the pipeline's defaults.
    overrides: RwSignal<Parameters>,
    submission: Submission,
    on_close: Callback<()>,
    go: Callback<String>,
    toasts: Toasts,
}

impl Form {
    fn new(pipeline: String, version: String, on_close: Callback<()>) -> Self {
        Self {
            pipeline: RwSignal::new(pipeline),
            version: RwSignal::new(version),
            name: RwSignal::default(),
            labels: RwSignal::default(),
            overrides: RwSignal::default(),
            submission: Submission::default(),
            on_close,
            go: use_go(),
            toasts: Toasts::expect(),
        }
    }

    fn submit(self, start: bool) {
        let creation = api::jobs::create(&NewJob {
            name: self.name.get(),
            pipeline: self.pipeline.get(),
            version: Some(self.version.get()),
            labels: parse_labels(&self.labels.read()),
            parameters: self.overrides.get(),
        });
        let request = async move {
            let job = creation.await?;
            // The job exists now, so its own page is the place to try again.
            if start && let Err(error) = api::jobs::start(&job.id).await {
                self.toasts.error(error);
            }
            Ok(job)
        };
        self.submission.run(request, move |job| self.go.run(job_path(&job.id)));
    }
}

#[component]
fn PipelineChoice(form: Form) -> impl IntoView {
    let query = PipelineQuery {
        kind: Some(PipelineKind::Pipeline),
        published: Some(true),
        limit: Some(PIPELINE_CHOICES),
        ..PipelineQuery::default()
    };
    loaded(Remote::new(move || api::pipelines::list(&query)), move |page| {
        let options: Vec<_> = page.get().items.into_iter().map(|pipeline| (pipeline.id, pipeline.name)).collect();
        let Some((first, _)) = options.first() else { return nothing_published() };
        form.pipeline.set(first.clone());
        let fields = move || {
            form.pipeline.track();
            view! { <JobFields form /> }
        };
        view! { <SelectField label="Pipeline" value=form.pipeline options /> {fields} }.into_any()
    })
}

fn nothing_published() -> AnyView {
    view! {
        <EmptyState icon=LuWorkflow title="Nothing is published yet" text="Open a pipeline and check it in first.">
            <a class="btn" href="/pipelines">"Go to pipelines"</a>
        </EmptyState>
    }
    .into_any()
}

#[component]
fn JobFields(form: Form) -> impl IntoView {
    let pipeline = StoredValue::new(form.pipeline.get_untracked());
    loaded(Remote::new(move || api::pipelines::versions(&pipeline.read_value())), move |versions| {
        let Some(newest) = versions.read().first().map(|version| version.id.clone()) else {
            return nothing_published();
        };
        if versions.read().iter().all(|version| version.id != *form.version.read()) {
            form.version.set(newest);
        }
        form.name.set(String::new());
        let options: Vec<_> = versions.get().into_iter().map(version_option).collect();

        let detail = Remote::new(move || api::pipelines::version(&pipeline.read_value(), &form.version.read()));
        Effect::new(move || {
            if let Some(name) = detail.with(|detail| detail.document.name.clone())
                && form.name.read_untracked().is_empty()
            {
                form.name.set(name);
            }
        });
        let unready =
            Signal::derive(move || detail.with(|detail| detail.version.id.clone()) != Some(form.version.get()));
        let (engines, busy) = (use_engines(), form.submission.busy);
        let placement = move || engines.with(|engines| placement(engines, &parse_labels(&form.labels.read())));
        let parameters = move || {
            let defaults = detail.with(|detail| detail.document.parameters.clone())?;
            Some(view! { <ParameterFields defaults overrides=form.overrides /> })
        };
        view! {
            <SelectField label="Version" value=form.version options />
            <TextField label="Name" value=form.name required=true error=form.submission.field_error("name") />
            <div class="field">
                <TextField label="Engine labels" value=form.labels placeholder="Any engine" />
                <p class="field-note" role="status">{placement}</p>
            </div>
            {parameters}
            <ErrorBanner message=detail.message() on_retry=move || detail.reload() />
            <ErrorBanner message=form.submission.message() />
            <DialogActions on_cancel=form.on_close>
                <button
                    type="button"
                    class="btn"
                    disabled=move || busy.get() || unready.get()
                    on:click=move |_| form.submit(false)
                >
                    "Create"
                </button>
                <SubmitButton busy disabled=unready>"Create and start"</SubmitButton>
            </DialogActions>
        }
        .into_any()
    })
}

/// Where a job with these labels would run.
fn placement(engines: &[Engine], labels: &[String]) -> String {
    let matches = |engine: &&Engine| engine.online && labels.iter().all(|label| engine.profile.labels.contains(label));
    let names: Vec<&str> = engines.iter().filter(matches).map(|engine| engine.profile.name.as_str()).collect();
    match names.len() {
        0 => "No engine that is online matches. The job will wait for one.".to_owned(),
        1..=3 => format!("Separate labels with commas. Matches {}.", names.join(", ")),
        count => format!("Separate labels with commas. Matches {count} engines."),
    }
}
