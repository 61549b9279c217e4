//! One instance's offset, to read and to download.

use icondata_lu::LuDownload;
use js_sys::Array;
use leptos::prelude::*;
use serde_json::Value;
use web_sys::Blob;

use crate::kit::{Icon, save_file};

/// The children are further buttons.
#[component]
pub fn OffsetView(
    instance: u32,
    #[prop(into)] offset: Signal<Option<Value>>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let text = Memo::new(move |_| offset.get().filter(|offset| !offset.is_null()).map(|offset| format!("{offset:#}")));
    let download = move |_| {
        let file = text.get().and_then(|text| Blob::new_with_str_sequence(&Array::of1(&text.into())).ok());
        file.and_then(|file| save_file(&format!("offset-{instance}.json"), &file));
    };
    view! {
        <section class="offset" aria-label=format!("Offset of instance {instance}")>
            <header class="row">
                <h4>"Instance " {instance}</h4>
                <button type="button" class="btn small" disabled=move || text.read().is_none() on:click=download>
                    <Icon icon=LuDownload />
                    "Download"
                </button>
                {children.map(|children| children())}
            </header>
            <Show when=move || text.read().is_some() fallback=|| view! { <p class="muted">"None: it reads from the beginning."</p> }>
                <pre tabindex="0">{text}</pre>
            </Show>
        </section>
    }
    .into_any()
}
