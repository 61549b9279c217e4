//! The text input. While it has the focus its text is the author's alone, so nothing can move the caret.

use icondata_lu::LuLockKeyhole;
use leptos::prelude::*;
use millrace_model::secrets::referenced_id;
use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlElement, KeyboardEvent};

use crate::designer::editor::Editor;
use crate::kit::Icon;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextStyle {
    Plain,
    /// A path or an expression: one line of code, which wraps.
    Code,
    Lines,
    /// A name that other things go by, so it changes when the author has finished typing it.
    Key,
    /// Hidden, and kept out of the document until the author has finished typing it.
    Secret,
}

#[component]
pub fn TextInput(
    id: String,
    /// For an input that no `<label>` names.
    label: Option<String>,
    /// It may change, as when a parameter is renamed, without the input being replaced.
    #[prop(into)]
    style: Signal<TextStyle>,
    placeholder: Option<String>,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] invalid: Signal<bool>,
    on_change: impl Fn(String) + Send + Sync + 'static,
) -> impl IntoView {
    let history = Editor::expect().history;
    let (id, on_change) = (StoredValue::new(id), Callback::new(on_change));
    let is_reference = move || referenced_id(&value.read()).is_some();
    let editable = move || if is_reference() { String::new() } else { value.get() };
    let (typing, text) = (RwSignal::new(false), RwSignal::new(untrack(editable)));
    Effect::new(move |_| (!typing.get()).then(|| text.set(editable())));

    let is = move |wanted| style.get() == wanted;
    let waits_for_blur = move || is(TextStyle::Key) || is(TextStyle::Secret);
    let commit = move || {
        if *text.read_untracked() != untrack(editable) {
            on_change.run(text.get_untracked());
        }
    };
    let on_focus = move |_| {
        typing.set(true);
        history.write().begin_gesture();
    };
    let on_input = move |event: Event| {
        text.set(event_target_value(&event));
        if !waits_for_blur() {
            on_change.run(text.get_untracked());
        }
    };
    let on_blur = move |_| {
        // Removing a focused input blurs it too, when its signals may be gone.
        if !typing.is_disposed() {
            if waits_for_blur() {
                commit();
            }
            typing.set(false);
        }
        history.try_update(|history| history.end_gesture());
    };
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Enter" && !is(TextStyle::Lines) && !event.is_composing() {
            event.prevent_default();
            if waits_for_blur() {
                drop(event_target::<HtmlElement>(&event).blur());
            }
        }
    };
    let replace = move |_| {
        typing.set(true);
        let id = id.get_value();
        request_animation_frame(move || {
            document().get_element_by_id(&id).and_then(|input| input.dyn_into::<HtmlElement>().ok()?.focus().ok());
        });
    };

    // An `<input>` would drop the line breaks of an imported value.
    let has_lines = match style.get_untracked() {
        TextStyle::Code | TextStyle::Lines => true,
        TextStyle::Plain | TextStyle::Key => text.read_untracked().contains('\n'),
        TextStyle::Secret => false,
    };
    let kind = move || if is(TextStyle::Secret) && !text.read().starts_with("${") { "password" } else { "text" };
    let is_saved = Memo::new(move |_| !typing.get() && is_reference());
    move || {
        if is_saved.get() {
            return view! {
                <div class="saved-secret">
                    <Icon icon=LuLockKeyhole />
                    <span>"Saved secret"</span>
                    <button type="button" class="btn small" on:click=replace>"Replace"</button>
                    <button type="button" class="btn small ghost" on:click=move |_| on_change.run(String::new())>
                        "Clear"
                    </button>
                </div>
            }
            .into_any();
        }
        let shared = view! {
            <{..}
                id=id.get_value()
                class="input"
                class:mono=move || !is(TextStyle::Plain)
                class:lines=move || is(TextStyle::Lines)
                placeholder=placeholder.clone()
                autocomplete=move || if is(TextStyle::Secret) { "new-password" } else { "off" }
                spellcheck="false"
                aria-label=label.clone()
                aria-invalid=move || invalid.get().then_some("true")
                prop:value=move || text.get()
                on:focus=on_focus
                on:input=on_input
                on:blur=on_blur
                on:keydown=on_key
            />
        };
        if has_lines {
            view! { <textarea rows=move || if is(TextStyle::Lines) { 5 } else { 1 } {..shared}></textarea> }.into_any()
        } else {
            view! { <input {..shared} type=kind /> }.into_any()
        }
    }
}
