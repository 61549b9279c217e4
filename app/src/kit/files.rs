//! Taking files from the user, and handing files over.

use std::time::Duration;

use icondata_lu::LuFileUp;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Blob, DragEvent, Event, File, FileList, HtmlElement, HtmlInputElement, Url};

use super::Icon;

/// Long enough for the browser to have begun saving.
const LINK_LIFETIME: Duration = Duration::from_secs(60);

/// Takes files that are dropped on it, or chosen.
#[component]
pub fn DropZone(
    title: &'static str,
    text: &'static str,
    #[prop(optional)] multiple: bool,
    #[prop(into, optional)] compact: Signal<bool>,
    #[prop(into)] on_files: Callback<Vec<File>>,
) -> impl IntoView {
    let hovering = RwSignal::new(false);
    let take = move |list: Option<FileList>| {
        on_files.run(list.iter().flat_map(|list| (0..list.length()).filter_map(|at| list.get(at))).collect());
    };
    let on_change = move |event: Event| {
        let input = event_target::<HtmlInputElement>(&event);
        take(input.files());
        // Or choosing the same file again would be no change.
        input.set_value("");
    };
    let hover = move |event: &DragEvent, over: bool| {
        event.prevent_default();
        hovering.set(over);
    };
    let on_drop = move |event: DragEvent| {
        hover(&event, false);
        take(event.data_transfer().and_then(|transfer| transfer.files()));
    };
    view! {
        <label
            class="drop-zone"
            class:hovering=hovering
            class:compact=compact
            on:dragover=move |event| hover(&event, true)
            on:dragleave=move |event| hover(&event, false)
            on:drop=on_drop
        >
            <Icon icon=LuFileUp />
            <strong>{title}</strong>
            <span class="muted">{text}</span>
            <input class="sr-only" type="file" multiple=multiple on:change=on_change />
        </label>
    }
    .into_any()
}

/// Has the browser download `content`.
pub fn save_file(name: &str, content: &Blob) -> Option<()> {
    let (url, link) = (Url::create_object_url_with_blob(content).ok()?, document().create_element("a").ok()?);
    link.set_attribute("href", &url).and_then(|()| link.set_attribute("download", name)).ok()?;
    link.dyn_ref::<HtmlElement>()?.click();
    set_timeout(move || drop(Url::revoke_object_url(&url)), LINK_LIFETIME);
    Some(())
}
