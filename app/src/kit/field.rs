//! Labelled form controls.

use icondata_lu::LuSearch;
use leptos::prelude::*;
use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};

use super::{Icon, unique_id};

/// What is wrong with a field's value.
#[derive(Clone, Copy, Default)]
pub struct FieldError {
    pub message: Signal<Option<String>>,
    /// Withdraws a message that does not follow the value by itself, once the user changes that.
    pub on_edit: Option<Callback<()>>,
}

impl From<Signal<Option<String>>> for FieldError {
    fn from(message: Signal<Option<String>>) -> Self {
        Self { message, on_edit: None }
    }
}

#[component]
pub fn TextField(
    #[prop(into)] label: String,
    value: RwSignal<String>,
    /// The input's `type`.
    #[prop(default = "text")]
    kind: &'static str,
    #[prop(default = "off")] autocomplete: &'static str,
    #[prop(into, optional)] placeholder: Option<String>,
    #[prop(into, optional)] hint: Option<String>,
    #[prop(into, optional)] error: FieldError,
    #[prop(optional)] required: bool,
    /// The id of a `<datalist>` of suggestions.
    #[prop(optional)]
    list: Option<&'static str>,
    /// The least and the greatest that a number may be.
    #[prop(optional)]
    range: Option<(i64, i64)>,
) -> impl IntoView {
    let FieldError { message: error, on_edit } = error;
    let edited = move |_| {
        if let Some(on_edit) = on_edit.filter(|_| error.read_untracked().is_some()) {
            on_edit.run(());
        }
    };
    let id = unique_id("field");
    let note_id = format!("{id}-note");
    let input = NodeRef::<leptos::html::Input>::new();
    // In a form that scrolls, a refusal must not come out of sight.
    Effect::new(move |was_sound: Option<bool>| {
        let is_sound = error.read().is_none();
        if let Some(input) = input.get_untracked().filter(|_| was_sound == Some(true) && !is_sound) {
            let options = ScrollIntoViewOptions::new();
            options.set_block(ScrollLogicalPosition::Nearest);
            input.scroll_into_view_with_scroll_into_view_options(&options);
        }
        is_sound
    });
    view! {
        <div class="field">
            <label for=id.clone()>{label}</label>
            <input
                node_ref=input
                id=id.clone()
                class="input"
                type=kind
                autocomplete=autocomplete
                placeholder=placeholder
                required=required
                list=list
                min=range.map(|(min, _)| min.to_string())
                max=range.map(|(_, max)| max.to_string())
                aria-describedby=note_id.clone()
                aria-invalid=move || error.read().is_some().then_some("true")
                bind:value=value
                on:input=edited
            />
            <div id=note_id.clone() class="field-note">
                {move || match error.get() {
                    Some(error) => view! { <span class="field-error" role="alert">{error}</span> }.into_any(),
                    None => hint.clone().into_any(),
                }}
            </div>
        </div>
    }
    .into_any()
}

/// A whole number in `range`, which the browser checks when the form is submitted. With a `placeholder`, which says
/// what that means, it may be left empty.
#[component]
pub fn NumberField(
    label: &'static str,
    value: RwSignal<String>,
    range: (i64, i64),
    #[prop(optional)] placeholder: &'static str,
    #[prop(optional)] hint: &'static str,
    #[prop(into, optional)] error: FieldError,
) -> impl IntoView {
    view! { <TextField label value kind="number" range required=placeholder.is_empty() placeholder hint error /> }
}

/// `options` are pairs of a value and its label. The children go under the control, as a note.
#[component]
pub fn SelectField(
    #[prop(into)] label: String,
    value: RwSignal<String>,
    #[prop(into)] options: Signal<Vec<(String, String)>>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let id = unique_id("field");
    let option = move |(option, label): (String, String)| {
        let own = option.clone();
        view! { <option value=option prop:selected=move || *value.read() == own>{label}</option> }
    };
    view! {
        <div class="field">
            <label for=id.clone()>{label}</label>
            <select id=id.clone() class="input" on:change=move |event| value.set(event_target_value(&event))>
                <For each=move || options.get() key=Clone::clone children=option />
            </select>
            <div class="field-note">{children.map(|children| children())}</div>
        </div>
    }
    .into_any()
}

#[component]
pub fn SearchField(label: &'static str, value: RwSignal<String>) -> impl IntoView {
    view! {
        <div class="search">
            <Icon icon=LuSearch />
            <input class="input" type="search" placeholder=label aria-label=label bind:value=value />
        </div>
    }
}
