//! Moving the focus to a place of the document. Whatever shows one names it in `data-place`.

use leptos::prelude::*;
use millrace_model::assist::lies_within;
use millrace_model::secrets::LEFT_OUT;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, HtmlInputElement, ScrollIntoViewOptions, ScrollLogicalPosition};

/// Once the form is drawn, unfolds and focuses the control at this place, or else the nearest one around it.
pub fn focus_place(place: String) {
    focus_in_place(
        place,
        &["[aria-invalid=true]:enabled", ":is(input, textarea, select, .add):enabled", "button:enabled"],
    );
}

/// Likewise, for what the first of the `selectors` that finds anything finds there.
pub fn focus_in_place(place: String, selectors: &'static [&'static str]) {
    request_animation_frame(move || {
        let Some(element) = element_at(&place) else { return };
        let control = || selectors.iter().find_map(|selector| element.query_selector(selector).ok()?);
        let target = control().unwrap_or_else(|| element.clone());
        while let Some(folded) = target.closest("details:not([open])").ok().flatten() {
            if folded.set_attribute("open", "").is_err() {
                return;
            }
        }
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        element.scroll_into_view_with_scroll_into_view_options(&options);
        focus(target.clone());
        select_left_out(target);
    });
}

pub fn focus(element: Element) -> Option<()> {
    element.dyn_into::<HtmlElement>().ok()?.focus().ok()
}

/// So that typing puts the secret in its place.
fn select_left_out(control: Element) -> Option<()> {
    let input = control.dyn_into::<HtmlInputElement>().ok()?;
    let start = u32::try_from(input.value().split_once(LEFT_OUT)?.0.encode_utf16().count()).ok()?;
    input.set_selection_range(start, start + LEFT_OUT.len() as u32).ok()
}

fn element_at(place: &str) -> Option<Element> {
    let all = document().query_selector_all("[data-place]").ok()?;
    let elements = (0..all.length()).filter_map(|at| all.get(at)?.dyn_into::<Element>().ok());
    let around = elements.filter_map(|element| {
        Some((element.get_attribute("data-place").filter(|own| lies_within(place, own))?.len(), element))
    });
    around.max_by_key(|(length, _)| *length).map(|(_, element)| element)
}
