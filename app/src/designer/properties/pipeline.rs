//! The pipeline's own properties.

use icondata_lu::LuWorkflow;
use leptos::prelude::*;
use millrace_model::{Field, Kind, Pipeline, Rule, RuleKind};
use serde_json::Value;

use super::parameters::Parameters;
use super::{GENERAL, Page, Sheet};
use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, Setting, UnsupportedEntries, own_field};
use crate::designer::issues::LooseIssues;
use crate::kit::{Badge, Banner, Icon, Tone};

#[component]
pub fn PipelineProperties(fields: Vec<Field>) -> impl IntoView {
    let editor = Editor::expect();
    let store = move |value: Value| {
        editor.edit(|document, _| document.settings = value.as_object().cloned().unwrap_or_default());
    };
    let settings = Binding::new(None, "", move || editor.document.read().settings.clone().into(), store);
    let leading = vec![Page::new(GENERAL, General), Page::new("Parameters", Parameters).about("parameters")];
    let has_rules = !editor.document.read_untracked().rules.is_empty();
    let trailing = Vec::from_iter(has_rules.then(|| Page::new("Rules", Rules).about("rules")));
    view! {
        <Sheet stage=None leading fields settings trailing>
            <span class="stage-icon"><Icon icon=LuWorkflow /></span>
            <h2>"Pipeline"</h2>
        </Sheet>
    }
}

#[component]
fn General() -> impl IntoView {
    let editor = Editor::expect();
    let text = move |field: Field, key: fn(&mut Pipeline) -> &mut String| {
        let read = move || key(&mut editor.logic.get()).as_str().into();
        let store =
            move |value: Value| editor.edit(|document, _| *key(document) = value.as_str().unwrap_or_default().into());
        view! { <Setting binding=Binding::new(None, &field.name, read, store) field /> }
    };
    let entries = Memo::new(move |_| editor.document.read().unsupported.clone());
    let on_remove = Callback::new(move |at| drop(editor.edit(|document, _| document.unsupported.remove(at))));
    let name = Field { required: true, ..own_field("name", "Name", "", Kind::Text) };
    let description = own_field("description", "Description", "Shown in the list of pipelines.", Kind::LongText);
    view! {
        <LooseIssues stage=None />
        <UnsupportedEntries entries on_remove />
        {text(name, |document| &mut document.name)}
        <div class="description">{text(description, |document| &mut document.description)}</div>
    }
}

#[component]
fn Rules() -> impl IntoView {
    let editor = Editor::expect();
    let row = |rule: Rule| {
        let kind = match rule.kind {
            RuleKind::Metric => "Metric",
            RuleKind::Data => "Data",
            RuleKind::Drift => "Drift",
        };
        let (tone, state) = if rule.enabled { (Tone::Warning, "Not evaluated") } else { (Tone::Neutral, "Off") };
        view! {
            <tr>
                <td>{if rule.alert.is_empty() { rule.id } else { rule.alert }}</td>
                <td>{kind}</td>
                <td class="mono">{rule.condition}</td>
                <td><Badge tone>{state}</Badge></td>
            </tr>
        }
    };
    let enabled_first = move || {
        let mut rules = editor.logic.get().rules;
        rules.sort_by_key(|rule| !rule.enabled);
        rules
    };
    view! {
        <Banner tone=Tone::Warning>
            <p>"These rules are kept with the pipeline, but no engine evaluates them, so they raise no alerts."</p>
        </Banner>
        <table class="table rules">
            <thead><tr><th>"Alert"</th><th>"Kind"</th><th>"Condition"</th><th>"State"</th></tr></thead>
            <tbody>{move || enabled_first().into_iter().map(row).collect_view()}</tbody>
        </table>
    }
}
