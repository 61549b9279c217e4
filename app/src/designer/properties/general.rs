//! The General tab: what every stage has, whatever its definition.

use leptos::prelude::*;
use millrace_model::{ChoiceOption, Field, Kind, OnError, Role, Scope, Stage};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::inputs::Inputs;
use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, Issues, Setting, UnsupportedEntries, own_field};
use crate::designer::issues::LooseIssues;
use crate::kit::{Banner, Tone};

/// `role` is none for a stage that has no definition.
#[component]
pub fn General(stage: Memo<Stage>, role: Option<Role>, settings: Binding) -> impl IntoView {
    let (editor, keys) = (Editor::expect(), Keys { stage, settings });
    let id = stage.read_untracked().id.clone();
    let is_inner = settings.stage().as_ref() != Some(&id);
    let list_of = |kind| Kind::List { item: Box::new(kind) };
    // A set-based stage has no error records. What a file brought along shows until it is removed.
    let is_about_records = !editor.is_set_based()
        || stage.with_untracked(|it| {
            !it.required_fields.is_empty() || !it.preconditions.is_empty() || it.on_error != OnError::default()
        });
    let gates = role.is_some_and(|role| role != Role::Origin && is_about_records).then(|| {
        let help = "A record that lacks one of these fields is an error record.";
        let required = own_field("required_fields", "Required fields", help, list_of(Kind::FieldPath));
        let help = "A record for which one of these is false is an error record.";
        let conditions =
            own_field("preconditions", "Preconditions", help, list_of(Kind::Expression { scope: Scope::Record }));
        let example = |field, text: &str| Field { example: Some(text.to_owned()), ..field };
        (
            keys.setting(example(required, "/id"), |stage| &mut stage.required_fields),
            keys.setting(example(conditions, "${record:value('/amount') > 0}"), |stage| &mut stage.preconditions),
        )
    });
    let takes_inputs = stage.with_untracked(|stage| {
        !is_inner && (!stage.inputs.is_empty() || editor.catalog.read_untracked().role_of(stage) != Some(Role::Origin))
    });
    let on_remove =
        Callback::new(move |at| editor.edit_stage(&stage.get().id, |stage| drop(stage.unsupported.remove(at))));
    view! {
        {match role {
            Some(_) if is_inner => view! { <Issues binding=settings /> }.into_any(),
            Some(_) => view! { <LooseIssues stage=Some(id.clone()) /> }.into_any(),
            None => view! { <Unavailable stage=stage.get_untracked() /> }.into_any(),
        }}
        <UnsupportedEntries entries=Memo::new(move |_| stage.read().unsupported.clone()) on_remove />
        {keys.setting(own_field("name", "Name", &format!("Its id is `{id}`."), Kind::Text), |stage| &mut stage.name)}
        {keys.setting(own_field("description", "Description", "", Kind::Text), |stage| &mut stage.description)}
        {takes_inputs.then(|| view! { <Inputs stage /> })}
        {role.and_then(|_| keys.events_switch())}
        {gates}
        {role.filter(|_| is_about_records).map(|_| keys.setting(on_error_field(), |stage| &mut stage.on_error))}
    }
    .into_any()
}

/// Makes the controls for a stage's own keys, whose issues are filed like those of its `settings`.
#[derive(Clone, Copy)]
struct Keys {
    stage: Memo<Stage>,
    settings: Binding,
}

impl Keys {
    fn setting<T: Serialize + DeserializeOwned + 'static>(
        self,
        field: Field,
        key: fn(&mut Stage) -> &mut T,
    ) -> AnyView {
        let (editor, Self { stage, settings }) = (Editor::expect(), self);
        let store = move |value| {
            if let Ok(value) = serde_json::from_value(value) {
                editor.edit_stage(&stage.get_untracked().id, |stage| *key(stage) = value);
            }
        };
        let binding = settings.part(settings.place_of(&field.name), move || json!(key(&mut stage.get())), store);
        let literal = field.kind == Kind::Text;
        view! { <Setting binding field literal /> }.into_any()
    }

    /// Also for a stage that has none but has them turned on, so that they can be turned off.
    fn events_switch(self) -> Option<AnyView> {
        let (editor, Self { stage, settings }) = (Editor::expect(), self);
        let (catalog, Stage { id, stage_type, events, .. }) = (editor.catalog.get_untracked(), stage.get_untracked());
        let types: Vec<_> = catalog.stage(&stage_type)?.events.iter().map(|name| format!("`{name}`")).collect();
        let help = match types.as_slice() {
            [] if events => String::new(),
            [] => return None,
            _ => format!("Adds an output for this stage's events: {}.", types.join(", ")),
        };
        let field = own_field("events", "Produce events", &help, Kind::Boolean);
        let store = move |value: Value| editor.edit(|document, _| document.set_stage_events(&id, value == true));
        let binding = settings.part(settings.place_of("events"), move || stage.read().events.into(), store);
        Some(view! { <Setting binding field /> }.into_any())
    }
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
