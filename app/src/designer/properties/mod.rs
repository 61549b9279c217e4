//! The properties of the selected stage or, with none selected, of the pipeline.

mod inputs;
mod parameters;
mod pipeline;
mod stage;

use std::sync::Arc;

use indexmap::IndexSet;
use leptos::prelude::*;
use millrace_model::{Field, Issue};
use pipeline::PipelineProperties;
use stage::StageProperties;

use super::dock::DockHeader;
use super::editor::Editor;
use super::forms::{Binding, Fields, IssueDot, UnknownSettings, focus_place, lies_within, tab_of};
use crate::kit::Tabs;

const GENERAL: &str = "General";

#[component]
pub fn Properties() -> impl IntoView {
    let editor = Editor::expect();
    // The forms are built again only when what they describe changes, never when a value does.
    let subject = Memo::new(move |_| {
        let id = editor.selected_stage.get()?;
        let (document, catalog) = (editor.document.read(), editor.catalog.read());
        let stage = document.stage(&id)?;
        Some((id, catalog.stage(&stage.stage_type).filter(|_| stage.foreign.is_none()).cloned()))
    });
    let pipeline_fields = Memo::new(move |_| editor.catalog.read().pipeline_settings.clone());
    move || match subject.get() {
        Some((id, definition)) => view! { <StageProperties id definition /> }.into_any(),
        None => view! { <PipelineProperties fields=pipeline_fields.get() /> }.into_any(),
    }
}

/// A tab that is written by hand.
struct Page {
    name: &'static str,
    /// The key of the document whose issues belong here. Those that belong nowhere else go to General.
    key: Option<&'static str>,
    content: ViewFn,
}

impl Page {
    fn new<V: IntoView + 'static>(name: &'static str, content: impl Fn() -> V + Send + Sync + 'static) -> Self {
        Self { name, key: None, content: ViewFn::from(move || content().into_any()) }
    }

    fn about(self, key: &'static str) -> Self {
        Self { key: Some(key), ..self }
    }
}

/// The tabs of `leading`, then those that `fields` name, then those of `trailing`.
#[component]
fn Sheet(
    stage: Option<String>,
    leading: Vec<Page>,
    fields: Vec<Field>,
    settings: Binding,
    trailing: Vec<Page>,
    /// The children go in the dock's header, before the tabs.
    children: Children,
) -> impl IntoView {
    let editor = Editor::expect();
    let names = |pages: &[Page]| pages.iter().map(|page| page.name.to_owned()).collect::<Vec<_>>();
    let (before, after) = (names(&leading), names(&trailing));
    let pages: Arc<[Page]> = leading.into_iter().chain(trailing).collect();
    let (pages, fields, stage) = (StoredValue::new(pages), StoredValue::new(fields), StoredValue::new(stage));
    let tabs = Memo::new(move |_| {
        let (fields, values) = (fields.read_value(), settings.members());
        let generated =
            fields.iter().filter(|field| field.is_active(&fields, &values)).map(|field| tab_of(field).to_owned());
        Vec::from_iter(before.iter().cloned().chain(generated).chain(after.iter().cloned()).collect::<IndexSet<_>>())
    });
    let tab_with = move |issue: &Issue| {
        let holds = |outer: &str| issue.field.as_deref().is_some_and(|place| lies_within(place, outer));
        let generated =
            fields.read_value().iter().find(|field| holds(&field.name)).map(|field| tab_of(field).to_owned());
        let page = pages.read_value().iter().find(|page| page.key.is_some_and(holds)).map(|page| page.name);
        generated.unwrap_or_else(|| page.unwrap_or(GENERAL).to_owned())
    };

    // A stage opens on its own settings, which is where most of the work is.
    let first_generated = fields.read_value().first().map(|field| tab_of(field).to_owned());
    let current = RwSignal::new(first_generated.filter(|_| stage.read_value().is_some()).unwrap_or(GENERAL.to_owned()));
    let shown =
        Memo::new(move |_| Some(current.get()).filter(|tab| tabs.read().contains(tab)).unwrap_or(GENERAL.to_owned()));
    Effect::new(move |_| {
        let issue = editor.sought.get().filter(|issue| issue.stage == *stage.read_value())?;
        editor.sought.set(None);
        current.set(tab_with(&issue));
        issue.field.map(focus_place)
    });

    let mark = Callback::new(move |tab: String| {
        let has_issues =
            move || editor.blockers_of(stage.read_value().as_deref()).iter().any(|issue| tab_with(issue) == tab);
        view! { <IssueDot shown=Signal::derive(has_issues) /> }.into_any()
    });
    let tab_row = move || {
        let tabs = tabs.get().into_iter().map(|tab| (tab.clone(), Signal::stored(tab))).collect();
        view! { <Tabs label="Properties" tabs selected=current mark /> }
    };
    let panel = move |tab: String| {
        let page = pages.read_value().iter().find(|page| page.name == tab).map(|page| page.content.clone());
        let unknown =
            (tab == GENERAL).then(|| view! { <UnknownSettings binding=settings fields=fields.get_value() /> });
        view! {
            <div class="dock-body form" role="tabpanel" aria-label=tab.clone()>
                {unknown}
                {page.map(|page| page.run())}
                <Fields binding=settings fields=fields.get_value() tab=tab.clone() />
            </div>
        }
    };
    view! {
        <DockHeader>{children()} {tab_row}</DockHeader>
        <For each=move || [shown.get()] key=Clone::clone children=panel />
    }
    .into_any()
}
