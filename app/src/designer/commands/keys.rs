//! Combinations of keys: as they are written, pressed and shown.

use leptos::prelude::*;
use wasm_bindgen::JsValue;
use web_sys::{Element, KeyboardEvent};

#[derive(PartialEq)]
pub struct Chord {
    command: bool,
    alt: bool,
    shift: bool,
    key: String,
}

impl Chord {
    pub fn parse(keys: &str) -> Self {
        let holds = |modifier| parts(keys).rev().skip(1).any(|part| part == modifier);
        let key = parts(keys).next_back().unwrap_or_default().to_lowercase();
        Self { command: holds("Mod"), alt: holds("Alt"), shift: holds("Shift"), key }
    }

    pub fn of(event: &KeyboardEvent) -> Option<Self> {
        // A browser that fills in a form sends key events that have no key.
        let key = js_sys::Reflect::get(event, &JsValue::from_str("key")).ok()?.as_string()?.to_lowercase();
        let code = event.code();
        let key = match (key.as_str(), code.strip_prefix("Key").or_else(|| code.strip_prefix("Digit"))) {
            // Another alphabet, or Option on a Mac, gives another letter for the same key.
            (_, Some(letter)) if !key.is_ascii() || event.alt_key() => letter.to_lowercase(),
            ("backspace", _) => "delete".to_owned(),
            ("=", _) => "+".to_owned(),
            _ => key,
        };
        // Whether a sign such as `?` takes Shift depends on the keyboard.
        let is_sign = key.len() == 1 && !key.starts_with(char::is_alphabetic);
        let (command, alt, shift) = (event.ctrl_key() || event.meta_key(), event.alt_key(), event.shift_key());
        (!event.is_composing()).then_some(Self { command, alt, shift: shift && !is_sign, key })
    }

    pub fn presses_a_button(&self) -> bool {
        self.key == "enter"
    }

    /// Whether a text input has a use of its own for it.
    pub fn is_for_text(&self) -> bool {
        let is_function_key = self.key.strip_prefix('f').is_some_and(|number| number.parse::<u8>().is_ok());
        // AltGr, which types letters on many keyboards, is reported as Ctrl and Alt together.
        self.command == self.alt && !is_function_key
    }
}

pub fn is_typing(focused: &Element) -> bool {
    let inputs = "input:not([type=checkbox], [type=radio]), textarea, [contenteditable]";
    focused.matches(inputs).unwrap_or(false)
}

/// `Ctrl+Z`, or `⌘Z` on a Mac.
pub fn spelled(keys: &str) -> String {
    caps(keys).join(if is_mac() { "" } else { "+" })
}

#[component]
pub fn Keys(keys: &'static str) -> impl IntoView {
    view! { <span class="keys">{caps(keys).into_iter().map(|cap| view! { <kbd>{cap}</kbd> }).collect_view()}</span> }
        .into_any()
}

fn caps(keys: &str) -> Vec<&str> {
    let is_mac = is_mac();
    let cap = |part| match part {
        "Mod" if is_mac => "⌘",
        "Alt" if is_mac => "⌥",
        "Shift" if is_mac => "⇧",
        "Mod" => "Ctrl",
        other => other,
    };
    parts(keys).map(cap).collect()
}

fn parts(keys: &str) -> impl DoubleEndedIterator<Item = &str> {
    keys.split('+').filter(|part| !part.is_empty()).chain(keys.ends_with('+').then_some("+"))
}

fn is_mac() -> bool {
    window().navigator().platform().is_ok_and(|platform| platform.starts_with("Mac") || platform.starts_with("iP"))
}
