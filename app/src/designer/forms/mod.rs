//! Forms made from definitions. Nothing here knows any particular stage or setting.

mod binding;
mod control;
mod kept;
mod text;

pub use binding::{Binding, lies_within};
use control::Control;
use icondata_lu::LuChevronRight;
pub use kept::{KeptSettings, UnknownSettings, UnsupportedEntries};
use leptos::prelude::*;
use millrace_model::{Field, Kind};
pub use text::{TextInput, TextStyle};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, ScrollIntoViewOptions, ScrollLogicalPosition};

use super::issues::wording;
use super::prose::prose;
use crate::kit::{Icon, unique_id};

/// The active ones among `fields`, of one tab if one is given, with the advanced ones folded away.
#[component]
pub fn Fields(binding: Binding, fields: Vec<Field>, #[prop(optional)] tab: Option<String>) -> impl IntoView {
    let fields = StoredValue::new(fields);
    let active = Memo::new(move |_| {
        let (fields, settings) = (fields.read_value(), binding.members());
        let belongs = |field: &&Field| tab.as_deref().is_none_or(|tab| tab == tab_of(field));
        fields.iter().filter(belongs).filter(|field| field.is_active(&fields, &settings)).cloned().collect::<Vec<_>>()
    });
    let those = move |advanced: bool| active.get().into_iter().filter(move |field| field.advanced == advanced);
    let settings = move |advanced: bool| {
        let setting = move |field: Field| view! { <Setting binding=binding.member(&field) field /> };
        view! { <For each=move || those(advanced) key=|field| field.name.clone() children=setting /> }
    };
    view! {
        {settings(false)}
        <Show when=move || those(true).next().is_some()>
            <details class="advanced">
                <summary>
                    <Icon icon=LuChevronRight />
                    "Advanced"
                    <IssueDot
                        shown=Signal::derive(move || those(true).any(|field| binding.has_issues_in(&field.name)))
                    />
                </summary>
                <div class="advanced-settings">{settings(true)}</div>
            </details>
        </Show>
    }
    .into_any()
}

/// One labelled control, with its help and its issues.
#[component]
pub fn Setting(binding: Binding, field: Field) -> impl IntoView {
    let id = unique_id("setting");
    let shape = match &field.kind {
        Kind::Table { .. } => "table",
        Kind::List { item } if **item == Kind::FieldPath => "paths",
        Kind::List { item } if matches!(**item, Kind::Expression { .. }) => "wide",
        Kind::List { .. } => "list",
        Kind::LongText | Kind::Expression { .. } => "wide",
        Kind::Boolean => "switch",
        Kind::OutputName => "output",
        Kind::Text | Kind::Secret | Kind::Integer { .. } | Kind::Choice { .. } | Kind::FieldPath => "line",
    };
    let Field { label, help, required, .. } = field.clone();
    view! {
        <div class="setting" data-shape=shape data-place=binding.place()>
            <label for=id.clone() class:required=required title=help.replace('`', "")>{label}</label>
            <div class="setting-control">
                <Control binding field id=id.clone() name=None />
                <Issues binding />
            </div>
            <p class="setting-help">{prose(&help)}</p>
        </div>
    }
    .into_any()
}

#[component]
pub fn Issues(binding: Binding) -> impl IntoView {
    let messages = Memo::new(move |_| binding.issues().iter().map(wording).collect::<Vec<_>>());
    move || {
        messages
            .get()
            .into_iter()
            .map(|message| view! { <p class="setting-issue">{prose(&message)}</p> })
            .collect_view()
    }
}

#[component]
pub fn IssueDot(#[prop(into)] shown: Signal<bool>) -> impl IntoView {
    move || shown.get().then(|| view! { <span class="issue-dot" role="img" aria-label="has issues">"!"</span> })
}

pub fn tab_of(field: &Field) -> &str {
    field.tab.as_deref().unwrap_or("Settings")
}

/// Describes one of the document's own keys, so that it gets the same control as a setting.
pub fn own_field(name: &str, label: &str, help: &str, kind: Kind) -> Field {
    Field {
        name: name.to_owned(),
        label: label.to_owned(),
        help: help.to_owned(),
        kind,
        default: None,
        example: None,
        required: false,
        advanced: false,
        address: false,
        tab: None,
        when: Vec::new(),
    }
}

/// Once the form is drawn, unfolds and focuses the control at this place, or else the nearest one around it.
pub fn focus_place(place: String) {
    request_animation_frame(move || {
        let Some(element) = element_at(&place) else { return };
        let mut inner = Some(element.clone());
        while let Some(folded) = inner.and_then(|inner| inner.closest("details:not([open])").ok()?) {
            inner = folded.set_attribute("open", "").ok().map(|()| folded);
        }
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        element.scroll_into_view_with_scroll_into_view_options(&options);
        let first = |selector| element.query_selector(selector).ok()?;
        let control = first("input, textarea, select, .add").or_else(|| first("button"));
        control.and_then(|control| control.dyn_into::<HtmlElement>().ok()?.focus().ok());
    });
}

fn element_at(place: &str) -> Option<Element> {
    let all = document().query_selector_all("[data-place]").ok()?;
    let mut elements = (0..all.length()).filter_map(|at| all.get(at)?.dyn_into::<Element>().ok());
    // Inner elements come later in the document.
    elements.rfind(|element| element.get_attribute("data-place").is_some_and(|own| lies_within(place, &own)))
}
