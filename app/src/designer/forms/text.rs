//! Inputs for text that is taken as it is, and for secrets.

use icondata_lu::LuLockKeyhole;
use leptos::prelude::*;
use millrace_model::secrets::{LEFT_OUT, referenced_id};
use web_sys::{Event, HtmlElement, KeyboardEvent};

use super::{descriptions_of, focus, read_only};
use crate::designer::editor::Editor;
use crate::designer::history::History;
use crate::kit::Icon;

/// What an input shows. While it has the focus that is the author's alone, so nothing can move the caret, and all that
/// is typed is one step to undo.
#[derive(Clone, Copy)]
pub(super) struct Typing {
    pub text: RwSignal<String>,
    pub is_on: RwSignal<bool>,
    history: RwSignal<History>,
}

impl Typing {
    pub fn over(value: impl Fn() -> String + 'static) -> Self {
        let (text, is_on) = (RwSignal::new(untrack(&value)), RwSignal::new(false));
        Effect::new(move |_| (!is_on.get()).then(|| text.set(value())));
        Self { text, is_on, history: Editor::expect().history }
    }

    pub fn begin(self) {
        self.is_on.set(true);
        self.history.write().begin_gesture();
    }

    /// Removing a focused input blurs it too, when its signals may be gone.
    pub fn end(self) {
        self.is_on.try_set(false);
        self.history.try_update(History::end_gesture);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextStyle {
    Plain,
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
    style: TextStyle,
    placeholder: Option<String>,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] invalid: Signal<bool>,
    on_change: impl Fn(String) + Send + Sync + 'static,
) -> impl IntoView {
    let (id, on_change, read_only) = (StoredValue::new(id), Callback::new(on_change), read_only());
    let is_reference = move || referenced_id(&value.read()).is_some();
    let editable = move || if is_reference() { String::new() } else { value.get() };
    let typing = Typing::over(editable);
    let text = typing.text;

    let waits = matches!(style, TextStyle::Key | TextStyle::Secret);
    let commit = move || {
        if waits && text.try_get_untracked().is_some_and(|typed| typed != untrack(editable)) {
            on_change.run(text.get_untracked());
        }
    };
    let on_input = move |event: Event| {
        text.set(event_target_value(&event));
        if !waits {
            on_change.run(text.get_untracked());
        }
    };
    let finish = move || {
        commit();
        typing.end();
    };
    // A commit can move the page, and so a button from under the pointer that is pressing it.
    let awaits_release = StoredValue::new(false);
    let on_blur = move |_| match waits && matches!(document().query_selector("button:active"), Ok(Some(_))) {
        true => awaits_release.set_value(true),
        false => finish(),
    };
    if waits {
        let on_release = window_event_listener(leptos::ev::mouseup, move |_| {
            if awaits_release.try_update_value(std::mem::take) == Some(true) {
                finish();
            }
        });
        on_cleanup(move || on_release.remove());
    }
    let on_key = move |event: KeyboardEvent| match (event.key().as_str(), style) {
        _ if event.is_composing() => {}
        ("Enter", TextStyle::Plain) => event.prevent_default(),
        ("Enter", TextStyle::Secret) => drop(event_target::<HtmlElement>(&event).blur()),
        ("Enter", TextStyle::Key) => {
            commit();
            text.set(editable());
        }
        ("Escape", TextStyle::Key | TextStyle::Secret) => text.set(editable()),
        _ => {}
    };
    let focus_input = move || {
        let id = id.get_value();
        request_animation_frame(move || {
            document().get_element_by_id(&id).and_then(focus);
        });
    };
    let replace = move |_| {
        typing.is_on.set(true);
        focus_input();
    };
    let clear = move |_| {
        on_change.run(String::new());
        focus_input();
    };

    // An `<input>` would drop the line breaks of an imported value.
    let has_lines = style == TextStyle::Lines || (style != TextStyle::Secret && text.read_untracked().contains('\n'));
    let is_hidden = move || style == TextStyle::Secret && text.with(|text| !text.starts_with("${") && text != LEFT_OUT);
    let is_saved = Memo::new(move |_| !typing.is_on.get() && is_reference());
    move || {
        if is_saved.get() {
            return view! {
                <div class="saved-secret">
                    <Icon icon=LuLockKeyhole />
                    <span>"Saved secret"</span>
                    <button type="button" class="btn small" disabled=read_only on:click=replace>"Replace"</button>
                    <button type="button" class="btn small ghost" disabled=read_only on:click=clear>"Clear"</button>
                </div>
            }
            .into_any();
        }
        let shared = view! {
            <{..}
                id=id.get_value()
                class="input"
                class:mono=waits
                placeholder=placeholder.clone()
                autocomplete=if style == TextStyle::Secret { "new-password" } else { "off" }
                spellcheck="false"
                readonly=read_only
                aria-label=label.clone()
                aria-describedby=descriptions_of(&id.read_value())
                aria-invalid=move || invalid.get().then_some("true")
                prop:value=move || text.get()
                on:focus=move |_| typing.begin()
                on:input=on_input
                on:blur=on_blur
                on:keydown=on_key
            />
        };
        if has_lines {
            view! { <textarea rows=3 {..shared}></textarea> }.into_any()
        } else {
            view! { <input {..shared} type=move || if is_hidden() { "password" } else { "text" } /> }.into_any()
        }
    }
}
