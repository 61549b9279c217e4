//! A box that floats by one character of an editor's text, above everything that scrolls or clips.

use leptos::html;
use leptos::prelude::*;
use web_sys::{DomRect, HtmlDivElement};

const GAP: f64 = 8.0;

#[component]
pub fn Floating(
    class: &'static str,
    mirror: NodeRef<html::Div>,
    /// Of the character, in UTF-16.
    #[prop(into)]
    offset: Signal<usize>,
    /// It takes the other side if there is no room.
    #[prop(optional)]
    above: bool,
    children: Children,
) -> impl IntoView {
    let floating = NodeRef::<html::Div>::new();
    floating.on_load(move |element| {
        drop(element.show_popover());
        follow(element, mirror, offset, above);
    });
    // A press on it must not take the focus from the input.
    view! {
        <div node_ref=floating class=format!("floating {class}") popover="manual" on:mousedown=|event| event.prevent_default()>
            {children()}
        </div>
    }
    .into_any()
}

/// On each frame while it shows, since scrolling, resizing and a message that appears all move the text.
fn follow(element: HtmlDivElement, mirror: NodeRef<html::Div>, offset: Signal<usize>, above: bool) -> Option<()> {
    let anchor = character_at(&mirror.try_get_untracked()??, offset.try_get_untracked()?);
    let (own, page) = (element.get_bounding_client_rect(), document().document_element()?);
    let (over, under) = (anchor.top() - GAP - own.height(), anchor.bottom() + GAP);
    let is_above = over >= 0.0 && (above || under + own.height() > f64::from(page.client_height()));
    let left = (anchor.left() - GAP).min(f64::from(page.client_width()) - own.width() - GAP).max(0.0);
    let top = if is_above { over } else { under };
    web_sys::HtmlElement::style(&element).set_css_text(&format!("left: {left}px; top: {top}px"));
    request_animation_frame(move || {
        element.is_connected().then(|| follow(element, mirror, offset, above));
    });
    Some(())
}

/// Past the end it is the last character, and with no text it is where the first would be.
fn character_at(mirror: &HtmlDivElement, mut offset: usize) -> DomRect {
    let runs = mirror.children();
    for at in 0..runs.length() {
        let Some(text) = runs.item(at).and_then(|run| run.first_child()) else { continue };
        let length = text.text_content().unwrap_or_default().encode_utf16().count();
        if offset >= length && at + 1 < runs.length() {
            offset -= length;
            continue;
        }
        let start = offset.min(length.saturating_sub(1)) as u32;
        let measured = document().create_range().and_then(|range| {
            range.set_start(&text, start)?;
            range.set_end(&text, start + 1)?;
            Ok(range.get_bounding_client_rect())
        });
        if let Ok(rect) = measured {
            return rect;
        }
    }
    mirror.get_bounding_client_rect()
}
