//! Looking at a sample before starting from it.

use std::sync::Arc;

use futures_util::future::try_join;
use leptos::prelude::*;
use millrace_model::secrets::REFERENCE_PREFIX;
use millrace_model::{Catalog, Field, Kind, Pipeline, Stage, scalar_text};
use millrace_protocol::{Sample, SampleDetail};
use serde_json::Value;

use super::pipeline_path;
use crate::api::{self, Remote};
use crate::canvas::Picture;
use crate::kit::*;

const HIDDEN: &str = "••••••••";

#[component]
pub fn SampleViewer(id: String, on_start: Callback<Sample>, on_close: Callback<()>) -> impl IntoView {
    let remote = Remote::new(move || try_join(api::pipelines::sample(&id), api::system_catalog()));
    let dialog = move |(SampleDetail { sample, document }, catalog): (SampleDetail, Catalog)| {
        let (selected, catalog) = (RwSignal::new(None::<String>), Arc::new(catalog.of(document.engine).clone()));
        let picture = view! {
            <Picture pipeline=document.clone() catalog=catalog.clone() selected />
        };
        let details = move || match selected.get().and_then(|id| document.stage(&id)) {
            Some(stage) => stage_details(stage, &catalog),
            None => overview(&document),
        };
        let original = (!sample.is_system)
            .then(|| view! { <a class="btn" href=pipeline_path(&sample.id)>"Open the pipeline"</a> });
        let (title, description) = (sample.name.clone(), sample.description.clone());
        view! {
            <Dialog title description on_close on_submit=move || on_start.run(sample.clone())>
                <div class="sample-viewer">
                    <div class="sample-canvas">{picture}</div>
                    <section class="sample-details" aria-label="Details" tabindex="0">{details}</section>
                </div>
                <DialogActions on_cancel=on_close>
                    {original}
                    <SubmitButton attr:data-needs="pipeline_editor" busy=false>"Create Pipeline"</SubmitButton>
                </DialogActions>
            </Dialog>
        }
    };
    let failure = move || {
        view! {
            <Dialog title="Sample Pipeline" on_close>
                <ErrorBanner message=remote.message() on_retry=move || remote.reload() />
                <DialogDone on_close />
            </Dialog>
        }
    };
    view! {
        {move || remote.value.get().map(dialog)}
        <Show when=move || remote.error.read().is_some()>{failure()}</Show>
    }
    .into_any()
}

fn overview(document: &Pipeline) -> AnyView {
    let parameters: Vec<_> = document.parameters.iter().map(|(name, value)| (name.clone(), shown(value))).collect();
    let has_parameters = !parameters.is_empty();
    view! {
        <p class="muted">"Select a stage to see what it does and how it is set up."</p>
        {has_parameters.then(|| view! { <h3>"Parameters"</h3> {facts(parameters)} })}
    }
    .into_any()
}

fn stage_details(stage: &Stage, catalog: &Catalog) -> AnyView {
    let definition = catalog.stage(&stage.stage_type);
    let fields = definition.map_or(&[][..], |definition| &definition.fields);
    let settings = stage.settings.iter().map(|(name, value)| {
        let field = fields.iter().find(|field| field.name == *name);
        (field.map_or(name, |field| &field.label).clone(), setting_text(value, field))
    });
    let about = definition.map(|definition| format!("{}: {}", definition.label, definition.summary));
    view! {
        <h3>{stage.title().to_owned()}</h3>
        <p class="muted">{about}</p>
        {(!stage.description.is_empty()).then(|| view! { <p>{stage.description.clone()}</p> })}
        {facts(settings.collect())}
    }
    .into_any()
}

/// A list has a line for each item, and a table one for each row.
fn setting_text(value: &Value, field: Option<&Field>) -> String {
    match value {
        _ if field.is_some_and(|field| field.kind == Kind::Secret) => HIDDEN.to_owned(),
        Value::Array(items) => items.iter().map(|item| setting_text(item, None)).collect::<Vec<_>>().join("\n"),
        Value::Object(row) => row.values().map(|cell| setting_text(cell, None)).collect::<Vec<_>>().join(" · "),
        scalar => shown(&scalar_text(scalar).unwrap_or_default()),
    }
}

/// A reference to a secret tells the reader nothing.
fn shown(text: &str) -> String {
    let mut parts = text.split(REFERENCE_PREFIX);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, rest| text + HIDDEN + rest.trim_start_matches(|letter: char| letter.is_ascii_hexdigit()))
}

fn facts(pairs: Vec<(String, String)>) -> AnyView {
    let fact = |(name, value)| view! { <dt>{name}</dt><dd class="mono">{value}</dd> };
    view! { <dl>{pairs.into_iter().map(fact).collect_view()}</dl> }.into_any()
}
