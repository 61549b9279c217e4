//! Making a fragment of the selected stages.

use icondata_lu::LuExternalLink;
use leptos::prelude::*;
use millrace_model::{Catalog, ExtractRefusal, FragmentUse, Pipeline, PipelineKind, validate};
use millrace_protocol::{NewPipeline, PipelineDetail, Publish, Validation};

use super::source_of;
use crate::api::{self, Submission};
use crate::designer::draft::Saver;
use crate::designer::editor::Editor;
use crate::kit::{Banner, Dialog, DialogActions, ErrorBanner, Icon, SubmitButton, TextField, Toasts, Tone, format};
use crate::pipelines::path_of;

const TITLE: &str = "Create Pipeline Fragment";

#[component]
pub fn CreateFragmentDialog(stages: Vec<String>, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (editor, stages) = (Editor::expect(), StoredValue::new(stages));
    let outcome = RwSignal::new(None::<Draft>);
    move || match (outcome.get(), untrack(|| extract(editor, &stages.read_value(), TITLE))) {
        (Some(draft), _) => view! { <Drafted draft on_close /> }.into_any(),
        (None, Ok(fragment)) => view! { <Request stages fragment outcome on_close /> }.into_any(),
        (None, Err(refusal)) => view! {
            <Dialog title=TITLE on_close>
                <Banner tone=Tone::Warning><p>{refusal.to_string()}</p></Banner>
                <DialogActions>
                    <button type="button" class="btn" on:click=move |_| on_close.run(())>"Back to the pipeline"</button>
                </DialogActions>
            </Dialog>
        }
        .into_any(),
    }
}

/// A fragment that was made and did not take the stages' place.
#[derive(Clone)]
struct Draft {
    id: String,
    name: String,
    /// Why not, if it was meant to.
    setback: Option<String>,
}

#[component]
fn Request(
    stages: StoredValue<Vec<String>>,
    fragment: Pipeline,
    outcome: RwSignal<Option<Draft>>,
    on_close: Callback<()>,
) -> impl IntoView {
    let (editor, saver, toasts) = (Editor::expect(), Saver::expect(), Toasts::expect());
    let (name, description) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let catalog = editor.catalog.get_untracked();
    let obstacle = obstacle_to_replacing(&editor.document.read_untracked(), &stages.read_value(), &fragment, &catalog);
    let (replaces, submission) = (RwSignal::new(obstacle.is_none()), Submission::default());

    let finish = move |(created, used): (PipelineDetail, Option<api::Result<FragmentUse>>)| {
        let (id, name) = (created.summary.id, created.summary.name);
        let replace = |used| {
            let replaced = editor.edit(|it, catalog| it.replace_with_fragment(catalog, &stages.read_value(), used));
            replaced.map_err(|refusal| format!("It is published, but its box cannot take their place. {refusal}"))
        };
        let unpublished = |error| format!("It could not be published. {error}");
        match used.map(|used| used.map_err(unpublished).and_then(replace)) {
            Some(Ok(box_id)) => {
                toasts.success(format!("“{name}” is published, and stands in place of the selected stages."));
                on_close.run(());
                editor.select_stage(Some(box_id));
            }
            other => outcome.set(Some(Draft { id, name, setback: other.and_then(Result::err) })),
        }
    };
    let unnamed = StoredValue::new(fragment);
    let on_submit = move || {
        let (name, description, replaces) = untrack(|| (name.get(), description.get(), replaces.get()));
        let (host, stages, unsaved) = (saver.summary.get_untracked(), stages.get_value(), unnamed.get_value());
        let request = async move {
            // Saving turns typed secrets into references, which are what the fragment should take along.
            saver.save().await?;
            let saved = (!editor.document.is_disposed()).then(|| untrack(|| extract(editor, &stages, &name).ok()));
            let created = api::pipelines::create(&NewPipeline {
                name,
                description,
                kind: PipelineKind::Fragment,
                engine_type: host.engine_type,
                sample: None,
                document: Some(saved.flatten().unwrap_or(unsaved)),
                labels: Vec::new(),
                authoring_engine: host.authoring_engine,
            })
            .await?;
            let used = if replaces { Some(publish(&created, &host.name).await) } else { None };
            Ok((created, used))
        };
        submission.run(request, finish);
    };

    let contents = unnamed.with_value(|fragment| contents_of(fragment, &catalog));
    let is_barred = obstacle.is_some();
    let note = obstacle.unwrap_or_else(|| "Otherwise it stays a draft, and this pipeline is left as it is.".to_owned());
    view! {
        <Dialog title=TITLE description=contents on_close on_submit>
            <TextField label="Name" value=name required=true error=submission.field_error("name") />
            <TextField label="Description" value=description error=submission.field_error("description") />
            <label class="fragment-option">
                <input type="checkbox" disabled=is_barred bind:checked=replaces />
                <span>"Publish it and put it in place of the selected stages"<small>{note}</small></span>
            </label>
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy>"Create"</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

#[component]
fn Drafted(draft: Draft, on_close: Callback<()>) -> impl IntoView {
    let Draft { id, name, setback } = draft;
    let tone = if setback.is_some() { Tone::Warning } else { Tone::Success };
    let next = setback.unwrap_or_else(|| "It is a draft: check it in to use it in pipelines.".to_owned());
    view! {
        <Dialog title="Fragment created" on_close>
            <Banner tone><p>{format!("“{name}” has a copy of the selected stages. {next}")}</p></Banner>
            <DialogActions>
                <button type="button" class="btn" on:click=move |_| on_close.run(())>"Done"</button>
                <a class="btn primary" href=path_of(PipelineKind::Fragment, &id)>
                    <Icon icon=LuExternalLink />
                    "Open Fragment"
                </a>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

fn extract(editor: Editor, stages: &[String], name: &str) -> Result<Pipeline, ExtractRefusal> {
    editor.document.read().fragment_from(&editor.catalog.read(), stages, name)
}

fn obstacle_to_replacing(host: &Pipeline, stages: &[String], fragment: &Pipeline, catalog: &Catalog) -> Option<String> {
    if let Err(refusal) = host.check_replacement(catalog, stages) {
        return Some(refusal.to_string());
    }
    let issues = validate(fragment, catalog).blockers().count();
    (issues > 0).then(|| format!("It can only be a draft, since the stages have {}.", format::plural(issues, "issue")))
}

fn contents_of(fragment: &Pipeline, catalog: &Catalog) -> String {
    format!(
        "It will have {}, {}, {} and {}.",
        format::plural(fragment.stages.len(), "stage"),
        format::plural(fragment.parameters.len(), "parameter"),
        format::plural(fragment.rules.len(), "rule"),
        format::plural(fragment.open_outputs(catalog).len(), "output"),
    )
}

/// With no prefix, the parameters keep their names, so jobs that set them go on working.
async fn publish(created: &PipelineDetail, host: &str) -> api::Result<FragmentUse> {
    let (id, revision) = (&created.summary.id, Some(created.revision));
    let request =
        Publish { message: format!("Made from stages of “{host}”"), revision, validation: Validation::Implicit };
    let source = Some(source_of(id, &api::pipelines::publish(id, &request).await?));
    Ok(FragmentUse { source, prefix: String::new(), document: created.document.clone() })
}
