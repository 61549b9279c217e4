//! A stage's properties: what every stage has, and what its definition adds.

use leptos::context::Provider;
use leptos::prelude::*;
use millrace_model::{Stage, StageDefinition};
use serde_json::Value;

use super::general::General;
use super::{GENERAL, Page, Sheet, afresh};
use crate::designer::columns::stage_pages;
use crate::designer::dock::StageHeading;
use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, KeptSettings, Locked};
use crate::designer::libraries;
use crate::designer::prose::prose;
use crate::kit::{Banner, Tone};

#[component]
pub fn StageProperties(id: String) -> impl IntoView {
    let (editor, own) = (Editor::expect(), id.clone());
    let stage = lasting(move || editor.logic.read().stage(&own).cloned());
    // Changes go in one by one, so that the model drops the links of any output that they remove.
    let store = move |after: Value| {
        let Stage { id, settings: before, .. } = stage.get_untracked();
        let names = before.keys().chain(after.as_object().into_iter().flat_map(|after| after.keys()));
        editor.edit(|document, catalog| {
            for name in names.filter(|name| before.get(*name) != after.get(name)) {
                document.set_stage_setting(catalog, &id, name, after[name].clone());
            }
        });
    };
    stage_sheet(stage, Binding::new(Some(id), "", move || stage.read().settings.clone().into(), store))
}

/// A stage of a fragment, as the pipeline runs it. Its issues are filed under its box.
#[component]
pub fn InnerProperties(id: String) -> impl IntoView {
    let editor = Editor::expect();
    let ids = editor.logic.read_untracked().inner_stage(&id).map(|(outer, inner)| (outer.id.clone(), inner.id.clone()));
    let (outer, inner) = ids.unwrap_or_default();
    let stage = lasting(move || editor.expanded.read().stage(&id).cloned());
    let read = move || stage.read().settings.clone().into();
    let settings = Binding::new(Some(outer.clone()), format!("fragment.{inner}"), read, drop);
    view! {
        <Provider value=Locked>{stage_sheet(stage, settings)}</Provider>
        <div class="dock-note">
            <Banner tone=Tone::Neutral>
                <p>"This stage belongs to a fragment, and is edited there."</p>
                <button type="button" class="btn small" on:click=move |_| editor.select_stage(Some(outer.clone()))>
                    "Select the fragment"
                </button>
            </Banner>
        </div>
    }
    .into_any()
}

/// Between a stage's deletion and the removal of its form, it stays as it was.
pub fn lasting(find: impl Fn() -> Option<Stage> + Send + Sync + 'static) -> Memo<Stage> {
    Memo::new(move |before: Option<&Stage>| find().or_else(|| before.cloned()).unwrap_or_default())
}

/// The form is built again only when what describes it changes, never when a value does.
fn stage_sheet(stage: Memo<Stage>, settings: Binding) -> AnyView {
    let definition =
        definition_of(move || stage.with(|stage| stage.foreign.is_none().then(|| stage.stage_type.clone())));
    afresh(definition, move |definition| {
        let role = definition.as_ref().map(|definition| definition.role);
        let general = move || {
            let remedy = role.is_none().then(|| libraries::remedy(stage.get_untracked().stage_type));
            view! { {remedy} <General stage role settings /> }
        };
        let leading = vec![Page::new(GENERAL, general)];
        let library = definition.as_ref().filter(|it| !it.external.is_empty()).map(|it| it.library.clone());
        let external = library
            .map(|library| Page::new("External Libraries", move || libraries::external_libraries(library.clone())));
        let (fields, settings, last) = match definition {
            Some(definition) => (definition.fields.clone(), settings, Page::new("Help", move || help(&definition))),
            None => {
                let kept = move || view! { <KeptSettings settings=stage.get().settings /> };
                (
                    Vec::new(),
                    settings.part(settings.place(), Value::default, drop),
                    Page::new("Kept settings", move || kept),
                )
            }
        };
        let trailing = stage_pages(stage.get_untracked().id).into_iter().chain(external).chain([last]).collect();
        view! {
            <Sheet stage=settings.stage() leading fields settings trailing>
                <StageHeading id=stage.get_untracked().id />
            </Sheet>
        }
        .into_any()
    })
}

/// In two steps, so that a keystroke does not copy and compare a whole definition.
pub fn definition_of(stage_type: impl Fn() -> Option<String> + Send + Sync + 'static) -> Memo<Option<StageDefinition>> {
    let (editor, stage_type) = (Editor::expect(), Memo::new(move |_| stage_type()));
    Memo::new(move |_| editor.catalog.read().stage(&stage_type.get()?).cloned())
}

fn help(definition: &StageDefinition) -> AnyView {
    let StageDefinition { label, summary, help, stage_type, library, .. } = definition;
    let facts = format!("Type `{stage_type}`, from the `{library}` library.");
    let paragraphs = [summary.as_str()].into_iter().chain(help.split("\n\n")).chain([facts.as_str()]);
    view! {
        <h3>{label.clone()}</h3>
        {paragraphs.map(|text| view! { <p class="help-text">{prose(text)}</p> }).collect_view()}
    }
    .into_any()
}
