//! The list of completions, and the signature of the call being typed.

use icondata_lu::{LuPi, LuSquareFunction, LuTag, LuVariable};
use leptos::html;
use leptos::prelude::*;
use millrace_model::assist::{Completion, OpenCall, Source};
use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};

use super::floating::Floating;
use super::offers::{Offer, Offers};
use crate::designer::prose::prose;
use crate::kit::Icon;

#[component]
pub fn Suggestions(offers: Offers, mirror: NodeRef<html::Div>) -> impl IntoView {
    view! { <Show when=move || offers.offer.read().is_some()><List offers mirror /></Show> }.into_any()
}

#[component]
fn List(offers: Offers, mirror: NodeRef<html::Div>) -> impl IntoView {
    Effect::new(move |_| {
        let id = offers.option_id(offers.active.get()?);
        request_animation_frame(move || {
            let options = ScrollIntoViewOptions::new();
            options.set_block(ScrollLogicalPosition::Nearest);
            document().get_element_by_id(&id).inspect(|it| it.scroll_into_view_with_scroll_into_view_options(&options));
        });
        Some(())
    });
    let option = move |(at, Completion { source, label, detail, summary, .. })| {
        let (icon, ink) = match source {
            Source::Field => (LuTag, "quoted"),
            Source::Parameter => (LuVariable, "name"),
            Source::Function => (LuSquareFunction, "function"),
            Source::Constant => (LuPi, "constant"),
        };
        view! {
            <div
                id=offers.option_id(at)
                class="suggestion"
                role="option"
                aria-selected=move || (offers.active.get() == Some(at)).to_string()
                on:click=move |_| { offers.accept(at); }
            >
                <span data-ink=ink><Icon icon /></span>
                <span class="suggestion-name" class:typed={source == Source::Field}>
                    <span class="truncate">{label}</span>
                    <span class="suggestion-detail truncate">{detail}</span>
                </span>
                {(!summary.is_empty()).then(|| view! { <span class="suggestion-summary">{prose(&summary)}</span> })}
            </div>
        }
        .into_any()
    };
    let completions = move || offers.offer.get().map(|offer| offer.completions).unwrap_or_default();
    let note = move || match (offers.offer.read().as_ref(), offers.active.get()) {
        (Some(Offer { remedy: Some(remedy), .. }), _) => *remedy,
        (Some(offer), _) if offer.completions.is_empty() => "No suggestions here.",
        (_, Some(_)) => "Enter or Tab inserts. Escape closes.",
        (_, None) => "↓ chooses. Escape closes.",
    };
    let offset = Signal::derive(move || offers.offer.read().as_ref().map_or(0, |offer| offer.start));
    view! {
        <Floating class="suggestions" mirror offset>
            <Show when=move || offers.is_open()>
                <div id=offers.list_id() role="listbox" aria-label="Suggestions" tabindex="-1">
                    {move || completions().into_iter().enumerate().map(option).collect_view()}
                </div>
            </Show>
            <p class="suggestions-note" aria-live="polite">{note}</p>
        </Floating>
    }
}

/// It gives way to the list, which may need the same room.
#[component]
pub fn Signature(offers: Offers, mirror: NodeRef<html::Div>) -> impl IntoView {
    let content = move || {
        let (OpenCall { function, argument }, _) = offers.call.get()?;
        let parameter = |(at, name): (usize, String)| {
            view! { {(at > 0).then_some(", ")}<span class:current={at == argument}>{name}</span> }
        };
        Some(view! {
            <code>
                <span data-ink="function">{function.name}</span>
                "("{function.parameters.into_iter().enumerate().map(parameter).collect_view()}")"
            </code>
            <p>{prose(&function.summary)}</p>
        })
    };
    let offset = Signal::derive(move || offers.call.read().as_ref().map_or(0, |(_, caret)| *caret));
    view! {
        <Show when=move || offers.call.read().is_some() && offers.offer.read().is_none()>
            <Floating class="signature" mirror offset above=true><div role="tooltip">{content}</div></Floating>
        </Show>
    }
    .into_any()
}
