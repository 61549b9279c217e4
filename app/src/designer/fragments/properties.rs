//! The properties of a selected box.

use leptos::prelude::*;
use millrace_model::assist::lies_within;
use millrace_model::{BoxOutput, FragmentUse, Issue, Kind, Port, Role, Stage, Verdict, codes};
use serde_json::Value;

use super::parameters::ParameterValues;
use super::version::{NewerMark, VersionChoice, Versions};
use crate::designer::columns::stage_pages;
use crate::designer::dock::StageHeading;
use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, Setting, own_field};
use crate::designer::issues::{IssueList, LooseIssues};
use crate::designer::properties::{Inputs, Page, Sheet, lasting};

#[component]
pub fn FragmentProperties(id: String) -> impl IntoView {
    let (editor, own) = (Editor::expect(), id.clone());
    let stage = lasting(move || editor.logic.read().stage(&own).cloned());
    let versions = Versions::new(stage);
    let leading = vec![
        Page::new("General", move || view! { <General stage versions /> }),
        Page::new("Parameters", move || view! { <ParameterValues stage /> }).about("prefix"),
        Page::new("Outputs", move || view! { <Outputs stage /> }),
    ];
    let trailing = stage_pages(id.clone());
    view! {
        <Sheet stage=Some(id.clone()) leading trailing>
            <StageHeading id />
            <NewerMark versions />
        </Sheet>
    }
    .into_any()
}

#[component]
fn General(stage: Memo<Stage>, versions: Versions) -> impl IntoView {
    let (editor, id) = (Editor::expect(), StoredValue::new(stage.read_untracked().id.clone()));
    let text = move |name: &'static str, label, help: &str, key: fn(&mut Stage) -> &mut String| {
        let store = move |value: Value| {
            editor.edit_stage(&id.read_value(), |stage| value.as_str().unwrap_or_default().clone_into(key(stage)));
        };
        let binding = Binding::new(Some(id.get_value()), name, move || key(&mut stage.get()).as_str().into(), store);
        view! { <Setting binding field=own_field(name, label, help, Kind::Text) literal=true /> }
    };
    let takes_inputs = Memo::new(move |_| {
        stage.with(|stage| !stage.inputs.is_empty() || editor.catalog.read().role_of(stage) != Some(Role::Origin))
    });
    // What no control here can show.
    let within = Memo::new(move |_| {
        let is_within = |issue: &&Issue| {
            let is_shown_here =
                |field| issue.code == codes::BAD_FRAGMENT && field != "type" || lies_within(field, "fragment");
            issue.stage.as_ref() == Some(&*id.read_value()) && issue.field.as_deref().is_some_and(is_shown_here)
        };
        let (all, own) = (editor.verdict.read(), |issues: &[Issue]| issues.iter().filter(is_within).cloned().collect());
        Verdict { issues: own(&all.issues), unsupported: own(&all.unsupported), warnings: own(&all.warnings) }
    });
    view! {
        <LooseIssues stage=Some(id.get_value()) />
        <Show when=move || *within.read() != Verdict::default()>
            <section class="fragment-issues" aria-label="Issues inside the fragment"><IssueList verdict=within /></section>
        </Show>
        {text("name", "Name", &format!("Its id is `{}`.", id.get_value()), |stage| &mut stage.name)}
        <VersionChoice versions />
        {text("description", "Description", "", |stage| &mut stage.description)}
        <Show when=move || takes_inputs.get()><Inputs stage /></Show>
    }
    .into_any()
}

#[component]
fn Outputs(stage: Memo<Stage>) -> impl IntoView {
    let editor = Editor::expect();
    let outputs = Memo::new(move |_| {
        let (stage, document, catalog) = (stage.get(), editor.logic.read(), editor.catalog.read());
        let open = |used: &FragmentUse| used.document.open_outputs(&catalog);
        let with_readers = |output: BoxOutput| {
            let port = Port::new(&stage.id, output.name);
            let readers = document.stages.iter().filter(|other| other.inputs.contains(&port)).map(Stage::title);
            (output.label, readers.collect::<Vec<_>>().join(", "))
        };
        stage.fragment.as_deref().map(open).unwrap_or_default().into_iter().map(with_readers).collect::<Vec<_>>()
    });
    let row = |(label, readers): (String, String)| {
        let is_open = readers.is_empty();
        view! { <tr><td>{label}</td><td class:muted=is_open>{if is_open { "Nothing yet".to_owned() } else { readers }}</td></tr> }
    };
    move || match outputs.get() {
        outputs if outputs.is_empty() => {
            view! { <p class="help-text">"This fragment has no outputs: its records end inside it."</p> }.into_any()
        }
        outputs => view! {
            <table class="table fragment-outputs">
                <thead><tr><th>"Comes from"</th><th>"Leads to"</th></tr></thead>
                <tbody>{outputs.into_iter().map(row).collect_view()}</tbody>
            </table>
        }
        .into_any(),
    }
}
