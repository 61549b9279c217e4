//! Creating and editing a template.

use leptos::prelude::*;
use millrace_model::Parameters;
use millrace_protocol::{JobSettings, NewTemplate, Subject};

use super::template_path;
use crate::api::{self, Live, Remote, Submission};
use crate::jobs::{ParameterFields, PipelineChoice, SettingsForm, version_option};
use crate::kit::*;
use crate::page::{loaded, use_go};

#[derive(Clone, Copy)]
struct Form {
    pipeline: RwSignal<String>,
    version: RwSignal<String>,
    name: RwSignal<String>,
    overrides: RwSignal<Parameters>,
    static_parameters: RwSignal<Vec<String>>,
    settings: RwSignal<JobSettings>,
    /// How many instances will follow the edit. None for a new template.
    attached: Option<u64>,
    submission: Submission,
    on_close: Callback<()>,
}

/// A new template starts from `first`, and the user picks its pipeline unless that names one.
#[component]
pub fn TemplateDialog(
    first: NewTemplate,
    /// The id of the template to edit, and how many instances are attached to it.
    #[prop(optional)]
    editing: Option<(String, u64)>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (live, toasts, go) = (Live::expect(), Toasts::expect(), use_go());
    let title = if editing.is_some() { format!("Edit “{}”", first.name) } else { "Create template".to_owned() };
    let ((id, attached), has_choice) = (editing.unzip(), first.pipeline.is_empty());
    let form = Form {
        pipeline: RwSignal::new(first.pipeline),
        version: RwSignal::new(first.version.unwrap_or_default()),
        name: RwSignal::new(first.name),
        overrides: RwSignal::new(first.parameters),
        static_parameters: RwSignal::new(first.static_parameters),
        settings: RwSignal::new(first.settings),
        attached,
        submission: Submission::default(),
        on_close,
    };
    let save = move || {
        let template = NewTemplate {
            name: form.name.get(),
            pipeline: form.pipeline.get(),
            version: Some(form.version.get()),
            parameters: form.overrides.get(),
            static_parameters: form.static_parameters.get(),
            settings: form.settings.get(),
        };
        form.submission.run(api::templates::save(id.as_deref(), &template), move |saved| {
            if attached.is_none() {
                return go.run(template_path(&saved.id));
            }
            toasts.success(format!("“{}” is saved.", saved.name));
            live.refresh(Subject::Template);
            on_close.run(());
        });
    };
    let content = move || match has_choice {
        true => view! { <PipelineChoice pipeline=form.pipeline>{fields(form)}</PipelineChoice> }.into_any(),
        false => fields(form),
    };
    view! { <Dialog title wide=true on_close on_submit=save>{content()}</Dialog> }.into_any()
}

fn fields(form: Form) -> AnyView {
    let (pipeline, submission) = (StoredValue::new(form.pipeline.get_untracked()), form.submission);
    loaded(Remote::new(move || api::pipelines::versions(&pipeline.read_value())), move |versions| {
        let options: Vec<_> = versions.get().into_iter().map(version_option).collect();
        if options.iter().all(|(id, _)| *id != *form.version.read()) {
            form.version.set(options.first().map(|(id, _)| id.clone()).unwrap_or_default());
        }
        let detail = Remote::new(move || api::pipelines::version(&pipeline.read_value(), &form.version.read()));
        let unready =
            Signal::derive(move || detail.with(|detail| detail.version.id.clone()) != Some(form.version.get()));
        let parameters = move || {
            let defaults = detail.with(|detail| detail.document.parameters.clone())?;
            let choice = untrack(|| static_choice(&defaults, form.static_parameters));
            Some(view! { <ParameterFields defaults overrides=form.overrides /> {choice} })
        };
        let warning = form.attached.filter(|count| *count > 0).map(|count| {
            let text = format!(
                "{} will follow this edit. A running one restarts from where it left off if its version, values, \
                 labels, instances or failover change.",
                format::plural(count as usize, "attached instance")
            );
            view! { <Banner tone=Tone::Warning><p>{text}</p></Banner> }
        });
        view! {
            <div class="field-columns">
                <TextField label="Name" value=form.name required=true error=submission.field_error("name") />
                <SelectField label="Version" value=form.version options />
            </div>
            {parameters}
            <SettingsForm settings=form.settings engine_type=Signal::derive(move || detail.with(|detail| detail.document.engine).unwrap_or_default()) submission />
            <DialogActions on_cancel=form.on_close>
                {warning}
                <ErrorBanner message=detail.message() on_retry=move || detail.reload() />
                <ErrorBanner message=submission.message() />
                <SubmitButton busy=submission.busy disabled=unready>
                    {if form.attached.is_some() { "Save" } else { "Create" }}
                </SubmitButton>
            </DialogActions>
        }
        .into_any()
    })
}

fn static_choice(declared: &Parameters, chosen: RwSignal<Vec<String>>) -> Option<AnyView> {
    chosen.write().retain(|name| declared.contains_key(name));
    let tick = |name: &String| {
        let (own, checked) = (name.clone(), chosen.read().contains(name));
        let change = move |event| {
            chosen.write().retain(|other| *other != own);
            chosen.write().extend(event_target_checked(&event).then(|| own.clone()));
        };
        view! {
            <label class="tick mono">
                <input type="checkbox" aria-label=format!("{name} is static") checked=checked on:change=change />
                {name.clone()}
            </label>
        }
    };
    (!declared.is_empty()).then(|| {
        view! {
            <fieldset class="field static-parameters">
                <legend>"Static parameters"</legend>
                {declared.keys().map(tick).collect_view()}
                <p class="field-note">"Every instance has the template’s value for these. Each may set the others for itself."</p>
            </fieldset>
        }
        .into_any()
    })
}
