//! The test origin: a stage that is not on the canvas, which a preview can read in place of the origin.

use leptos::prelude::*;
use millrace_model::{ChoiceOption, Kind, Pipeline, PipelineKind, Previewed, Role, Stage, StageDefinition, Verdict};
use serde_json::Value;

use super::afresh;
use super::stage::definition_of;
use crate::designer::editor::Editor;
use crate::designer::forms::{
    Binding, Fields, KeptSettings, Setting, UnknownSettings, UnsupportedEntries, active_tabs, own_field,
};
use crate::designer::prose::prose;

/// Its id, and the place of its issues.
pub const TEST_ORIGIN: &str = "test_origin";

#[component]
pub fn TestOrigin() -> impl IntoView {
    let editor = Editor::expect();
    let origin = Memo::new(move |_| editor.logic.read().test_origin.clone());
    let read = move || origin.read().as_ref().map(|origin| origin.settings.clone()).unwrap_or_default().into();
    let store =
        move |value: Value| change(editor, |origin| origin.settings = value.as_object().cloned().unwrap_or_default());
    let settings = Binding::new(None, TEST_ORIGIN, read, store).judged_by(Memo::new(move |_| verdict(editor)));

    let read = move || origin.read().as_ref().map_or("", |origin| &origin.stage_type).into();
    let choose = move |value: Value| {
        editor.edit(|document, catalog| {
            let definition = value.as_str().and_then(|stage_type| catalog.stage(stage_type));
            document.test_origin = definition
                .map(|chosen| Stage { name: chosen.label.clone(), ..Stage::new(TEST_ORIGIN, &chosen.stage_type) });
        });
    };
    let chosen = settings.part(TEST_ORIGIN.to_owned(), read, choose);
    let options = Memo::new(move |_| {
        let catalog = editor.catalog.read();
        let origins = catalog.stages.iter().filter(|definition| definition.role == Role::Origin);
        let choices = [("", "None")].into_iter().chain(origins.map(|origin| (&*origin.stage_type, &*origin.label)));
        choices
            .map(|(value, label)| ChoiceOption { value: value.to_owned(), label: label.to_owned() })
            .collect::<Vec<_>>()
    });
    let chooser = move |options| {
        let help = match editor.logic.read_untracked().kind {
            PipelineKind::Pipeline => "A preview can read this in place of the origin. No run uses it.",
            PipelineKind::Fragment => {
                "A preview of the fragment reads this. No pipeline that has the fragment uses it."
            }
        };
        let field = own_field(TEST_ORIGIN, "Test origin", help, Kind::Choice { options });
        view! { <Setting binding=chosen field /> }.into_any()
    };

    let entries =
        Memo::new(move |_| origin.read().as_ref().map(|origin| origin.unsupported.clone()).unwrap_or_default());
    let on_remove = Callback::new(move |at| change(editor, |origin| drop(origin.unsupported.remove(at))));
    let definition = definition_of(move || {
        origin.read().as_ref().filter(|own| own.foreign.is_none()).map(|own| own.stage_type.clone())
    });
    let form = move |definition| match definition {
        Some(definition) => view! { <OriginForm definition settings /> }.into_any(),
        None => (move || origin.get().map(|origin| view! { <KeptSettings settings=origin.settings /> })).into_any(),
    };
    view! {
        {afresh(options, chooser)}
        <UnsupportedEntries entries on_remove />
        {afresh(definition, form)}
    }
    .into_any()
}

/// What would be its tabs follow each other.
#[component]
fn OriginForm(definition: StageDefinition, settings: Binding) -> impl IntoView {
    let fields = StoredValue::new(definition.fields);
    let section = move |tab: String| {
        view! { <h3 class="form-section">{tab.clone()}</h3><Fields binding=settings fields=fields.get_value() tab /> }
    };
    view! {
        <p class="help-text">{prose(&definition.summary)}</p>
        <UnknownSettings binding=settings fields=fields.get_value() />
        <For each=move || active_tabs(&fields.read_value(), settings) key=Clone::clone children=section />
    }
    .into_any()
}

fn change(editor: Editor, change: impl FnOnce(&mut Stage)) {
    editor.edit(|document, _| document.test_origin.as_mut().map(change));
}

/// What a preview would say of it, and what one has said. Neither keeps the pipeline from being published.
fn verdict(editor: Editor) -> Verdict {
    let (document, catalog) = (editor.logic.read(), editor.catalog.read());
    let (parameters, test_origin) = (document.parameters.clone(), document.test_origin.clone());
    let alone = Pipeline { parameters, test_origin, ..Pipeline::new(TEST_ORIGIN) };
    let mut verdict = match alone.test_origin {
        Some(_) => Previewed::of(&alone, &catalog, true).verdict(&catalog, |_| false),
        None => Verdict::default(),
    };
    let mut reported = editor.blockers_of(None);
    reported.retain(|issue| verdict.blockers().all(|own| own != issue));
    verdict.issues.extend(reported);
    verdict
}
