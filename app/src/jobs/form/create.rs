//! Creating a job from a published version, or from another job.

use icondata_lu::LuWorkflow;
use leptos::prelude::*;
use millrace_model::Parameters;
use millrace_protocol::{Job, JobAction, JobSettings, NewJob};

use super::{ParameterFields, SettingsForm, version_option};
use crate::api::{self, Remote, Submission};
use crate::jobs::job_path;
use crate::kit::*;
use crate::page::{loaded, use_go};

/// Goes to the new job's page when it is done. Without a `pipeline_id`, the user picks a pipeline.
#[component]
pub fn CreateJobDialog(
    #[prop(into, optional)] pipeline_id: Option<String>,
    /// The id of the version to offer first.
    #[prop(into, optional)]
    version: Option<String>,
    /// A job to duplicate, in place of the two above.
    #[prop(optional)]
    like: Option<Job>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (title, description) = match &like {
        Some(job) => (format!("Duplicate “{}”", job.name), "The copy has no history, and reads from the beginning."),
        None => ("Create job".to_owned(), "A job runs one published version of a pipeline on your engines."),
    };
    let first = like.map_or_else(
        || NewJob { pipeline: pipeline_id.unwrap_or_default(), version, ..NewJob::default() },
        |Job { name, pipeline, version, parameters, settings, .. }| NewJob {
            name: format!("Copy of {name}"),
            pipeline: pipeline.id,
            version: Some(version.id),
            parameters,
            settings,
        },
    );
    let (has_choice, form) = (first.pipeline.is_empty(), Form::new(first, on_close));
    let content = move || match has_choice {
        true => view! { <PipelineChoice pipeline=form.pipeline><JobFields form /></PipelineChoice> }.into_any(),
        false => view! { <JobFields form /> }.into_any(),
    };
    view! { <Dialog title description wide=true on_close on_submit=move || form.submit()>{content()}</Dialog> }
        .into_any()
}

#[derive(Clone, Copy)]
struct Form {
    pipeline: RwSignal<String>,
    version: RwSignal<String>,
    name: RwSignal<String>,
    /// The pipeline's name, which the job's follows until the user types another.
    proposed_name: StoredValue<String>,
    /// The values that differ from the pipeline's defaults.
    overrides: RwSignal<Parameters>,
    settings: RwSignal<JobSettings>,
    /// Whether the button that submits the form also starts the job.
    starts: StoredValue<bool>,
    submission: Submission,
    on_close: Callback<()>,
    go: Callback<String>,
    toasts: Toasts,
}

impl Form {
    fn new(first: NewJob, on_close: Callback<()>) -> Self {
        Self {
            pipeline: RwSignal::new(first.pipeline),
            version: RwSignal::new(first.version.unwrap_or_default()),
            name: RwSignal::new(first.name),
            proposed_name: StoredValue::default(),
            overrides: RwSignal::new(first.parameters),
            settings: RwSignal::new(first.settings),
            starts: StoredValue::new(false),
            submission: Submission::default(),
            on_close,
            go: use_go(),
            toasts: Toasts::expect(),
        }
    }

    fn submit(self) {
        let start = self.starts.get_value();
        let creation = api::jobs::create(&NewJob {
            name: self.name.get(),
            pipeline: self.pipeline.get(),
            version: Some(self.version.get()),
            parameters: self.overrides.get(),
            settings: self.settings.get(),
        });
        let request = async move {
            let job = creation.await?;
            // The job exists now, so its own page is the place to try again.
            if start && let Err(error) = api::jobs::act(&job.id, JobAction::Start).await {
                self.toasts.error(error);
            }
            Ok(job)
        };
        self.submission.run(request, move |job| self.go.run(job_path(&job.id)));
    }
}

/// Sets `pipeline` to the id of a published one. The children are built again for each.
#[component]
pub fn PipelineChoice(pipeline: RwSignal<String>, children: ChildrenFn) -> impl IntoView {
    loaded(Remote::new(api::pipelines::published), move |page| {
        let options: Vec<_> = page.get().items.into_iter().map(|pipeline| (pipeline.id, pipeline.name)).collect();
        let Some((first, _)) = options.first() else { return nothing_published() };
        if options.iter().all(|(id, _)| *id != *pipeline.read()) {
            pipeline.set(first.clone());
        }
        let children = children.clone();
        let fields = move || {
            pipeline.track();
            untrack(|| children())
        };
        view! { <SelectField label="Pipeline" value=pipeline options /> {fields} }.into_any()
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
        let options: Vec<_> = versions.get().into_iter().map(version_option).collect();

        let detail = Remote::new(move || api::pipelines::version(&pipeline.read_value(), &form.version.read()));
        Effect::new(move || {
            if let Some(name) = detail.with(|detail| detail.document.name.clone())
                && form.name.get_untracked() == form.proposed_name.get_value()
            {
                form.proposed_name.set_value(name.clone());
                form.name.set(name);
            }
        });
        let unready =
            Signal::derive(move || detail.with(|detail| detail.version.id.clone()) != Some(form.version.get()));
        let parameters = move || {
            let defaults = detail.with(|detail| detail.document.parameters.clone())?;
            Some(view! { <ParameterFields defaults overrides=form.overrides /> })
        };
        let submission = form.submission;
        let button = move |label: &'static str, starts: bool| {
            view! {
                <button
                    type="submit"
                    class="btn"
                    class:primary=starts
                    disabled=move || submission.busy.get() || unready.get()
                    on:click=move |_| form.starts.set_value(starts)
                >
                    {label}
                </button>
            }
        };
        view! {
            <div class="field-columns">
                <TextField label="Name" value=form.name required=true error=submission.field_error("name") />
                <SelectField label="Version" value=form.version options />
            </div>
            {parameters}
            <SettingsForm settings=form.settings engine_type=Signal::derive(move || detail.with(|detail| detail.document.engine).unwrap_or_default()) submission />
            <DialogActions on_cancel=form.on_close>
                <ErrorBanner message=detail.message() on_retry=move || detail.reload() />
                <ErrorBanner message=submission.message() />
                {button("Create", false)}
                {button("Create and start", true)}
            </DialogActions>
        }
        .into_any()
    })
}
