//! The expression editor: a real textarea with invisible ink, over a coloured copy of its text.

mod floating;
mod offers;
mod popups;

use leptos::html;
use leptos::prelude::*;
use millrace_model::assist::{Ink, Run, Syntax, runs};
use millrace_model::expression::contains_expression;
use offers::Offers;
use popups::{Signature, Suggestions};
use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlDocument, HtmlTextAreaElement, InputEvent, KeyboardEvent};

use super::text::Typing;
use super::{Binding, descriptions_of, read_only};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// One line that is mostly plain text.
    Words,
    /// One line of code, which wraps.
    Code,
    Lines,
}

#[component]
pub fn CodeInput(
    binding: Binding,
    id: String,
    /// For an input that no `<label>` names.
    label: Option<String>,
    syntax: Syntax,
    look: Look,
    placeholder: Option<String>,
    on_change: Callback<String>,
) -> impl IntoView {
    let (input, mirror, read_only) = (NodeRef::<html::Textarea>::new(), NodeRef::<html::Div>::new(), read_only());
    let typing = Typing::over(move || binding.text());
    let (text, offers) = (typing.text, Offers::new(binding, syntax, input, format!("{id}-suggestions")));
    // Only a fault that validation reports is underlined, so that each underline has its message under the input.
    let is_faulted = Memo::new(move |_| !binding.issues().is_empty() || !binding.warnings().is_empty());
    let coloured = Memo::new(move |_| {
        let (text, is_faulted) = (text.read(), is_faulted.get());
        runs(&text, &if is_faulted { offers.ask(|assistant| assistant.faults(&text)) } else { Vec::new() })
    });
    let is_combobox = Memo::new(move |_| look == Look::Code || offers.is_open() || contains_expression(&text.read()));

    let on_input = move |event: Event| {
        let mut typed = event_target::<HtmlTextAreaElement>(&event).value();
        // A line break that came with a pasted path would be hard to see. An expression may have them.
        let is_one_line = look == Look::Words || matches!(syntax, Syntax::Path | Syntax::Column);
        if is_one_line && typed.contains('\n') && !text.read_untracked().contains('\n') {
            typed = typed.trim_matches('\n').replace('\n', " ");
        }
        text.set(typed.clone());
        on_change.run(typed);
        offers.after_input(event.dyn_ref::<InputEvent>().and_then(InputEvent::data).as_deref());
    };
    let on_key = move |event: KeyboardEvent| {
        if event.is_composing() || read_only.get_untracked() {
            return;
        }
        if offers.takes_key(&event) {
            event.prevent_default();
            event.stop_propagation();
        } else if event.key() == "Enter" && look != Look::Lines && !(event.ctrl_key() || event.meta_key()) {
            event.prevent_default();
        } else if event.key() == "Enter" && !(event.ctrl_key() || event.meta_key()) {
            let indent = indent_at_caret(&event_target(&event));
            if !indent.is_empty() && insert_text(&format!("\n{indent}")) == Some(true) {
                event.prevent_default();
            }
        }
    };
    // Each number stands beside an unseen copy of its line, which wraps as that does.
    let numbers =
        move || text.read().split('\n').map(|line| view! { <div data-line=line.to_owned()></div> }).collect_view();
    let on_key_up = move |event: KeyboardEvent| {
        if matches!(event.key().as_str(), "ArrowLeft" | "ArrowRight" | "Home" | "End") {
            offers.after_move();
        }
    };
    let on_blur = move |_| {
        offers.close();
        typing.end();
    };
    view! {
        <div class="code-input" class:mono={look != Look::Words} class:lines={look == Look::Lines}>
            <div class="code-layers">
                <div node_ref=mirror class="code-mirror" aria-hidden="true">{move || inked(coloured.get())}</div>
                {(look == Look::Lines).then(|| view! { <div class="code-gutter" aria-hidden="true">{numbers}</div> })}
                <textarea
                    node_ref=input
                    id=id.clone()
                    rows=1
                    cols=1
                    placeholder=placeholder
                    autocomplete="off"
                    autocapitalize="off"
                    spellcheck="false"
                    readonly=read_only
                    role=move || is_combobox.get().then_some("combobox")
                    aria-label=label
                    aria-describedby=descriptions_of(&id)
                    aria-invalid=move || (!binding.issues().is_empty()).then_some("true")
                    aria-autocomplete="list"
                    aria-expanded=move || is_combobox.get().then(|| offers.is_open().to_string())
                    aria-controls=move || offers.is_open().then(|| offers.list_id())
                    aria-activedescendant=move || offers.active.get().map(|at| offers.option_id(at))
                    prop:value=move || text.get()
                    on:focus=move |_| typing.begin()
                    on:input=on_input
                    on:keydown=on_key
                    on:keyup=on_key_up
                    on:pointerdown=move |_| offers.close()
                    on:blur=on_blur
                ></textarea>
            </div>
            <Suggestions offers mirror />
            <Signature offers mirror />
        </div>
    }
    .into_any()
}

fn indent_at_caret(input: &HtmlTextAreaElement) -> String {
    let caret = input.selection_start().ok().flatten().unwrap_or_default() as usize;
    let before = String::from_utf16_lossy(&input.value().encode_utf16().take(caret).collect::<Vec<_>>());
    before.rsplit('\n').next().unwrap_or_default().chars().take_while(|letter| matches!(letter, ' ' | '\t')).collect()
}

/// Types over the focused input's selection. No other way of changing its text is known to its own undo.
pub fn insert_text(text: &str) -> Option<bool> {
    document().unchecked_ref::<HtmlDocument>().exec_command_with_show_ui_and_value("insertText", false, text).ok()
}

/// A `<span>` for each run.
pub fn inked(runs: Vec<Run>) -> impl IntoView {
    let span = |Run { text, ink, is_faulty }| {
        let ink = match ink {
            Ink::Plain => "plain",
            Ink::Brace => "brace",
            Ink::Function => "function",
            Ink::Name => "name",
            Ink::Quoted => "quoted",
            Ink::Constant => "constant",
            Ink::Punctuation => "punctuation",
            Ink::Key => "key",
            Ink::Comment => "comment",
        };
        view! { <span data-ink=ink class:faulty=is_faulty>{text}</span> }
    };
    runs.into_iter().map(span).collect_view()
}
