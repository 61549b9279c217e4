//! The properties of the pipeline, or the fragment, as a whole.

use icondata_lu::{LuPuzzle, LuWorkflow};
use leptos::prelude::*;
use millrace_model::{Field, Kind, Pipeline, PipelineKind};
use serde_json::Value;

use super::notifications::{NOTIFICATIONS, Notifications};
use super::parameters::Parameters;
use super::test_origin::{TEST_ORIGIN, TestOrigin};
use super::{GENERAL, Page, Sheet, afresh};
use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, Setting, UnsupportedEntries, own_field};
use crate::designer::issues::{LooseIssues, kind_label};
use crate::designer::rules::PipelineRules;
use crate::designer::test_run::{TestRun, TestRunHistory};
use crate::designer::tests::{PipelineTests, TESTS};
use crate::kit::Icon;
use crate::local::hub_or_engine;

#[component]
pub fn PipelineProperties() -> impl IntoView {
    let editor = Editor::expect();
    let kind = editor.logic.read_untracked().kind;
    // A fragment never runs by itself.
    let runs = kind == PipelineKind::Pipeline;
    let has_history = runs && !TestRun::expect().is_controlled();
    // But a set-based one may have a back end, to be described and previewed on.
    let has_settings = runs || editor.is_set_based();
    let store = move |value: Value| {
        editor.edit(|document, _| document.settings = value.as_object().cloned().unwrap_or_default());
    };
    let read = move || if has_settings { editor.logic.read().settings.clone().into() } else { Value::Null };
    let settings = Binding::new(None, "", read, store);
    let fields =
        Memo::new(move |_| if has_settings { editor.catalog.read().pipeline_settings.clone() } else { Vec::new() });
    afresh(fields, move |fields| {
        let leading = vec![
            Page::new(GENERAL, move || view! { <General kind settings /> }),
            Page::new("Parameters", Parameters).about("parameters"),
        ];
        let mut trailing = Vec::new();
        trailing.extend((!editor.is_set_based()).then(|| Page::new("Test Origin", TestOrigin).about(TEST_ORIGIN)));
        // The rules that a file brought into a set-based pipeline show, so that they can be removed.
        let has_rules = !editor.is_set_based() || !editor.logic.read().rules.is_empty();
        trailing.extend(has_rules.then(|| Page::new("Rules", PipelineRules).about("rules")));
        trailing.extend(runs.then(|| Page::new("Notifications", Notifications).about(NOTIFICATIONS)));
        let has_tests = !editor.is_set_based() || !editor.logic.read().tests.is_empty();
        trailing.extend(has_tests.then(|| Page::new("Tests", PipelineTests).about(TESTS)));
        trailing
            .extend(has_history.then(|| Page::new(hub_or_engine("Test Run History", "Run History"), TestRunHistory)));
        view! {
            <Sheet stage=None leading fields settings trailing>
                <span class="stage-icon"><Icon icon=if runs { LuWorkflow } else { LuPuzzle } /></span>
                <h2>{kind_label(kind)}</h2>
            </Sheet>
        }
        .into_any()
    })
}

#[component]
fn General(kind: PipelineKind, settings: Binding) -> impl IntoView {
    let editor = Editor::expect();
    let text = move |field: Field, get: fn(&Pipeline) -> &str, set: fn(&mut Pipeline, String)| {
        let read = move || get(&editor.logic.read()).into();
        let store =
            move |value: Value| editor.edit(|document, _| set(document, value.as_str().unwrap_or_default().into()));
        view! { <Setting binding=settings.part(field.name.clone(), read, store) field literal=true /> }
    };
    let entries = Memo::new(move |_| editor.logic.read().unsupported.clone());
    let on_remove = Callback::new(move |at| drop(editor.edit(|document, _| document.unsupported.remove(at))));
    let name = Field { required: true, ..own_field("name", "Name", "", Kind::Text) };
    let help = format!("Shown in the list of {}s.", kind.noun());
    let description = own_field("description", "Description", &help, Kind::LongText);
    view! {
        <LooseIssues stage=None />
        <UnsupportedEntries entries on_remove />
        {text(name, |document| &document.name, |document, name| document.name = name)}
        {text(description, |document| &document.description, |document, text| document.description = text)}
    }
    .into_any()
}
