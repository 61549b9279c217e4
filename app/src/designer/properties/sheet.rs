//! A row of tabs, some written by hand and some made from definitions, with a mark on each that has issues.

use std::sync::Arc;

use indexmap::IndexSet;
use leptos::prelude::*;
use millrace_model::assist::lies_within;
use millrace_model::{Field, Issue};
use serde_json::Value;

use super::GENERAL;
use crate::designer::dock::DockHeader;
use crate::designer::editor::Editor;
use crate::designer::forms::{Binding, Fields, IssueDot, UnknownSettings, active_tabs, tab_of};
use crate::kit::Tabs;

/// A tab that is written by hand.
pub struct Page {
    name: &'static str,
    /// The key of the document whose issues belong here. Those that belong nowhere else go to General.
    key: Option<&'static str>,
    content: ViewFn,
}

impl Page {
    pub fn new<V: IntoView + 'static>(name: &'static str, content: impl Fn() -> V + Send + Sync + 'static) -> Self {
        Self { name, key: None, content: ViewFn::from(move || content().into_any()) }
    }

    pub fn about(self, key: &'static str) -> Self {
        Self { key: Some(key), ..self }
    }
}

/// The tabs of `leading`, then those that `fields` name, then those of `trailing`.
#[component]
pub fn Sheet(
    /// Whose issues are marked.
    stage: Option<String>,
    leading: Vec<Page>,
    #[prop(optional)] fields: Vec<Field>,
    /// The values of `fields`. If it has a place, only the issues within that are marked.
    #[prop(optional)]
    settings: Option<Binding>,
    #[prop(optional)] trailing: Vec<Page>,
    /// The children go in the dock's header, before the tabs.
    children: Children,
) -> impl IntoView {
    let editor = Editor::expect();
    let settings = settings.unwrap_or_else(|| Binding::new(stage.clone(), "", Value::default, drop));
    let names = |pages: &[Page]| pages.iter().map(|page| page.name.to_owned()).collect::<Vec<_>>();
    let (before, after) = (names(&leading), names(&trailing));
    let pages: Arc<[Page]> = leading.into_iter().chain(trailing).collect();
    let (pages, fields, stage) = (StoredValue::new(pages), StoredValue::new(fields), StoredValue::new(stage));
    let tabs = Memo::new(move |_| {
        let generated = active_tabs(&fields.read_value(), settings);
        Vec::from_iter(before.iter().cloned().chain(generated).chain(after.iter().cloned()).collect::<IndexSet<_>>())
    });
    let tab_with = move |issue: &Issue| {
        let (place, own) = (issue.field.as_deref().unwrap_or_default(), settings.place());
        let holds = |member: &str| lies_within(place, &settings.place_of(member));
        let generated =
            fields.read_value().iter().find(|field| holds(&field.name)).map(|field| tab_of(field).to_owned());
        let page = pages.read_value().iter().find(|page| page.key.is_some_and(holds)).map(|page| page.name);
        let is_own = issue.stage == *stage.read_value() && (own.is_empty() || lies_within(place, &own));
        is_own.then(|| generated.unwrap_or_else(|| page.unwrap_or(GENERAL).to_owned()))
    };

    // A stage opens on its own settings, which is where most of the work is.
    let first_generated = fields.read_value().first().map(|field| tab_of(field).to_owned());
    let current = RwSignal::new(first_generated.filter(|_| stage.read_value().is_some()).unwrap_or(GENERAL.to_owned()));
    let shown =
        Memo::new(move |_| Some(current.get()).filter(|tab| tabs.read().contains(tab)).unwrap_or(GENERAL.to_owned()));
    // A tab goes when its last field does, as after an undo.
    Effect::new(move |_| Some(shown.get()).filter(|tab| *tab != *current.read_untracked()).map(|tab| current.set(tab)));
    Effect::new(move |_| editor.sought.read().as_ref().and_then(tab_with).map(|tab| current.set(tab)));

    let marked = Memo::new(move |_| {
        editor.blockers_of(stage.read_value().as_deref()).iter().filter_map(tab_with).collect::<IndexSet<_>>()
    });
    let mark = Callback::new(move |tab: String| {
        view! { <IssueDot shown=Signal::derive(move || marked.read().contains(&tab)) /> }.into_any()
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
            <div class="dock-body form" role="tabpanel" tabindex="0" aria-label=tab.clone()>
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
