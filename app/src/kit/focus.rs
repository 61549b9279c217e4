//! Keeping the keyboard's place when the control that had it goes away.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

/// Once the page has been updated, focuses the first element in `area` that matches the `selector`.
pub fn focus_within(area: NodeRef<leptos::html::Div>, selector: &str) {
    let selector = selector.to_owned();
    request_animation_frame(move || {
        let found = area.try_get_untracked().flatten().and_then(|area| area.query_selector(&selector).ok()?);
        drop(found.map(|element| element.unchecked_into::<HtmlElement>().focus()));
    });
}
