//! A stage's properties: what every stage has, and what its definition adds.

use icondata_lu::LuTrash2;
use leptos::prelude::*;
use millrace_model::{ChoiceOption, Field, Kind, Role, Scope, Stage, StageDefinition};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::inputs::Inputs;
use super::{GENERAL, Page, Sheet};
use crate::designer::dock::StageHeading;
use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, KeptSettings, Setting, UnsupportedEntries, own_field};
use crate::designer::issues::LooseIssues;
use crate::designer::prose::prose;
use crate::kit::{Banner, IconButton, Tone};

#[component]
pub fn StageProperties(id: String, definition: Option<StageDefinition>) -> impl IntoView {
    let editor = Editor::expect();
    let stage = {
        let id = id.clone();
        Memo::new(move |_| editor.document.read().stage(&id).cloned().unwrap_or_else(|| Stage::new(&id, "")))
    };
    let role = definition.as_ref().map(|definition| definition.role);
    let leading = vec![Page::new(GENERAL, move || view! { <General stage role /> })];
    let (fields, settings, last) = match definition {
        Some(StageDefinition { fields, summary, help, .. }) => {
            let paragraphs: Vec<_> = [&*summary].into_iter().chain(help.split("\n\n")).map(str::to_owned).collect();
            let paragraph = |text: String| view! { <p class="help-text">{prose(&text)}</p> };
            let help = Page::new("Help", move || paragraphs.clone().into_iter().map(paragraph).collect_view());
            (fields, settings_of(editor, stage), help)
        }
        None => {
            let kept = move || view! { <KeptSettings settings=stage.get().settings /> };
            (Vec::new(), Binding::new(None, "", Value::default, drop), Page::new("Kept settings", move || kept))
        }
    };
    view! {
        <Sheet stage=Some(id.clone()) leading fields settings trailing=vec![last]>
            <StageHeading id=id.clone() />
            <IconButton icon=LuTrash2 label="Delete stage" on_click=move || editor.delete_selection() />
        </Sheet>
    }
}

/// Changes go in one by one, so that the model drops the links of any output that they remove.
fn settings_of(editor: Editor, stage: Memo<Stage>) -> Binding {
    let store = move |after: Value| {
        let Stage { id, settings: before, .. } = stage.get_untracked();
        let names = before.keys().chain(after.as_object().into_iter().flat_map(|after| after.keys()));
        editor.edit(|document, catalog| {
            for name in names.filter(|name| before.get(*name) != after.get(name)) {
                document.set_stage_setting(catalog, &id, name, after[name].clone());
            }
        });
    };
    Binding::new(Some(stage.read_untracked().id.clone()), "", move || stage.get().settings.into(), store)
}

/// `role` is none for a stage that has no definition.
#[component]
fn General(stage: Memo<Stage>, role: Option<Role>) -> impl IntoView {
    let editor = Editor::expect();
    let id = stage.read_untracked().id.clone();
    let list_of = |kind| Kind::List { item: Box::new(kind) };
    let gates = role.is_some_and(|role| role != Role::Origin).then(|| {
        let help = "A record that lacks one of these fields is an error record.";
        let required = own_field("required_fields", "Required fields", help, list_of(Kind::FieldPath));
        let help = "A record for which one of these is false is an error record.";
        let conditions =
            own_field("preconditions", "Preconditions", help, list_of(Kind::Expression { scope: Scope::Record }));
        let example = |field, text: &str| Field { example: Some(text.to_owned()), ..field };
        (
            property(stage, example(required, "/id"), |stage| &mut stage.required_fields),
            property(stage, example(conditions, "${record:value('/amount') > 0}"), |stage| &mut stage.preconditions),
        )
    });
    let takes_inputs = {
        let stage = stage.read_untracked();
        !stage.inputs.is_empty() || editor.catalog.read_untracked().role_of(&stage) != Some(Role::Origin)
    };
    let on_remove =
        Callback::new(move |at| editor.edit_stage(&stage.get().id, |stage| drop(stage.unsupported.remove(at))));
    view! {
        {match role {
            Some(_) => view! { <LooseIssues stage=Some(id.clone()) /> }.into_any(),
            None => view! { <Unavailable stage=stage.get_untracked() /> }.into_any(),
        }}
        <UnsupportedEntries entries=Memo::new(move |_| stage.get().unsupported) on_remove />
        {property(stage, own_field("name", "Name", &format!("Its id is `{id}`."), Kind::Text), |stage| &mut stage.name)}
        {property(stage, own_field("description", "Description", "", Kind::Text), |stage| &mut stage.description)}
        {takes_inputs.then(|| view! { <Inputs stage /> })}
        {role.and_then(|_| events_switch(stage))}
        {gates}
        {role.map(|_| property(stage, on_error_field(), |stage| &mut stage.on_error))}
    }
}

/// Also for a stage that has none but has them turned on, so that they can be turned off.
fn events_switch(stage: Memo<Stage>) -> Option<AnyView> {
    let (editor, Stage { id, stage_type, events, .. }) = (Editor::expect(), stage.get_untracked());
    let catalog = editor.catalog.get_untracked();
    let types: Vec<_> = catalog.stage(&stage_type)?.events.iter().map(|name| format!("`{name}`")).collect();
    let help = match types.as_slice() {
        [] if events => String::new(),
        [] => return None,
        _ => format!("Adds an output for this stage's events: {}.", types.join(", ")),
    };
    let field = own_field("events", "Produce events", &help, Kind::Boolean);
    let store = move |value: Value| {
        editor.edit(|document, _| document.set_stage_events(&stage.read_untracked().id, value == true));
    };
    let binding = Binding::new(Some(id), "events", move || stage.read().events.into(), store);
    Some(view! { <Setting binding field /> }.into_any())
}

#[component]
fn Unavailable(stage: Stage) -> impl IntoView {
    let text = match stage.foreign {
        Some(foreign) => format!(
            "Millrace does not have “{}”. It is kept whole, but the pipeline cannot run until you replace it.",
            foreign.label
        ),
        None => format!(
            "The authoring engine does not offer “{}” stages. Choose an engine that does, or replace this one.",
            stage.stage_type
        ),
    };
    view! { <Banner tone=Tone::Warning><p>{text}</p></Banner> }
}

fn on_error_field() -> Field {
    let choices = [("to_error", "Send to error"), ("discard", "Discard"), ("stop_pipeline", "Stop the pipeline")];
    let options = choices.map(|(value, label)| ChoiceOption { value: value.to_owned(), label: label.to_owned() });
    let help = "What happens to a record that this stage cannot process.";
    own_field("on_error", "On record error", help, Kind::Choice { options: options.into() })
}

/// The control for one of the stage's own keys.
fn property<T: Serialize + DeserializeOwned + 'static>(
    stage: Memo<Stage>,
    field: Field,
    key: fn(&mut Stage) -> &mut T,
) -> AnyView {
    let (editor, id) = (Editor::expect(), stage.read_untracked().id.clone());
    let binding = Binding::new(
        Some(id.clone()),
        &field.name,
        move || json!(key(&mut stage.get())),
        move |value| {
            if let Ok(value) = serde_json::from_value(value) {
                editor.edit_stage(&id, |stage| *key(stage) = value);
            }
        },
    );
    view! { <Setting binding field /> }.into_any()
}
